from typing import Any

import django.core.validators
from django.db import migrations

import apps.alerts.encryption


def encrypt(registry: Any, schema_editor: Any) -> None:
    webhooks = registry.get_model("alerts", "Webhook")._base_manager
    for pk, url, secret in list(webhooks.values_list("pk", "url", "secret")):
        # No key opens plain text, so it is read as `Unreadable`.
        webhooks.filter(pk=pk).update(url=url.stored, secret=getattr(secret, "stored", ""))


class Migration(migrations.Migration):
    dependencies = [("alerts", "0002_email_guards")]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="secret",
            field=apps.alerts.encryption.EncryptedText(blank=True),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="url",
            field=apps.alerts.encryption.EncryptedText(
                validators=[
                    django.core.validators.URLValidator(["http", "https"]),
                    django.core.validators.MaxLengthValidator(2000),
                ]
            ),
        ),
        migrations.RunPython(encrypt),
    ]
