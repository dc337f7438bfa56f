"""Every route, tried by an admin of another organization and by an anonymous visitor.

A new route needs one line in ROUTES. A new kind of URL argument needs one in `arguments`.
"""

import re
from enum import Enum, auto

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize
from django_scopes import scopes_disabled

from apps.accounts.actors import Actor
from apps.accounts.invitations import create_invitation
from apps.accounts.keys import create_key
from apps.accounts.models import Organization, TenantModel
from apps.alerts.webhooks import create_webhook
from apps.approvals import access
from apps.approvals.rules import set_rules
from apps.approvals.services import approve, override, reject
from apps.entities.services import request_resolution, review_default
from apps.qc.drills import request_fire_drill
from apps.robots.services import create_robot, update_robot
from tests.samples import products


class Open(Enum):
    """Who a route is open to."""

    ANYONE = auto()  # and it shows nothing of any organization
    USERS = auto()  # anyone who is logged in, about themselves
    MEMBERS = auto()  # a page of one organization
    ANY_KEY = auto()  # a call about the key's own organization
    ITS_KEYS = auto()  # a call about one object, for the keys of its organization
    STAFF = auto()


def admin_pages(app, model):
    pages = ("changelist", "add", "change", "delete", "history")
    names = [f"admin:{app}_{model}_{page}" for page in pages]
    return dict.fromkeys([*names, f"admin/{app}/{model}/<path:object_id>/"], Open.STAFF)


# By name or, for a route that has none, by pattern.
ROUTES = {
    "healthz": Open.ANYONE,
    "readyz": Open.ANYONE,
    "metrics": Open.ANYONE,
    # Pages
    "portal:invitation": Open.ANYONE,
    "portal:home": Open.USERS,
    "portal:all_robots": Open.USERS,
    "portal:all_datasets": Open.USERS,
    "portal:dashboard": Open.MEMBERS,
    "portal:datasets": Open.MEMBERS,
    "portal:monitor": Open.MEMBERS,
    "portal:members": Open.MEMBERS,
    "portal:member_role": Open.MEMBERS,
    "portal:member_remove": Open.MEMBERS,
    "portal:invitation_revoke": Open.MEMBERS,
    "portal:organization": Open.MEMBERS,
    "portal:organization_new": Open.MEMBERS,
    "portal:audit_trail": Open.MEMBERS,
    "portal:account": Open.USERS,
    "portal:keys": Open.MEMBERS,
    "portal:key_revoke": Open.MEMBERS,
    "portal:robot_new": Open.MEMBERS,
    "portal:robot": Open.MEMBERS,
    "portal:robot_edit": Open.MEMBERS,
    "portal:upload": Open.MEMBERS,
    "portal:backfill": Open.MEMBERS,
    "portal:backfill_dates": Open.MEMBERS,
    "portal:train": Open.MEMBERS,
    "portal:thresholds": Open.MEMBERS,
    "portal:turn_off": Open.MEMBERS,
    "portal:fire_drill": Open.MEMBERS,
    "portal:snooze_end": Open.MEMBERS,
    "portal:snooze": Open.MEMBERS,
    "portal:accept": Open.MEMBERS,
    "portal:run": Open.MEMBERS,
    "portal:run_fields": Open.MEMBERS,
    "portal:run_records": Open.MEMBERS,
    "portal:run_compare": Open.MEMBERS,
    "portal:robot_fields": Open.MEMBERS,
    "portal:mark": Open.MEMBERS,
    "portal:check_again": Open.MEMBERS,
    "portal:download": Open.MEMBERS,
    "portal:rules": Open.MEMBERS,
    "portal:rule_new": Open.MEMBERS,
    "portal:rule_edit": Open.MEMBERS,
    "portal:rule_remove": Open.MEMBERS,
    "portal:rules_export": Open.MEMBERS,
    "portal:rules_import": Open.MEMBERS,
    "portal:rules_copy": Open.MEMBERS,
    "portal:rules_suggest": Open.MEMBERS,
    "portal:delivery_settings": Open.MEMBERS,
    "portal:robot_snapshots": Open.MEMBERS,
    "portal:robot_deliveries": Open.MEMBERS,
    "portal:latest_delivery": Open.MEMBERS,
    "portal:latest_download": Open.MEMBERS,
    "portal:snapshot": Open.MEMBERS,
    "portal:override": Open.MEMBERS,
    "portal:approve": Open.MEMBERS,
    "portal:approve_temporarily": Open.MEMBERS,
    "portal:reject": Open.MEMBERS,
    "portal:deliver": Open.MEMBERS,
    "portal:send_back": Open.MEMBERS,
    "portal:withdraw": Open.MEMBERS,
    "portal:decide": Open.MEMBERS,
    "portal:failing": Open.MEMBERS,
    "portal:failing_download": Open.MEMBERS,
    "portal:samples": Open.MEMBERS,
    "portal:changes": Open.MEMBERS,
    "portal:snapshot_download": Open.MEMBERS,
    "portal:receipt": Open.MEMBERS,
    "portal:snapshots": Open.MEMBERS,
    "portal:deliveries": Open.MEMBERS,
    "portal:entities": Open.MEMBERS,
    "portal:entities_possible": Open.MEMBERS,
    "portal:entities_defaults": Open.MEMBERS,
    "portal:entities_splits": Open.MEMBERS,
    "portal:entities_download": Open.MEMBERS,
    "portal:resolve": Open.MEMBERS,
    "portal:review_group": Open.MEMBERS,
    "portal:review_default": Open.MEMBERS,
    "portal:entity_settings": Open.MEMBERS,
    "portal:undo_review": Open.MEMBERS,
    "portal:webhooks": Open.MEMBERS,
    "portal:webhook": Open.MEMBERS,
    "portal:webhook_test": Open.MEMBERS,
    "portal:webhook_send_again": Open.MEMBERS,
    "portal:webhook_delete": Open.MEMBERS,
    "portal:email_resume": Open.MEMBERS,
    "portal:email_choices": Open.USERS,
    "portal:waiting": Open.USERS,
    "portal:notifications": Open.USERS,
    # REST
    "no_such_call": Open.ANYONE,
    "api:schema": Open.ANYONE,
    "api:docs": Open.ANYONE,
    "api:organization": Open.ANY_KEY,
    "api:organizations": Open.ANY_KEY,
    "api:audit": Open.ANY_KEY,
    "api:invitations": Open.ANY_KEY,
    "api:invitation": Open.ITS_KEYS,
    "api:member": Open.ITS_KEYS,
    "api:keys": Open.ANY_KEY,
    "api:members": Open.ANY_KEY,
    "api:robots": Open.ANY_KEY,
    "api:key": Open.ITS_KEYS,
    "api:robot": Open.ITS_KEYS,
    "api:runs": Open.ITS_KEYS,
    "api:train": Open.ITS_KEYS,
    "api:thresholds": Open.ITS_KEYS,
    "api:backtest": Open.ITS_KEYS,
    "api:fire_drill": Open.ITS_KEYS,
    "api:snoozes": Open.ITS_KEYS,
    "api:snooze": Open.ITS_KEYS,
    "api:snooze_finding": Open.ITS_KEYS,
    "api:accept": Open.ITS_KEYS,
    "api:run": Open.ITS_KEYS,
    "api:mark": Open.ITS_KEYS,
    "api:check_again": Open.ITS_KEYS,
    "api:emits": Open.ITS_KEYS,
    "api:heartbeat": Open.ITS_KEYS,
    "api:finish": Open.ITS_KEYS,
    "api:fail": Open.ITS_KEYS,
    "api:run_file": Open.ITS_KEYS,
    "api:rules": Open.ITS_KEYS,
    "api:rule_history": Open.ITS_KEYS,
    "api:rule_preview": Open.ITS_KEYS,
    "api:rule_suggestions": Open.ITS_KEYS,
    "api:rules_copy": Open.ITS_KEYS,
    "api:its_snapshots": Open.ITS_KEYS,
    "api:latest": Open.ITS_KEYS,
    "api:latest_file": Open.ITS_KEYS,
    "api:snapshot": Open.ITS_KEYS,
    "api:timeline": Open.ITS_KEYS,
    "api:override": Open.ITS_KEYS,
    "api:approve": Open.ITS_KEYS,
    "api:reject": Open.ITS_KEYS,
    "api:deliver": Open.ITS_KEYS,
    "api:send_back": Open.ITS_KEYS,
    "api:withdraw": Open.ITS_KEYS,
    "api:samples": Open.ITS_KEYS,
    "api:changes": Open.ITS_KEYS,
    "api:download": Open.ITS_KEYS,
    "api:receipt": Open.ITS_KEYS,
    "api:decide": Open.ITS_KEYS,
    "api:failing": Open.ITS_KEYS,
    "api:failing_file": Open.ITS_KEYS,
    "api:entities": Open.ITS_KEYS,
    "api:entities_sure": Open.ITS_KEYS,
    "api:entities_possible": Open.ITS_KEYS,
    "api:entities_defaults": Open.ITS_KEYS,
    "api:entities_splits": Open.ITS_KEYS,
    "api:entities_download": Open.ITS_KEYS,
    "api:review_group": Open.ITS_KEYS,
    "api:group_reviews": Open.ITS_KEYS,
    "api:group_review": Open.ITS_KEYS,
    "api:default_reviews": Open.ITS_KEYS,
    "api:default_review": Open.ITS_KEYS,
    "api:snapshots": Open.ANY_KEY,
    "api:waiting": Open.ANY_KEY,
    "api:webhooks": Open.ANY_KEY,
    "api:email_choices": Open.ANY_KEY,
    "api:bounces": Open.ANY_KEY,
    "api:webhook": Open.ITS_KEYS,
    "api:webhook_messages": Open.ITS_KEYS,
    "api:webhook_test": Open.ITS_KEYS,
    "api:webhook_send_again": Open.ITS_KEYS,
    "api:bounce": Open.ITS_KEYS,
    "api:notifications": Open.ANY_KEY,
    "api:notifications_read": Open.ANY_KEY,
    # Logging in
    "account_login": Open.ANYONE,
    "account_logout": Open.ANYONE,
    "account_inactive": Open.ANYONE,
    "account_signup": Open.ANYONE,
    "account_confirm_email": Open.ANYONE,
    "account_confirm_login_code": Open.ANYONE,
    "account_email_verification_sent": Open.ANYONE,
    "account_reset_password": Open.ANYONE,
    "account_reset_password_done": Open.ANYONE,
    "account_reset_password_from_key": Open.ANYONE,
    "account_reset_password_from_key_done": Open.ANYONE,
    "account_email": Open.USERS,
    "account_change_password": Open.USERS,
    "account_set_password": Open.USERS,
    "account_reauthenticate": Open.USERS,
    "account_request_reauthentication_code": Open.USERS,
    "account_confirm_reauthentication_code": Open.USERS,
    "mfa_authenticate": Open.ANYONE,
    "mfa_index": Open.USERS,
    "mfa_reauthenticate": Open.USERS,
    "mfa_activate_totp": Open.USERS,
    "mfa_deactivate_totp": Open.USERS,
    "mfa_view_recovery_codes": Open.USERS,
    "mfa_generate_recovery_codes": Open.USERS,
    "mfa_download_recovery_codes": Open.USERS,
    # Django admin
    "admin:index": Open.STAFF,
    "admin:login": Open.STAFF,
    "admin:logout": Open.STAFF,
    "admin:password_change": Open.STAFF,
    "admin:password_change_done": Open.STAFF,
    "admin:autocomplete": Open.STAFF,
    "admin:jsi18n": Open.STAFF,
    "admin:view_on_site": Open.STAFF,
    "admin:app_list": Open.STAFF,
    "admin:runs_run_download": Open.STAFF,
    "admin/(?P<url>.*)$": Open.STAFF,
    **admin_pages("accounts", "user"),
    **admin_pages("accounts", "organization"),
    **admin_pages("accounts", "apikey"),
    **admin_pages("accounts", "auditentry"),
    **admin_pages("alerts", "outboxemail"),
    **admin_pages("alerts", "webhook"),
    **admin_pages("alerts", "webhookmessage"),
    **admin_pages("approvals", "snapshot"),
    **admin_pages("approvals", "ruleversion"),
    **admin_pages("entities", "runresolution"),
    **admin_pages("entities", "groupreview"),
    **admin_pages("entities", "defaultreview"),
    **admin_pages("robots", "robot"),
    **admin_pages("runs", "run"),
    **admin_pages("qc", "thresholds"),
}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PRIVATE = ("Acme", "Confidential", "developer@example.com", "customer@example.com", "price_avg")


@pytest.fixture
def arguments(trained_robot, history, actors, upload, work):
    """The values for URL arguments: each names something of Acme's."""
    admin, organization, run = actors["admin"], trained_robot.organization, history[-1]
    update_robot(actor=admin, robot=trained_robot, name="Confidential robot")
    key, _ = create_key(actor=admin, organization=organization, name="Confidential", role="viewer")
    with scopes_disabled():
        file = run.files.get()
        snooze = trained_robot.snoozes.create(
            organization=organization, message="Confidential", metrics=["rows"], until="2999-01-01"
        )
    rules = [{"rule": "required", "field": "Confidential"}]
    set_rules(actor=admin, robot=trained_robot, rules=rules)
    snapshot = access.snapshot_of(upload(products()))
    tests = list(access.tests_of(snapshot))
    explanations = {test.pk: "Confidential" for test in tests}
    override(actor=admin, snapshot=snapshot, explanations=explanations)
    approve(actor=admin, snapshot=snapshot, temporarily=True)
    request_resolution(actor=admin, run=run)
    work()
    about = {"field": "Confidential", "value": "N/A", "kind": "common"}
    default_review = review_default(actor=admin, robot=trained_robot, **about)
    with scopes_disabled():
        group_review = trained_robot.group_reviews.create(
            organization=organization, key="k", same=True, pairs=[], summary="Confidential"
        )
    request_fire_drill(actor=admin, robot=trained_robot)
    invitation, _ = create_invitation(
        actor=admin, organization=organization, email="invited@example.com", role="viewer"
    )
    hook = {"name": "Confidential", "url": "https://example.com/", "events": ["robot.late"]}
    webhook = create_webhook(actor=admin, organization=organization, **hook)
    return {
        "webhook_id": webhook.pk,
        "org": organization.slug,
        "slug": trained_robot.slug,
        "run_id": run.pk,
        "file_id": file.pk,
        "snooze_id": snooze.pk,
        "snapshot_id": snapshot.pk,
        "test_id": tests[0].pk,
        "group_review_id": group_review.pk,
        "default_review_id": default_review.pk,
        "position": 0,
        "version": 1,
        "key_id": key.pk,
        "member_id": actors["developer"].member.pk,
        "invitation_id": invitation.pk,
        "token": "wrong",
        "object_id": trained_robot.pk,
        "content_type_id": 1,
        "app_label": "robots",
        "url": "anything/",
        "uidb36": "1",
        "key": "wrong",
    }


def walk(patterns=None, namespace="", pattern="", regex=""):
    """(name, regular expression) of every route."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        here = pattern + str(entry.pattern), regex + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from walk(entry.url_patterns, inner, *here)
        else:
            yield namespace + entry.name if entry.name else here[0], here[1]


def visitor(member, key_maker=None):
    """Someone who is logged in and holds a key, so that either could let them in."""
    client = Client()
    if member:
        client.force_login(member.user)
        actor, role = Actor.for_member(key_maker or member), member.role
        _, key = create_key(actor=actor, organization=member.organization, name="k", role=role)
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {key}"
    return client


def everything_of(organization):
    with scopes_disabled():
        models = [model for model in apps.get_models() if issubclass(model, TenantModel)]
        rows = [list(model.objects.filter(organization=organization).values()) for model in models]
    return rows, Organization.objects.values().get(pk=organization.pk)


def attempt(client, method, url, organization, form=""):
    """The response, and whether the organization's rows changed. It is all undone afterwards."""
    cookies = {name: cookie.value for name, cookie in client.cookies.items()}
    statements = set()

    def note(execute, sql, *rest):
        statements.add(sql.split()[0])
        return execute(sql, *rest)

    with transaction.atomic():
        with connection.execute_wrapper(note):
            response = client.generic(method, url, form, "application/x-www-form-urlencoded")
        # Reading every row is slow, and needless after a request that wrote none.
        after = statements - {"SELECT", "SAVEPOINT", "RELEASE"} and everything_of(organization)
        transaction.set_rollback(True)
    changed = bool(after) and after != everything_of(organization)
    client.cookies.load(cookies)  # one of the routes logs out
    return response, changed


def is_kept_out(response, *, open_to, logged_in):
    status, target = response.status_code, response.get("Location", "")
    if open_to is Open.ANYONE or (logged_in and open_to in (Open.USERS, Open.ANY_KEY)):
        return status < 500
    if open_to is Open.STAFF:
        sent_away = target.startswith(("/admin/login/", "/accounts/login/")) or target == "/admin/"
        return status == 403 or sent_away
    if logged_in:
        return status in (404, 405)
    if open_to in (Open.ANY_KEY, Open.ITS_KEYS):
        return status == 401
    return status == 405 or target.startswith("/accounts/login/")


def urls(regex, arguments, own_slug=None):
    """Acme's URL and, if it names more than Acme, the same under the visitor's organization."""
    template, names = normalize(regex)[0]
    yield "/" + template % arguments
    if own_slug and "org" in names and len(names) > 1:
        yield "/" + template % {**arguments, "org": own_slug}


def test_the_table_knows_every_route_and_no_other():
    assert {name for name, _ in walk()} == set(ROUTES)


@pytest.mark.parametrize("logged_in", [True, False], ids=["outsider", "anonymous"])
def test_no_route_shows_or_changes_another_organization(
    logged_in, arguments, organization, outsider
):
    client = visitor(outsider if logged_in else None)
    faults = []
    for name, regex in walk():
        for url in urls(regex, arguments, outsider.organization.slug):
            for method in METHODS if ROUTES[name] is not Open.STAFF else METHODS[:2]:
                response, changed = attempt(client, method, url, organization)
                text = response.getvalue().decode()
                leaks = [word for word in PRIVATE if word in text]
                kept_out = is_kept_out(response, open_to=ROUTES[name], logged_in=logged_in)
                if leaks or changed or not kept_out:
                    faults.append((name, method, url, response.status_code, leaks, changed))
    assert faults == []


def test_the_same_urls_are_real_for_a_member(arguments, organization, members):
    """Or the outsider's 404s would prove nothing."""
    client, admin = visitor(members["admin"]), Actor.for_member(members["admin"])
    source = create_robot(actor=admin, organization=organization, slug="source")
    set_rules(actor=admin, robot=source, rules=[{"rule": "required", "field": "url"}])
    forms = {"portal:rules_copy": f"source={source.pk}", "portal:undo_review": "undo=k"}
    for name, regex in walk():
        if ROUTES[name] in (Open.MEMBERS, Open.ITS_KEYS):
            url = next(urls(regex, arguments))
            assert resolve(url).view_name == name
            form = forms.get(name, "")
            statuses = (attempt(client, m, url, organization, form)[0].status_code for m in METHODS)
            status = next(status for status in statuses if status != 405)
            assert status in (200, 202, 204, 302, 400, 409, 415), name


@pytest.mark.parametrize("state", ["with_developer", "with_customer", "rejected"])
def test_no_route_gives_a_customer_or_viewer_an_undelivered_snapshot_whole(
    state, arguments, actors, members, robot, upload
):
    admin = actors["admin"]
    run = upload([{"url": f"undelivered-{number:03}"} for number in range(300)])
    snapshot = access.snapshot_of(run)
    tests = list(access.tests_of(snapshot))
    if state != "with_developer":
        override(actor=admin, snapshot=snapshot, explanations={test.pk: "Why" for test in tests})
    if state == "rejected":
        reject(actor=admin, snapshot=snapshot, reason="No")
    with scopes_disabled():
        ids = {"run_id": run.pk, "file_id": run.files.get().pk}
    arguments |= ids | {"snapshot_id": snapshot.pk, "test_id": tests[0].pk}

    def records_seen(role):
        client, seen = visitor(members[role], members["admin"]), set()
        for name, regex in walk():
            if ROUTES[name] in (Open.MEMBERS, Open.ITS_KEYS):
                for query in ("", "?page=2", "?page=2&page_size=99&format=jsonl"):
                    response = client.get(next(urls(regex, arguments)) + query)
                    seen.update(re.findall(rb"undelivered-\d+", response.getvalue()))
        return len(seen)

    assert records_seen("developer") == 300
    # The first 100 of each list, and the few examples in the run's findings.
    assert 100 <= records_seen("customer") < 150
    assert 100 <= records_seen("viewer") < 150
