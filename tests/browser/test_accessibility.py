from axe_playwright_python.sync_playwright import Axe

from apps.accounts.models import User
from apps.approvals.rules import set_rules
from apps.qc.thresholds import thresholds_of
from tests.samples import products

ORGANIZATION = "/o/acme/"
ROBOT = f"{ORGANIZATION}robots/shop/"
PHONE, DESK = {"width": 375, "height": 800}, {"width": 1280, "height": 800}
# Preloading copies stylesheets inline, which the Content-Security-Policy forbids.
AXE = {"resultTypes": ["violations"], "preload": False}
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def faults_of(page, address):
    """In light on a desk's screen, and in dark on a phone's."""
    page.goto(address)
    for scheme, size in (("light", DESK), ("dark", PHONE)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        # Django admin fades from one scheme's colours to the other's.
        page.evaluate("document.getAnimations().forEach(fade => fade.cancel())")
        for violation in Axe().run(page, options=AXE).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                yield f"{address} ({scheme}): {violation['id']} at {violation['nodes'][0]['html']}"
        if (excess := page.evaluate(SIDEWAYS)) > 0:
            yield f"{address} scrolls sideways by {excess} px at {size['width']} px"


def test_the_main_pages_have_no_serious_violation_and_fit_a_phone(
    page_as, trained_robot, upload, actors
):
    rules = [{"rule": "required", "field": "price"}]
    set_rules(actor=actors["developer"], robot=trained_robot, rules=rules)
    run = upload([record | {"price": None} for record in products()])
    User.objects.filter(email="admin@example.com").update(is_staff=True)
    page = page_as("admin")
    page.goto(f"{ORGANIZATION}snapshots/")
    snapshot = page.locator("main table a[href*='/snapshots/']").first.get_attribute("href")
    addresses = [
        "/robots/",
        ORGANIZATION,
        ROBOT,
        f"{ROBOT}thresholds/?show=failed",
        f"{ROBOT}fields/",
        f"{ROBOT}rules/",
        f"{ROBOT}upload/",
        f"{ORGANIZATION}runs/{run.pk}/",
        f"{ORGANIZATION}runs/{run.pk}/fields/",
        snapshot,
        "/datasets/",
        f"{ORGANIZATION}members/",
        "/no-such-page/",
        "/admin/runs/run/",
        f"/admin/qc/thresholds/{thresholds_of(trained_robot).pk}/change/?show=failed",
    ]
    faults = [fault for address in addresses for fault in faults_of(page, address)]
    assert not faults, "\n".join(faults)

    assert "default-src 'self'" in page.goto("/api/v1/docs/").headers["content-security-policy"]
    page.get_by_role("button", name="Authorize").first.click()
