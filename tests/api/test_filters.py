from tests.api.conftest import refused

COUNTS = {
    "robots/?q=SHO": 1,
    "robots/?q=none": 0,
    "robots/?trained=true": 0,
    "robots/?owner=Developer@example.com": 1,
    "robots/?latest_status=OK": 1,
    "robots/?latest_status=FAILED&latest_status=QC_FAIL": 0,
    "robots/shop/runs/?since=2020-01-01": 1,
    "robots/shop/runs/?before=2020-01-01": 0,
    "members/?role=viewer": 1,
    "keys/?revoked=false": 1,
    "keys/?revoked=true": 0,
    "audit/?target_type=apikey": 1,
    "audit/?before=2020-01-01T00:00:00Z": 0,
}


def test_filters_narrow_their_lists(api, upload):
    upload()
    assert {path: api.get(path).json()["count"] for path in COUNTS} == COUNTS


def test_a_bad_filter_is_a_400_that_names_it(api):
    for value in ("yesterday", "0001-01-01T00:00:00+10:00"):
        assert list(refused(api.get("audit/", {"since": value}), 400)["fields"]) == ["since"]
