from playwright.sync_api import expect
from standardwebhooks import Webhook

from apps.alerts.posting import post_due
from tests.http_server import http_server


def test_an_admin_adds_a_webhook_and_sees_its_test_arrive(page_as, settings):
    settings.SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE = True
    page = page_as("admin")
    page.get_by_role("link", name="Webhooks").click()
    with http_server() as server:
        page.get_by_label("Name").fill("Warehouse")
        page.get_by_label("URL").fill(server.url)
        page.get_by_role("button", name="Add webhook").click()
        secret = page.locator("#secret").inner_text()
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#log .badge")).to_have_text("Waiting")
        post_due()
    expect(page.locator("#log .badge")).to_have_text("Sent")
    ((headers, body),) = server.requests
    assert Webhook(secret).verify(body, headers)["type"] == "test"
