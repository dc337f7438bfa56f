import pytest

from apps.pipeline.demo.register import DEFAULT_DATE, register
from tests.api.conftest import refused


@pytest.fixture
def path(robot, upload):
    return f"runs/{upload([record for _, record in register(600)]).pk}/entities/"


@pytest.fixture
def resolved(api, path, work):
    api.post(path)
    work()
    return path


def test_a_run_is_resolved_in_the_background_and_downloaded(api, path, work):
    refused(api.get(path), 404)
    started = api.post(path)
    assert (started.status_code, started.json()["pending"]) == (202, True)
    refused(api.get(f"{path}sure/"), 409)
    work()
    found = api.get(path).json()
    assert found["entity_count"] < found["records"] == 600
    assert api.get(f"{path}sure/").json()["count"] == found["group_count"]
    assert api.get(f"{path}possible/").json()["count"] == found["possible_count"]
    assert api.get(f"{path}came-apart/").status_code == 200
    defaults = api.get(f"{path}default-values/").json()["results"]
    assert (DEFAULT_DATE, "placeholder") in [(one["value"], one["kind"]) for one in defaults]
    for query, records in [("", 600), ("?one_per_entity=true", found["entity_count"])]:
        assert len(api.get(f"{path}download/{query}").getvalue().splitlines()) == 1 + records


def test_not_the_same_is_remembered_until_it_is_undone(api, resolved, work):
    def keys():
        return [one["key"] for one in api.get(f"{resolved}sure/").json()["results"]]

    key = keys()[0]
    refused(api.post(f"{resolved}review/", {"key": key}, format="multipart"), 400)
    review = api.post(f"{resolved}review/", {"key": key, "same": False}).json()
    api.post(resolved)
    work()
    assert key not in keys()
    assert api.get("robots/shop/group-reviews/").json()["results"] == [review]
    assert api.delete(f"robots/shop/group-reviews/{review['id']}/").status_code == 204
    assert api.get("robots/shop/group-reviews/").json()["count"] == 0


def test_a_default_value_is_reviewed_as_written(api, robot):
    path, body = "robots/shop/default-reviews/", {"field": "phone", "value": " N/A"}
    refused(api.post(path, {**body, "kind": "odd"}), 400)
    review = api.post(path, {**body, "kind": "placeholder"}).json()
    assert [one["value"] for one in api.get(path).json()["results"]] == [" N/A"]
    assert api.delete(f"{path}{review['id']}/").status_code == 204


def test_a_robot_keeps_its_settings_for_entities(api, robot):
    settings = {"resolve_runs": True, "entity_fields": ["name"], "normalize_by": "zip", "sigmas": 4}
    assert settings.items() <= api.patch("robots/shop/", settings).json().items()


@pytest.mark.parametrize("role", ["viewer", "customer"])
def test_others_see_100_undelivered_records_and_change_nothing(api_as, resolved, role):
    api = api_as(role)
    groups = api.get(f"{resolved}sure/").json()["results"]
    assert 0 < sum(len(group["records"]) for group in groups) <= 100
    refused(api.get(f"{resolved}download/"), 403 if role == "viewer" else 409)
    refused(api.get("robots/shop/group-reviews/"), 403)
    for path in (resolved, f"{resolved}review/", "robots/shop/default-reviews/"):
        refused(api.post(path), 403)


def test_groups_and_default_values_are_filtered(api, resolved):
    group = api.get(f"{resolved}sure/").json()["results"][0]
    assert api.get(f"{resolved}sure/", {"row": group["rows"][0]}).json()["results"] == [group]
    assert api.get(f"{resolved}came-apart/?row=600").json()["count"] == 0
    found = api.get(f"{resolved}default-values/?kind=placeholder").json()["results"]
    assert {value["kind"] for value in found} == {"placeholder"}
    assert api.get(f"{resolved}default-values/?field=absent").json()["count"] == 0
