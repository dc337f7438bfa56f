"""Every route in the table, tried by every role, an outsider, staff and an anonymous visitor."""

import html
import re
from urllib.parse import urlsplit

from django.test import Client
from django.urls import resolve

from tests.isolation.routes import ADMINS, MEMBERS, ROUTES, STAFF, Door
from tests.isolation.visiting import attempt, urls, visitor, walk

METHODS = {"GET", "POST", "PUT", "PATCH", "DELETE"}
INLINE_CODE = re.compile(r"<style|\sstyle=|\son\w+=|<script(?![^>]* src=)")


def test_the_table_knows_every_route_and_no_other():
    assert {name for name, _ in walk()} == set(ROUTES), "See tests/isolation/routes.py"


def test_each_visitor_gets_what_the_table_says(acme, organization, members, outsider, staff):
    clients = {role: visitor(member) for role, member in members.items()}
    clients |= {"outsider": visitor(outsider), "staff": Client(), "anonymous": Client()}
    clients["staff"].force_login(staff)
    faults = []
    for name, url, arguments in urls(acme):
        route = ROUTES[name]
        assert resolve(url).view_name == name or name.startswith("admin/")
        body = route.body and {
            field: value.format(**acme) if isinstance(value, str) else value
            for field, value in route.body.items()
        }
        for method, allowed in route.methods.items():
            if route.door is Door.KEY and not arguments:
                allowed = allowed | {"outsider"}  # the call is about the key's own organization
            for who, client in clients.items():
                belongs = who in MEMBERS or (who == "staff" and url.startswith("/admin/"))
                watching = None if belongs and who in allowed else organization
                answer = attempt(client, method, url, body, watching=watching)
                found = [secret for secret in acme["secrets"] if secret in answer.text]
                found += [] if belongs else answer.leaks
                found += ["a change"] * answer.changed
                if who not in allowed:
                    right = is_refused(answer, route, who, url)
                else:
                    right = is_served(answer, route, method)
                    found += page_faults(answer, who) if name.startswith("portal:") else []
                if found or not right:
                    faults.append(f"{who}: {method} {url} ({name}): {answer.status} {found}")
        if route.door in (Door.SESSION, Door.KEY):
            for method in METHODS - route.methods.keys():
                if (status := attempt(clients["admin"], method, url).status) != 405:
                    faults.append(f"{method} {url} ({name}) is not in the table: {status}")
    assert not faults, "\n".join(faults)


def is_served(answer, route, method):
    """A 404 is a fault too, or the outsider's 404s would prove nothing."""
    if route.door is Door.OTHER:
        return answer.status != 500
    # With no body, a request that was let in may still be refused for its content or its time.
    refusals = () if route.body is not None else (409,) if method == "GET" else (400, 409)
    return (answer.status < 400 or answer.status in refusals) and not answer.asks_to_log_in


def is_refused(answer, route, who, url):
    if url.startswith("/admin/") and who not in STAFF:
        # Only Django's own logout sends a stranger to the index, which sends them on.
        sent_away = answer.asks_to_log_in or answer.headers.get("Location") == "/admin/"
        return sent_away or answer.status == 403
    if route.door is Door.ADMIN or who in MEMBERS:
        return answer.status == 403
    if route.door is Door.KEY:
        return answer.status == (404 if who == "outsider" else 401)
    if who == "anonymous":
        return answer.asks_to_log_in or (route.door is Door.OTHER and answer.status == 405)
    return answer.status == 404


def page_faults(answer, who):
    """Inline code, which the page's policy would block, and what it offers but would refuse."""
    if answer.status != 200 or not answer.headers["Content-Type"].startswith("text/html"):
        return []
    faults = INLINE_CODE.findall(answer.text)
    if "default-src 'self'" not in answer.headers["Content-Security-Policy"]:
        faults.append("no Content-Security-Policy")
    if "no-store" not in answer.headers.get("Cache-Control", ""):
        faults.append("may be cached")
    if who in MEMBERS - ADMINS:
        for link in set(re.findall(r'(?:href|action)="(/(?:o|admin)/[^"]*)', answer.text)):
            target = ROUTES[resolve(urlsplit(html.unescape(link)).path).view_name]
            if not any(who in allowed for allowed in target.methods.values()):
                faults.append(f"offers {link}")
    return faults
