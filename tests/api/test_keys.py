from tests.api.conftest import Api, refused


def test_a_key_is_shown_once_and_works_until_it_is_revoked(api):
    made = api.post("keys/", {"name": "ci", "role": "Developer"}).json()
    assert (made["role"], made["created_by"]) == ("developer", "admin@example.com")
    assert made["key"] not in api.get("keys/").text
    assert Api(made["key"]).get("robots/").status_code == 200

    assert api.delete(f"keys/{made['id']}/").status_code == 204
    refused(Api(made["key"]).get("robots/"), 401)
    assert api.get("keys/").json()["results"][0]["revoked_at"]


def test_each_wrong_part_of_a_key_is_named(api):
    error = refused(api.post("keys/", {"role": "owner"}), 400)
    assert set(error["fields"]) == {"name", "role"}
    assert "viewer, customer, developer, admin" in error["message"]


def test_members_are_listed_with_their_roles(api, outsider):
    listed = {member["email"]: member["role"] for member in api.get("members/").json()["results"]}
    assert listed == {f"{r}@example.com": r for r in ("viewer", "customer", "developer", "admin")}
