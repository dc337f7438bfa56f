import pytest

from tests.api.conftest import refused


def test_a_new_robot_is_owned_by_the_keys_creator(api):
    body = {"slug": "news", "name": "News", "clients": ["Customer@Example.com"], "identity": "url"}
    response = api.post("robots/", body)
    robot = response.json()
    assert (robot["owner"], robot["clients"]) == ("admin@example.com", ["customer@example.com"])
    assert (robot["identity"], robot["trained"]) == (["url"], False)
    assert api.get(response["Location"]).json() == robot


def test_patch_changes_only_what_it_is_given(api, robot):
    before = api.get("robots/shop/").json()
    after = api.patch("robots/shop/", {"expected_interval": 3600}).json()
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"expected_interval", "last_editor", "edited_at"}
    assert after["expected_interval"] == 3600


def test_what_get_gave_can_be_sent_back(api, robot):
    before = api.get("robots/shop/").json()
    assert api.patch("robots/shop/", before).json() == before


@pytest.mark.parametrize(
    "change",
    [
        {"slug": "shop"},
        {"slug": "two words"},
        {"clients": ["outsider@example.com"]},
        {"owner": "outsider@example.com"},
        {"cilents": []},
        {"expected_interval": 1e30},
        {"expected_interval": "nan"},
        {"identity": {"a": 1}},
        {"name": "x" * 201},
    ],
    ids=str,
)
def test_a_bad_setting_is_named_and_makes_no_robot(api, robot, outsider, change):
    assert set(refused(api.post("robots/", {"slug": "news", **change}), 400)["fields"]) == {*change}
    assert api.get("robots/").json()["count"] == 1


def test_a_slug_cannot_be_changed(api, robot):
    assert "slug" in refused(api.patch("robots/shop/", {"slug": "store"}), 400)["fields"]
