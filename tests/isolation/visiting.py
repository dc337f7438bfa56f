"""Finding every route's URL, and sending requests that are undone afterwards."""

import io
import json
import re
import zipfile
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import urlencode

from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.keys import create_key
from apps.accounts.models import Organization, TenantModel

PRIVATE = ("Acme", "Confidential", "developer@example.com", "customer@example.com", "price_avg")


class Answer(NamedTuple):
    status: int
    text: str
    headers: dict
    changed: bool

    @property
    def leaks(self):
        return [word for word in PRIVATE if word in f"{self.text} {self.headers}"]

    @property
    def asks_to_log_in(self):
        target = self.headers.get("Location", "")
        return target.startswith(("/accounts/login/", "/admin/login/"))


def walk(patterns=None, namespace="", pattern="", regex=""):
    """(name, regular expression) of every route."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        here = pattern + str(entry.pattern), regex + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from walk(entry.url_patterns, inner, *here)
        else:
            yield namespace + entry.name if entry.name else here[0], here[1]


def urls(arguments):
    """(name, URL, the names of its arguments) of every route."""
    for name, regex in walk():
        template, names = normalize(regex)[0]
        if "object_id" in names and (model := re.match(r"admin/(\w+)/(\w+)/", template)):
            row = apps.get_model(*model.groups())._base_manager.earliest("pk")
            yield name, "/" + template % {"object_id": row.pk}, names
        else:
            yield name, "/" + template % arguments, names


def visitor(member):
    """Someone who is logged in and holds a key, so that either could let them in."""
    client = Client()
    client.force_login(member.user)
    about = {"organization": member.organization, "role": member.role, "creator": member}
    key, secret = create_key(actor=Actor.system(), name="k", **about)
    key.last_used_at = datetime(2999, 1, 1, tzinfo=UTC)  # or using it would be a change
    key.save()
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    return client


def attempt(client, method, url, body=None, *, watching=None, follow=False):
    """The answer, with whether it changed a row of the organization `watching`."""
    if url.startswith("/api/"):
        content = json.dumps(body or {}), "application/json"
    else:
        content = urlencode(body or {}, doseq=True), "application/x-www-form-urlencoded"
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    statements = set()

    def note(execute, sql, *rest):
        statements.add(sql.split()[0])
        return execute(sql, *rest)

    with transaction.atomic():
        with connection.execute_wrapper(note):
            response = client.generic(method, url, *(() if method == "GET" else content))
            if follow and response.status_code == 302:
                response = client.get(response.url, follow=True)
            text = _text_of(response.getvalue())
        # Reading every row is slow, and needless after a request that wrote none.
        wrote = statements - {"SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK"}
        after = watching and wrote and _everything_of(watching)
        transaction.set_rollback(True)
    changed = bool(after) and after != _everything_of(watching)
    client.cookies.clear()  # one route logs out, and many leave a message for the next page
    client.cookies.load(cookies)
    return Answer(response.status_code, text, dict(response.headers), changed)


def _text_of(content):
    if content.startswith(b"PK"):  # a leak in a zip would not show
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")


def _everything_of(organization):
    with scopes_disabled():
        models = [model for model in apps.get_models() if issubclass(model, TenantModel)]
        rows = [list(model.objects.filter(organization=organization).values()) for model in models]
    return rows, list(Organization.objects.filter(pk=organization.pk).values())
