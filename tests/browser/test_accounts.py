import re
import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from playwright.sync_api import expect

from apps.alerts.outbox import send_due

NEW_PASSWORD = "a longer pass phrase"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_invited_person_joins_turns_on_two_factor_and_resets_their_password(page_as, mailoutbox):
    page = page_as("admin")
    page.goto("/o/acme/members/")
    page.get_by_label("Email", exact=True).fill("new@example.com")
    press(page, "Send invitation")
    expect(page.get_by_text("Invited new@example.com.")).to_be_visible()
    send_due()
    page.context.clear_cookies()
    page.goto(re.search(r"/invitations/\S+", mailoutbox[-1].body)[0])
    page.get_by_label("Choose a password").fill("the first pass phrase")
    page.get_by_label("Password again").fill("the first pass phrase")
    page.keyboard.press("Enter")
    page.wait_for_url("**/o/acme/")

    page.context.clear_cookies()
    page.goto("/")
    page.get_by_role("link", name="Forgot your password?").click()
    page.get_by_label("Email").fill("new@example.com")
    page.keyboard.press("Enter")
    page.wait_for_url("**/done/")
    page.goto(re.search(r"/accounts/password/reset/key/\S+", mailoutbox[-1].body)[0])
    for box in page.locator("[type=password]").all():
        box.fill(NEW_PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("**/done/")

    def sign_in():
        page.context.clear_cookies()
        page.goto("/account/")
        page.get_by_label("Email").fill("new@example.com")
        page.get_by_label("Password").fill(NEW_PASSWORD)
        press(page, "Sign in")

    sign_in()
    page.get_by_role("link", name="Turn on").click()
    page.get_by_label("Password").fill(NEW_PASSWORD)
    press(page, "Confirm")
    secret = page.locator("#secret").inner_text()
    page.get_by_label("Authenticator code").fill(
        format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    )
    press(page, "Turn on")
    recovery_code = page.locator("pre").inner_text().split()[0]
    sign_in()
    page.get_by_label("Code").fill(recovery_code)
    press(page, "Sign in")
    expect(page.get_by_text("Two-factor login is on")).to_be_visible()
