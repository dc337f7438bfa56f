import pytest
from django_scopes import scope

from apps.approvals.rules import set_rules
from apps.entities.memory import default_key, group_key, memory_of
from apps.pipeline.rule_testing import preview_rules
from tests.firms import firms, store_resolution

SETTINGS = "/o/acme/robots/shop/entity-settings/"


@pytest.fixture
def resolved(upload):
    run = upload(records := firms(repeats=60))
    return f"{run.get_absolute_url()}entities/", store_resolution(run, records)


def test_a_customer_sees_100_records_of_a_list_and_a_developer_all(resolved, signed_in):
    for role, groups in [("customer", 50), ("viewer", 50), ("developer", 60)]:
        page = signed_in(role).get(resolved[0], {"page": 3})
        assert page.context["page"].paginator.count == groups
        assert (b"Not the same" in page.content) == (role == "developer")


def test_a_customer_exports_only_after_delivery(resolved, signed_in, robot, actors, upload):
    customer = signed_in("customer")
    assert b"not been delivered" in customer.get(f"{resolved[0]}download/", follow=True).content
    set_rules(actor=actors["developer"], robot=robot, rules=[{"rule": "required", "field": "id"}])
    store_resolution(run := upload(firms()), firms())
    address = f"{run.get_absolute_url()}entities/download/"
    assert signed_in("viewer").get(address).status_code == 403
    for query, lines in [({}, 124), ({"one_per_entity": 1}, 121)]:
        assert len(customer.get(address, query).getvalue().splitlines()) == lines


def test_one_record_is_told_apart_and_that_is_undone(resolved, developer, robot):
    address, result = resolved
    key = group_key(result.possible[0])
    form = {"key": key, "row": 6, "back": "//example.com/"}
    assert developer.post(f"{address}review-group/", form).url == address
    assert memory_of(robot).different == [("F0004", "F0006"), ("F0006", "F0007")]
    developer.post(f"{SETTINGS}undo/", {"undo": key})
    assert memory_of(robot).different == []


def test_only_a_confirmed_placeholder_is_empty_in_rules(resolved, developer, robot, actors, upload):
    rules = [{"rule": "fill_rate", "field": "phone", "threshold": 90}]
    for kind, result in [("dismissed", "passed"), ("common", "passed"), ("placeholder", "failed")]:
        form = {"key": default_key("phone", "N/A"), "kind": kind}
        developer.post(f"{resolved[0]}review-default/", form)
        preview = preview_rules(actor=actors["developer"], robot=robot, rules=rules)
        assert preview.tests[0].result == result
    set_rules(actor=actors["developer"], robot=robot, rules=rules)
    with scope(organization=robot.organization):
        assert upload(firms()).snapshots.get().state == "with_developer"


def test_settings_are_checked_and_saved(robot, developer, fresh):
    assert "sigmas" in developer.post(SETTINGS, {"sigmas": 0}).context["form"].errors
    developer.post(SETTINGS, {"sigmas": 4, "entity_fields": "name, street"})
    assert (fresh(robot).sigmas, fresh(robot).entity_fields) == (4, ["name", "street"])
