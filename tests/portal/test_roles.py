import re

import pytest

from apps.accounts.keys import create_key

EVERYONE = {"viewer", "customer", "developer", "admin"}
BUILDERS = {"developer", "admin"}
ROBOT = "/o/acme/robots/shop/"


@pytest.fixture
def routes(trained_robot, history, actors, organization):
    key, _ = create_key(actor=actors["admin"], organization=organization, name="ci", role="viewer")
    run = history[-1].get_absolute_url()
    return [
        ("get", "/o/acme/", EVERYONE),
        ("get", "/o/acme/members/", EVERYONE),
        ("get", ROBOT, EVERYONE),
        ("get", f"{ROBOT}thresholds/", EVERYONE),
        ("get", run, EVERYONE),
        ("get", "/o/acme/keys/", {"admin"}),
        ("post", "/o/acme/keys/", {"admin"}),
        ("post", f"/o/acme/keys/{key.pk}/revoke/", {"admin"}),
        *(("get", f"{ROBOT}{page}/", BUILDERS) for page in ("edit", "upload", "backfill")),
        ("post", "/o/acme/robots/new/", BUILDERS),
        ("get", f"{ROBOT}fire-drill/", EVERYONE),
        ("post", f"{run}accept/", BUILDERS),
        ("post", f"{run}snooze/", BUILDERS),
        ("post", f"{run}mark/", BUILDERS),
        ("post", f"{run}check-again/", BUILDERS),
        *(
            ("post", f"{ROBOT}{page}/", BUILDERS)
            for page in ("edit", "upload", "backfill/dates", "thresholds", "train", "turn-off")
        ),
    ]


def test_each_role_reaches_only_its_pages_and_is_offered_nothing_else(routes, signed_in):
    for role in sorted(EVERYONE, reverse=True):
        client = signed_in(role)
        closed = {url for _, url, roles in routes if role not in roles} - {f"{ROBOT}thresholds/"}
        for method, url, roles in routes:
            response = getattr(client, method)(url)
            assert response.status_code in ((200, 302) if role in roles else (403,)), (role, url)
            offered = set(re.findall(r'(?:href|action)="([^"#]+)', response.text))
            assert not offered & closed, (role, url)


def test_pages_hold_no_inline_script_or_style(routes, signed_in):
    admin = signed_in("admin")
    for url in [url for method, url, _ in routes if method == "get"]:
        response = admin.get(url)
        assert "default-src 'self'" in response["Content-Security-Policy"]
        assert not re.search(r"<style|\sstyle=|\son\w+=|<script(?![^>]* src=)", response.text)


def test_a_visitor_is_sent_to_sign_in_and_an_outsider_finds_nothing(client, robot, outsider):
    assert client.get(ROBOT).url.startswith("/accounts/login/")
    client.force_login(outsider.user)
    response = client.get(ROBOT)
    assert response.status_code == 404
    assert "Page not found" in response.text
    assert "Acme" not in client.get("/", follow=True).text


def test_a_form_without_its_token_gets_a_page_that_says_what_to_do(developer, robot):
    developer.handler.enforce_csrf_checks = True
    assert "This form has expired" in developer.post(f"{ROBOT}train/").text
