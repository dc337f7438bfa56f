import re

from django_scopes import scopes_disabled

from apps.approvals import access
from apps.approvals.services import override, reject
from tests.isolation.routes import ROUTES
from tests.isolation.visiting import urls, visitor

ABOUT_DATA = {"slug", "run_id", "snapshot_id"}


def test_no_route_gives_a_customer_or_viewer_an_undelivered_snapshot_whole(
    acme, actors, members, upload
):
    run = upload([{"url": f"undelivered-{number:03}"} for number in range(300)])
    snapshot = access.snapshot_of(run)
    tests = list(access.tests_of(snapshot))
    with scopes_disabled():
        ids = {"run_id": run.pk, "file_id": run.files.get().pk}
    ids |= {"snapshot_id": snapshot.pk, "test_id": tests[0].pk}

    def records_seen(role):
        client, seen = visitor(members[role]), set()
        for name, url, arguments in urls(acme | ids):
            if ABOUT_DATA & set(arguments) and role in ROUTES[name].methods.get("GET", ()):
                for query in ("", "?page=2", "?page=2&page_size=99&format=jsonl"):
                    seen.update(re.findall(rb"undelivered-\d+", client.get(url + query).getvalue()))
        return len(seen)

    def check():
        # The first 100 of each list, and the few examples in the run's findings.
        assert 100 <= records_seen("customer") < 150
        assert 100 <= records_seen("viewer") < 150

    assert records_seen("developer") == 300
    check()
    override(actor=actors["admin"], snapshot=snapshot, explanations={t.pk: "Why" for t in tests})
    check()
    reject(actor=actors["admin"], snapshot=snapshot, reason="No")
    check()
