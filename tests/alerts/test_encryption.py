from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import connection
from standardwebhooks import Webhook as Verifier

from apps.accounts.actors import Actor
from apps.alerts.posting import post_due
from apps.alerts.webhooks import create_webhook, send_test


@pytest.fixture
def webhook(organization, server, settings):
    settings.SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE = True
    about = {"name": "Ops", "url": f"{server.url}/hidden-path"}
    return create_webhook(actor=Actor.system(), organization=organization, **about)


def stored():
    with connection.cursor() as cursor:
        cursor.execute("SELECT url, secret FROM alerts_webhook")
        return str(cursor.fetchall())


def test_the_database_holds_neither_url_nor_secret(webhook, fresh):
    assert "hidden-path" not in stored() and webhook.secret not in stored()
    assert (fresh(webhook).url, fresh(webhook).secret) == (webhook.url, webhook.secret)


@pytest.mark.parametrize("secret", ["whsec_from_before", ""])
def test_the_migration_encrypts_what_was_plain(secret, webhook, fresh):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE alerts_webhook SET url = %s, secret = %s", [webhook.url, secret])
    import_module("apps.alerts.migrations.0003_encrypted_webhooks").encrypt(apps, None)
    assert "hidden-path" not in stored() and "whsec_" not in stored()
    assert (fresh(webhook).url, fresh(webhook).secret) == (webhook.url, secret)


def test_a_webhook_outlives_a_change_of_the_secret_key(webhook, server, settings, fresh):
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", [settings.SECRET_KEY]
    assert fresh(webhook).url == webhook.url
    call_command("reencrypt")
    settings.SECRET_KEY_FALLBACKS = []
    send_test(actor=Actor.system(), webhook=webhook)
    post_due()
    ((headers, body),) = server.requests
    assert Verifier(webhook.secret).verify(body, headers)["type"] == "test"


def test_without_its_key_it_says_so_and_loses_nothing(
    webhook, server, settings, fresh, client, members
):
    former, settings.SECRET_KEY = settings.SECRET_KEY, "new"
    message = send_test(actor=Actor.system(), webhook=webhook)
    post_due()
    assert server.requests == [] and fresh(message).state == "waiting"
    client.force_login(members["admin"].user)
    assert "SCRAPEQC_SECRET_KEY_FALLBACKS" in client.get(f"/o/acme/webhooks/{webhook.pk}/").text
    with pytest.raises(CommandError, match=r"Ops \(acme\)"):
        call_command("reencrypt")
    settings.SECRET_KEY_FALLBACKS = [former]
    assert (fresh(webhook).url, fresh(webhook).secret) == (webhook.url, webhook.secret)
