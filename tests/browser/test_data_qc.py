from playwright.sync_api import expect

from tests.samples import jsonl, products

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "today.jsonl"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_a_developer_backfills_trains_and_catches_a_broken_run(page_as, run_file, work):
    page = page_as("developer")
    page.get_by_role("link", name="New robot").click()
    page.get_by_label("Name").fill("Shop")
    page.get_by_role("button", name="Create robot").click()

    page.get_by_role("link", name="Backfill past runs").click()
    names = [f"shop-2024-03-0{day}.jsonl" for day in range(1, 6)] + ["latest.jsonl"]
    files = [run_file(jsonl(products(seed=seed), name)) for seed, name in enumerate(names)]
    page.locator("input[type=file]").set_input_files(files)
    expect(page.get_by_label(f"When {names[0]} finished")).to_have_value("2024-03-01T00:00")
    page.get_by_label("When latest.jsonl finished").fill("2999-03-06T09:30")
    page.get_by_role("button", name="Upload past runs").click()
    expect(page.get_by_role("alert")).to_contain_text("latest.jsonl", timeout=20_000)
    page.get_by_label("When latest.jsonl finished").fill("2024-03-06T09:30")
    page.get_by_role("button", name="Upload past runs").click()
    page.wait_for_url("**/robots/shop/")
    work()
    expect(page.get_by_text("Ready to train, on 6 OK runs")).to_be_visible(timeout=20_000)
    expect(page.get_by_role("link", name="6 Mar 2024, 09:30 UTC", exact=True)).to_be_visible()

    page.get_by_role("button", name="Train QC params").click()
    page.get_by_text("Training.").wait_for()
    work()
    page.get_by_role("link", name="Edit QC").click()
    page.get_by_label("Min of rows", exact=True).fill("150")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Min typed by developer@example.com")).to_be_visible()

    page.get_by_role("link", name="Shop").click()
    page.get_by_role("link", name="Upload a run").click()
    page.wait_for_url("**/upload/")
    page.evaluate(DROP, jsonl(products(without=["price"])).read().decode())
    page.get_by_role("button", name="Upload and check").click()
    page.get_by_text("Checking this run").wait_for()
    work()
    expect(page.locator(".heading .badge")).to_have_text("QC_FAIL", timeout=20_000)
    expect(page.locator(".verdict li").first).to_contain_text("price")


def test_uploading_works_on_a_phone_without_javascript(page_as, robot, run_file, work):
    page = page_as("developer", java_script_enabled=False, viewport={"width": 375, "height": 700})
    page.get_by_role("link", name="Upload its first run").click()
    page.locator("input[type=file]").set_input_files(run_file(jsonl(products())))
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.get_by_role("button", name="Upload and check").click()
    page.wait_for_url("**/runs/*/")
    address = page.url
    page.goto("/")  # or the page would reload itself under the test
    work()
    page.goto(address)
    expect(page.locator(".heading .badge")).to_have_text("Not checked")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
