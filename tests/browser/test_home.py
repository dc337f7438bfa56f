from playwright.sync_api import expect

from tests.samples import products


def test_an_owner_is_led_to_a_first_verdict(page_as, robot, history, upload, work):
    page = page_as("developer")
    expect(page.locator("[aria-current=step]")).to_contain_text("Train it")
    page.get_by_role("link", name="Not monitored").click()
    page.get_by_label("Choose Shop").check()
    page.get_by_role("button", name="Train and schedule ticked").click()
    page.get_by_text("Training started: 1 robot.").wait_for()
    work()
    page.goto("/")
    expect(page.locator("[aria-current=step]")).to_contain_text("Get a verdict")

    upload(products(without=["price"]))
    page.reload()
    expect(page.locator(".guide")).to_have_count(0)
    expect(page.locator(".step")).to_contain_text("price")
    page.get_by_role("link", name="See what broke").click()
    page.wait_for_url("**/runs/*/")
