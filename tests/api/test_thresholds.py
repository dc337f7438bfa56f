from tests.api.conftest import refused
from tests.samples import products

THRESHOLDS = "robots/shop/thresholds/"


def test_training_gives_thresholds_and_turning_qc_off_takes_them_away(api, upload, work):
    assert api.get(THRESHOLDS).json()["metrics"] == {}
    refused(api.post("robots/shop/train/"), 409)
    refused(api.patch(THRESHOLDS, {"metrics": {"rows": {"min": 1}}}), 409)
    upload()

    assert api.post("robots/shop/train/").status_code == 202
    assert api.get(THRESHOLDS).json()["training"]["pending"]
    work()
    rows = api.get(THRESHOLDS).json()["metrics"]["rows"]
    assert rows["min"] <= rows["latest"] <= rows["max"]
    assert api.get("robots/shop/").json()["trained"]

    assert api.delete(THRESHOLDS).status_code == 204
    assert api.get(THRESHOLDS).json()["metrics"] == {}
    assert api.get("robots/shop/runs/").json()["count"] == 1


def test_patch_merges_and_null_resets(api, trained_robot, upload):
    def patch(change):
        rows = api.patch(THRESHOLDS, {"metrics": {"rows": change}}).json()["metrics"]["rows"]
        return rows["min"], rows["max"], rows["ignore"]

    low, high, _ = patch({})
    assert patch({"max": 9000}) == (low, 9000, False)
    assert patch({"min": 5000}) == (5000, 9000, False)
    assert upload().status == "QC_FAIL"
    assert patch({"min": None, "ignore": True}) == (low, 9000, True)
    assert patch(None) == (low, high, False)


def test_a_whole_field_can_be_ignored(api, trained_robot):
    table = api.patch(THRESHOLDS, {"ignored_fields": {"price": True}}).json()
    assert table["ignored_fields"] == {"price": True}
    assert table["metrics"]["price_cnt"]["ignore"]


def test_a_metrics_name_may_hold_any_character(api, upload, work):
    odd = ["a.b", "x/y", ' "q" ', "größe\n€", "<script>", "non_field_errors", "%s {0}"]
    upload([{**record, **dict.fromkeys(odd, 1)} for record in products()])
    api.post("robots/shop/train/")
    work()
    names = list(api.get(THRESHOLDS).json()["metrics"])
    assert len(names) > 3 * len(odd)
    table = api.patch(THRESHOLDS, {"metrics": {name: {"min": -1} for name in names}}).json()
    assert {name: row["min"] for name, row in table["metrics"].items()} == dict.fromkeys(names, -1)


def test_one_bad_threshold_is_named_and_nothing_is_saved(api, trained_robot):
    before = api.get(THRESHOLDS).json()
    for name, change, words in [
        ("pirce_avg", {"min": 1}, "Did you mean price_avg?"),
        ("price_avg", {"min": "low"}, "metrics.price_avg.min"),
        ("price_avg", {"min": True}, "metrics.price_avg.min"),
        ("price_avg", {"max": 10**400}, "metrics.price_avg.max"),
        ("price_avg", {"minimum": 1}, "min, max, ignore"),
        ("price_avg", {"min": 2, "max": 1}, "above the max"),
        ("price_avg", 7, "metrics.price_avg"),
    ]:
        response = api.patch(THRESHOLDS, {"metrics": {"rows": {"min": 1}, name: change}})
        assert words in refused(response, 400)["message"]
    assert api.get(THRESHOLDS).json() == before
