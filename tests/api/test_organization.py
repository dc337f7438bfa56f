from tests.api.conftest import refused


def test_the_last_admin_is_neither_demoted_nor_removed(api, members):
    path = f"members/{members['admin'].pk}/"
    refused(api.patch(path, {"role": "viewer"}), 409)
    refused(api.delete(path), 409)


def test_a_removed_member_is_gone_and_in_the_audit_trail(api, members):
    path = f"members/{members['viewer'].pk}/"
    assert api.delete(path).status_code == 204
    refused(api.get(path), 404)
    (entry,) = api.get("audit/?action=member.removed").json()["results"]
    assert entry["target"] == "viewer@example.com"


def test_only_the_organizations_name_can_be_changed(api):
    shown = api.get("organization/").json()
    assert api.patch("organization/", shown | {"name": "New"}).json() == shown | {"name": "New"}
    refused(api.patch("organization/", {"data_qc_enabled": False}), 403)
    refused(api.patch("organization/", {"slug": "new"}), 400)
