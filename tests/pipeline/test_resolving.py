import pytest

from apps.approvals.access import snapshot_of
from apps.approvals.rules import set_rules
from apps.entities.access import require_result, resolution_of
from apps.entities.memory import group_key
from apps.entities.services import request_resolution, review_group
from apps.pipeline.checking import check_run
from apps.robots.services import update_robot
from tests.firms import firms

RULES = [{"rule": "duplicates"}, {"rule": "required", "field": "name"}]


@pytest.fixture
def as_developer(scoped, actors, robot):
    return {"actor": actors["developer"], "robot": robot}


def test_the_verdict_is_out_before_resolving_starts(as_developer, upload, work, fresh):
    set_rules(**as_developer, rules=RULES)
    check_run((run := upload(firms(), wait=False)).pk)
    assert (fresh(run).status, snapshot_of(run), resolution_of(run).pending) == ("OK", None, True)
    work()
    assert [test.failed for test in snapshot_of(run).tests.all()] == [3, 0, None]


def test_a_run_that_cannot_be_resolved_still_gets_its_other_tests(as_developer, upload):
    set_rules(**as_developer, rules=RULES)
    update_robot(**as_developer, entity_column="nowhere")
    snapshot = snapshot_of(upload(firms()))
    duplicates, required, _ = snapshot.tests.all()
    assert (snapshot.state, duplicates.broke, required.result) == ("with_developer", True, "passed")
    assert "nowhere" in duplicates.message


def test_not_the_same_holds_for_a_later_run_and_its_test(as_developer, actors, upload, work):
    run = upload(firms())
    assert resolution_of(run) is None
    request_resolution(actor=actors["developer"], run=run)
    work()
    key = group_key(require_result(run).groups[0])
    review_group(actor=actors["developer"], run=run, key=key, same=False)
    set_rules(**as_developer, rules=RULES)
    later = upload(firms()[::-1])
    assert require_result(later).group_count == snapshot_of(later).tests.first().failed == 2
