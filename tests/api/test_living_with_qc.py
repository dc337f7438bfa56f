from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone

from apps.alerts.outbox import send_due
from apps.qc.thresholds import thresholds_of
from tests.api.conftest import refused
from tests.samples import products

pytestmark = pytest.mark.usefixtures("trained_robot")
THRESHOLDS = "robots/shop/thresholds/"


def in_cents(seed):
    return [record | {"price": record["price"] * 100} for record in products(seed=seed)]


def snooze_all(api, run, days=3):
    until = str(timezone.localdate() + timedelta(days=days))
    bodies = [{"finding": position, "until": until} for position in range(run.finding_count)]
    return [api.post(f"runs/{run.pk}/snooze/", body) for body in bodies]


@pytest.mark.parametrize("keep_learning", [True, False])
def test_one_accepted_change_gives_one_alert(api, upload, keep_learning):
    api.patch("robots/shop/", {"keep_learning": keep_learning})
    changed = upload(in_cents(10))
    assert changed.status == "QC_FAIL"
    answer = api.post(f"runs/{changed.pk}/accept/").json()
    assert (answer["status"], answer["accepted"], answer["still_failing"]) == ("OK", True, [])
    assert [upload(in_cents(seed)).findings for seed in (11, 12)] == [[], []]


def test_accepting_names_the_typed_bound_that_will_still_fail(api, upload):
    api.patch(THRESHOLDS, {"metrics": {"price_avg": {"max": 50}}})
    (reason,) = api.post(f"runs/{upload(in_cents(10)).pk}/accept/").json()["still_failing"]
    assert "above the max of 50 that admin@example.com" in reason
    assert upload(in_cents(11)).status == "QC_FAIL"


def test_a_trial_cannot_be_the_new_normal(api, upload):
    refused(api.post(f"runs/{upload(in_cents(10), mode='trial').pk}/accept/"), 409)


def test_a_snoozed_fault_passes_but_never_becomes_the_normal(api, upload, robot, work):
    snooze_all(api, upload(in_cents(10)))
    quiet = upload(in_cents(11))
    assert (quiet.status, quiet.snoozed) == ("OK", True)
    api.post("robots/shop/train/")
    work()
    assert quiet.pk not in thresholds_of(robot).run_ids
    assert not upload(products(seed=12)).snoozed

    for snooze in api.get("robots/shop/snoozes/").json()["results"]:
        assert api.delete(f"robots/shop/snoozes/{snooze['id']}/").status_code == 204
    assert upload(in_cents(13)).status == "QC_FAIL"


def test_a_snooze_lasts_to_the_end_of_its_day(api, upload, time_machine):
    run = upload(in_cents(10))
    refused(snooze_all(api, run, days=-1)[0], 400)
    snooze_all(api, run, days=0)
    assert upload(in_cents(11)).status == "OK"
    time_machine.move_to(timezone.now() + timedelta(days=1))
    assert upload(in_cents(12)).status == "QC_FAIL"


def test_a_backtest_lists_the_changed_verdicts_and_saves_nothing(api, robot, history):
    answer = api.post("robots/shop/backtest/", {"metrics": {"rows": {"min": 1000}}}).json()
    latest = answer["changes"][0]
    assert (latest["run"], latest["before"], latest["after"]) == (history[-1].pk, "OK", "QC_FAIL")
    assert thresholds_of(robot).edits == {}
    assert api.post("robots/shop/backtest/", {}).json()["changes"] == []


def test_a_fire_drill_reports_what_is_caught_and_alerts_nobody(api, work, history):
    refused(api.get("robots/shop/fire-drill/"), 404)
    assert api.post("robots/shop/fire-drill/").json()["pending"]
    work()
    drill = api.get("robots/shop/fire-drill/").json()
    assert (drill["run"], drill["pending"], drill["error"]) == (history[-1].pk, False, "")
    assert 0 < drill["caught"] == sum(attempt["caught"] for attempt in drill["attempts"])
    send_due()
    assert mail.outbox == []


def test_training_points_out_a_broken_ok_run_until_it_is_marked(api, upload, work):
    api.delete(THRESHOLDS)
    broken = upload(products(without=["price"]))
    upload(products(seed=20))
    upload(products(seed=21))
    api.post("robots/shop/train/")
    work()
    assert [suspect["run"] for suspect in api.get(THRESHOLDS).json()["suspects"]] == [broken.pk]
    api.post(f"runs/{broken.pk}/mark/", {"status": "QC_FAIL"})
    assert api.get(THRESHOLDS).json()["suspects"] == []


def test_examples_are_the_same_in_rest_page_and_email_and_stay_text(api, upload, client, members):
    run = upload([record | {"title": "<b>Sign in</b>"} for record in products(seed=10)])
    examples = [e for f in api.get(f"runs/{run.pk}/").json()["findings"] for e in f["examples"]]
    example = next(e for e in examples if e["value"] == "<b>Sign in</b>")
    send_due()
    client.force_login(members["viewer"].user)
    for html in (client.get(run.get_absolute_url()).text, mail.outbox[0].alternatives[0][0]):
        assert example["before"] in html
        assert "&lt;b&gt;Sign in" in html
        assert "<b>Sign in" not in html
