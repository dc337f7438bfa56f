from playwright.sync_api import expect

from tests.firms import firms, store_resolution


def test_a_developer_reviews_duplicates_and_default_values(page_as, upload, tmp_path):
    run, page = upload(firms()), page_as("developer")
    store_resolution(run, firms())

    def follow(name):
        page.get_by_role("link", name=name).click()
        page.screenshot(path=tmp_path / f"{name}.png")

    page.goto(run.get_absolute_url())
    page.screenshot(path=tmp_path / "Run.png")
    follow("Entities")
    page.get_by_role("button", name="Not the same").first.click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(1)
    follow("Possible duplicates")
    follow("Default values")
    expect(page.get_by_role("img", name="commonest values of phone")).to_contain_text("27.5")
    page.get_by_role("button", name="Dismiss").click()
    follow("Came apart")
    page.get_by_role("button", name="Resolve again").click()
    expect(page.get_by_role("status")).to_contain_text("Waiting to start")
    page.screenshot(path=tmp_path / "Progress.png")
    follow("Shop")
    follow("Entity settings")
    page.get_by_role("button", name="Undo").first.click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(1)
