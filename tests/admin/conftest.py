from html.parser import HTMLParser

import pytest
from django.test import Client
from django_scopes import scopes_disabled

from apps.accounts.models import AuditEntry, User


@pytest.fixture
def desk(db):
    """A client logged in as staff who are no superuser, and a member of nothing."""
    client = Client()
    client.force_login(User.objects.create_user("staff@example.com", is_staff=True))
    return client


@pytest.fixture
def audited(db):
    """The actions that staff have put in the audit trail, oldest first."""

    def actions():
        with scopes_disabled():
            entries = AuditEntry.objects.filter(actor="staff@example.com (staff)").order_by("pk")
            return list(entries.values_list("action", flat=True))

    return actions


class Inputs(HTMLParser):
    """What a browser would post from a page that nobody typed in."""

    def __init__(self, html):
        super().__init__()
        self.values, self._select = {}, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, kind = attrs.get("name"), attrs.get("type")
        if tag == "select":
            self._select = name
        elif tag == "option" and "selected" in attrs:
            self.values[self._select] = attrs["value"]
        elif tag == "input" and kind == "checkbox":
            if "checked" in attrs:
                self.values.setdefault(name, []).append(attrs.get("value", "on"))
        elif tag == "input" and name and kind != "submit":
            self.values[name] = attrs.get("value", "")


def submit(client, url, changes):
    """Open a form, change some inputs (None unticks one) and save it."""
    values = Inputs(client.get(url).text).values | changes
    return client.post(url, {name: value for name, value in values.items() if value is not None})
