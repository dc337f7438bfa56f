def test_a_refusal_is_logged_without_a_traceback(signed_in, robot, caplog):
    assert signed_in("viewer").get("/o/acme/robots/shop/upload/").status_code == 403
    assert "Forbidden" in caplog.text
    assert "Traceback" not in caplog.text
