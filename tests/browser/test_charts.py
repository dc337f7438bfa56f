from playwright.sync_api import expect

from tests.samples import products


def test_a_developer_follows_a_failed_mark_to_what_changed(trained_robot, upload, page_as):
    upload(products(without=["price"]))
    page = page_as("developer")
    page.goto(trained_robot.get_absolute_url())
    page.locator(".plot a:has(.mark-cross)").click()
    page.get_by_role("link", name="Fields", exact=True).click()
    expect(page.get_by_role("heading", name="3 fields")).to_be_visible()
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page.get_by_role("row", name="price_avg")).to_contain_text("went")
