import pytest

from tests.api.conftest import refused

NEW = {"name": "Ops", "url": "https://example.com/hush"}


def test_an_admin_adds_tests_changes_and_deletes_a_webhook(api, api_as):
    created = api.post("webhooks/", NEW).json()
    path = f"webhooks/{created['id']}/"
    assert created["secret"].startswith("whsec_") and created["enabled"]
    assert not any(word in api.get("webhooks/").text for word in ("hush", "whsec_"))
    assert api.post(f"{path}test/").status_code == 202
    assert api.get(f"{path}messages/").json()["results"][0]["state"] == "waiting"
    assert api.patch(path, {"events": ["run.ok"]}).json()["events"] == ["run.ok"]
    refused(api_as("developer").get(f"{path}messages/"), 403)
    assert api.delete(path).status_code == 204


@pytest.mark.parametrize("bad", [{"url": "example"}, {"events": ["run.okay"]}, {"events": []}])
def test_a_bad_webhook_is_refused_with_its_field(api, bad):
    assert set(refused(api.post("webhooks/", NEW | bad), 400)["fields"]) == set(bad)


def test_a_lesser_key_cannot_silence_its_creator(api, api_as):
    refused(api_as("viewer").put("email-choices/", {"topics": []}), 403)
    assert api.put("email-choices/", {"topics": ["daily"]}).json() == {"topics": ["daily"]}
