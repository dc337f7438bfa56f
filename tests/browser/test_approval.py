from playwright.sync_api import expect

from tests.samples import jsonl

ROBOT = "/o/acme/robots/shop/"


def catalogue(priced):
    return [{"sku": f"s{n}", "price": n + 0.5 if n < priced else None} for n in range(20)]


def open_waiting(page):
    page.get_by_role("link", name="Waiting for me").click()
    page.get_by_role("link", name="Shop, snapshot").click()


def test_a_failed_snapshot_is_overridden_rejected_fixed_approved_and_downloaded(
    page_as, robot, work, run_file
):
    developer, customer = page_as("developer"), page_as("customer")

    def upload_and_override(records, explanation):
        path = run_file(jsonl(records))
        developer.goto(ROBOT + "upload/")
        developer.locator("input[type=file]").set_input_files(path)
        developer.get_by_role("button", name="Upload and check").click()
        developer.wait_for_url("**/runs/**")
        developer.goto(ROBOT)
        work()
        open_waiting(developer)
        developer.get_by_label("Explanation for the customer").fill(explanation)
        developer.get_by_role("button", name="Override and send").click()
        expect(developer.get_by_text("Waiting for the customer")).to_be_visible()
        return path

    developer.goto(ROBOT + "rules/")
    developer.get_by_role("link", name="Add a rule").click()
    developer.get_by_role("link", name="Fill rate").click()
    developer.get_by_label("Field").fill("price")
    developer.get_by_label("Threshold").fill("100")
    developer.get_by_role("button", name="Save rule").click()
    developer.wait_for_url("**/rules/")
    upload_and_override(catalogue(10), "The shop hid its prices.")

    open_waiting(customer)
    expect(customer.get_by_text("The shop hid its prices.").first).to_be_visible()
    expect(customer.get_by_text("14 days left")).to_be_visible()
    customer.get_by_text("Reject this test").click()
    customer.get_by_label("Why is this not acceptable?").fill("I can see them.")
    customer.get_by_role("button", name="Mark as rejected").click()
    customer.get_by_role("button", name="Send back to the developer").click()
    expect(customer.get_by_text("Rejected, and back with the developer")).to_be_visible()

    fixed = upload_and_override(catalogue(19), "One product is not for sale.")
    open_waiting(customer)
    customer.get_by_role("link", name="Approve", exact=True).click()
    expect(customer.get_by_text("from at least 100% to at least 95%")).to_be_visible()
    customer.get_by_role("button", name="Approve and deliver").click()
    expect(customer.get_by_text("Delivered: approved")).to_be_visible()

    customer.goto(ROBOT + "latest/")
    with customer.expect_download() as download:
        customer.get_by_role("link", name="Download original files").click()
    assert download.value.path().read_bytes() == fixed.read_bytes()
