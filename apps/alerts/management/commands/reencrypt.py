from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction
from django_scopes import scopes_disabled

from apps.alerts.models import Webhook


class Command(BaseCommand):
    help = "Encrypts webhooks under SCRAPEQC_SECRET_KEY, so that former keys can be dropped."

    def handle(self, *args: Any, **options: Any) -> None:
        with scopes_disabled(), transaction.atomic():
            webhooks = list(Webhook.objects.select_for_update())
            for webhook in webhooks:
                webhook.save(update_fields=["url", "secret"])
        if lost := [f"{each.name} ({each.organization.slug})" for each in webhooks if each.locked]:
            raise CommandError(
                f"No key opens these webhooks: {', '.join(lost)}. Add the key that they were saved"
                " under to SCRAPEQC_SECRET_KEY_FALLBACKS, or delete them."
            )
        self.stdout.write(f"Webhooks encrypted under the present key: {len(webhooks)}.")
