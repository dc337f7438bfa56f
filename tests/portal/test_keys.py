from apps.accounts.keys import authenticate_key


def test_a_key_is_shown_once_and_works_until_it_is_revoked(signed_in):
    admin = signed_in("admin")
    response = admin.post("/o/acme/keys/", {"name": "nightly", "role": "developer"})
    secret = response.context["secret"]
    assert secret in response.text
    assert "no-store" in response["Cache-Control"]
    assert secret not in admin.get("/o/acme/keys/").text

    revoke = f"/o/acme/keys/{authenticate_key(secret).pk}/revoke/"
    assert "Revoke nightly?" in admin.get(revoke).text
    assert authenticate_key(secret).role == "developer"
    admin.post(revoke)
    assert authenticate_key(secret) is None
