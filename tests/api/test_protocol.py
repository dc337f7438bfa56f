import io
import re

import pytest
from django.contrib.staticfiles import finders
from django.core.management import call_command
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.api.conftest import Api, refused
from tests.samples import jsonl, products


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer sqc_wrong", "Basic abc", "Bearer é"])
def test_a_missing_or_wrong_key_is_a_401(db, header):
    response = Api().get("robots/", headers={"Authorization": header})
    assert refused(response, 401)["code"] == "unauthorized"
    assert response["WWW-Authenticate"] == "Bearer"


def test_a_browser_session_does_not_open_the_api(client, members):
    client.force_login(members["admin"].user)
    refused(client.get("/api/v1/robots/"), 401)


@pytest.mark.parametrize("path", ["nothing/", "runs/x/", "/api/v2/robots/", f"runs/{10**30}/"])
def test_an_unknown_address_gets_the_error_shape(api, path):
    assert refused(api.get(path), 404)["code"] == "not_found"


def test_a_missing_slash_is_named_and_not_redirected(api):
    assert "slash" in refused(api.post("robots", {"slug": "a"}), 404)["message"]


def test_a_wrong_method_gets_the_error_shape(api):
    assert refused(api.post("members/"), 405)["code"] == "method_not_allowed"
    refused(api.post("schema/"), 405)


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b"\xff",
        b'{"slug": NaN}',
        b"[" * 100_000,
        b'{"\\ud83d": 1}',
        b"9" * 5000,
    ],
    ids=range(8),
)
def test_a_malformed_body_is_a_400(api, body):
    refused(api.post("robots/", body, content_type="application/json"), 400)


def test_a_body_of_the_wrong_type_names_the_right_one(api, robot):
    response = api.post("robots/", "{}", content_type="text/plain")
    assert "application/json" in refused(response, 415)["message"]
    upload = api.post("robots/shop/runs/", "a,b", content_type="text/csv")
    assert "multipart" in refused(upload, 415)["message"]


def test_a_form_means_the_same_as_json(api):
    form = {"content_type": "application/x-www-form-urlencoded"}
    robot = api.post("robots/", "slug=news&identity=a&identity=b", **form).json()
    assert (robot["identity"], robot["keep_learning"]) == (["a", "b"], True)
    assert "looks like JSON" in refused(api.post("robots/", '{"a": 1}', **form), 400)["message"]


def test_a_body_past_its_limit_is_a_413(api, robot, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = settings.SCRAPEQC_MAX_RUN_BYTES = 2**20
    assert "1 MB" in refused(api.post("robots/", {"name": "x" * (2**20 + 1)}), 413)["message"]
    assert "1 MB" in refused(api.upload(jsonl([{"a": "x" * 2**22}])), 413)["message"]


def test_a_chunked_body_is_refused_not_read_as_empty(api, robot):
    response = api.generic("PATCH", "robots/shop/", headers={"Transfer-Encoding": "chunked"})
    assert "Content-Length" in refused(response, 411)["message"]


@pytest.mark.parametrize("declares_all", [True, False])
def test_an_upload_that_was_cut_off_stores_nothing(api, robot, declares_all):
    whole = encode_multipart(BOUNDARY, {"file": [jsonl(products()), jsonl(products())]})
    sent = whole[:-500]
    environ = {"wsgi.input": io.BytesIO(sent)}
    body = whole if declares_all else sent
    response = api.generic("POST", "robots/shop/runs/", body, MULTIPART_CONTENT, **environ)
    assert "cut off" in refused(response, 400)["message"]
    assert api.get("robots/shop/runs/").json()["results"] == []


def test_lists_are_paged_at_a_constant_cost(api, django_assert_max_num_queries):
    for number in range(12):
        api.post("robots/", {"slug": f"r{number:02}", "clients": ["customer@example.com"]})
    with django_assert_max_num_queries(5):
        first = api.get("robots/?page_size=10").json()
    second = api.get(first["next"]).json()
    slugs = [robot["slug"] for robot in first["results"] + second["results"]]
    assert slugs == [f"r{number:02}" for number in range(12)]
    assert second["next"] is None


def test_the_schema_is_valid_with_no_warnings(db):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    paths = Api().get("schema/?format=json").json()["paths"]
    upload = paths["/api/v1/robots/{slug}/runs/"]["post"]
    assert "Idempotency-Key" in [parameter["name"] for parameter in upload["parameters"]]
    assert set(upload["responses"]) == {"201", "4XX"}


def test_the_documentation_page_loads_nothing_from_another_host(client, db):
    sources = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/v1/docs/").text)
    assert len(sources) >= 3
    static = [source for source in sources if not source.startswith("/api/v1/docs/")]
    assert all(finders.find(source.removeprefix("/static/")) for source in static)
