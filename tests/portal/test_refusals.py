ROBOT = "/o/acme/robots/shop/"


def test_an_outsider_gets_the_portals_own_404_page(client, robot, outsider):
    client.force_login(outsider.user)
    assert "Page not found" in client.get(ROBOT).text


def test_a_form_without_its_token_gets_a_page_that_says_what_to_do(developer, robot):
    developer.handler.enforce_csrf_checks = True
    assert "This form has expired" in developer.post(f"{ROBOT}train/").text
