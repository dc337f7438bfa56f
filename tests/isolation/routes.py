"""Who may use each method of each route. A method that is not listed must be a 405.

A new route needs one line in ROUTES. A new kind of URL argument needs one in the `acme` fixture.
"""

from enum import Enum, auto
from typing import NamedTuple

ADMINS = {"admin"}
DEVELOPERS = {"developer", "admin"}
CUSTOMERS = {"customer", "admin"}
RECEIVERS = DEVELOPERS | CUSTOMERS
MEMBERS = RECEIVERS | {"viewer"}
USERS = MEMBERS | {"outsider", "staff"}
ANYONE = USERS | {"anonymous"}
STAFF = {"staff"}
NOBODY = set()


class Door(Enum):
    """How a visitor proves who they are, and so how they are refused."""

    SESSION = auto()
    KEY = auto()
    ADMIN = auto()
    OTHER = auto()  # a library's or a probe's: it must only show and change nothing of a tenant's


class Route(NamedTuple):
    door: Door
    methods: dict[str, set[str]]
    # What to send, with {arguments} filled in. A route that has a body must succeed with it.
    body: dict | None = None


def page(body=None, **methods):
    return Route(Door.SESSION, methods, body)


def form(visitors):
    return page(GET=visitors, POST=visitors)


def call(body=None, **methods):
    return Route(Door.KEY, methods, body)


def admin_page(GET=STAFF, POST=STAFF):
    return Route(Door.ADMIN, {"GET": GET, "POST": POST})


def admin_pages(app, model, may=""):
    """`may` lists what staff may do besides looking."""
    add, change, delete = (STAFF if act in may else NOBODY for act in ("add", "change", "delete"))
    return {
        f"admin:{app}_{model}_changelist": admin_page(),
        f"admin:{app}_{model}_add": admin_page(add, add),
        f"admin:{app}_{model}_change": admin_page(POST=change),
        f"admin:{app}_{model}_delete": admin_page(delete, delete),
        f"admin:{app}_{model}_history": admin_page(),
        f"admin/{app}/{model}/<path:object_id>/": admin_page(),
    }


PUBLIC = Route(Door.OTHER, {"GET": ANYONE, "POST": ANYONE})
OWN_LOGIN = Route(Door.OTHER, {"GET": USERS, "POST": USERS})
# Django's own, which may well be a 403, 404 or 405 for staff too.
ADMIN_SITE = Route(Door.OTHER, {"GET": STAFF, "POST": STAFF})

# By name or, for a route that has none, by pattern.
ROUTES = {
    "healthz": PUBLIC,
    "readyz": PUBLIC,
    "metrics": PUBLIC,
    # Pages
    "portal:invitation": PUBLIC,
    "portal:home": page(GET=USERS),
    "portal:all_robots": form(USERS),
    "portal:all_datasets": page(GET=USERS),
    "portal:account": form(USERS),
    "portal:email_choices": page({"organization": "{org}"}, GET=USERS, POST=MEMBERS),
    "portal:waiting": page(GET=USERS),
    "portal:notifications": form(USERS),
    "portal:dashboard": page(GET=MEMBERS),
    "portal:datasets": page(GET=MEMBERS),
    "portal:monitor": page(POST=DEVELOPERS),
    "portal:members": page(GET=MEMBERS, POST=ADMINS),
    "portal:member_role": page({"role": "admin"}, POST=ADMINS),
    "portal:member_remove": form(ADMINS),
    "portal:email_resume": page(POST=ADMINS),
    "portal:invitation_revoke": page(POST=ADMINS),
    "portal:organization": form(ADMINS),
    "portal:organization_new": form(ADMINS),
    "portal:organization_data": form(ADMINS),
    "portal:organization_export": page(POST=ADMINS),
    "portal:organization_delete": page({"confirm": "{org}"}, GET=ADMINS, POST=ADMINS),
    "portal:audit_trail": page(GET=ADMINS),
    "portal:keys": form(ADMINS),
    "portal:key_revoke": form(ADMINS),
    "portal:robot_new": form(DEVELOPERS),
    "portal:robot": page(GET=MEMBERS),
    "portal:robot_fields": page(GET=MEMBERS),
    "portal:robot_edit": form(DEVELOPERS),
    "portal:upload": form(DEVELOPERS),
    "portal:backfill": form(DEVELOPERS),
    "portal:backfill_dates": page(POST=DEVELOPERS),
    "portal:train": page(POST=DEVELOPERS),
    "portal:thresholds": page(GET=MEMBERS, POST=DEVELOPERS),
    "portal:turn_off": form(DEVELOPERS),
    "portal:fire_drill": page(GET=MEMBERS, POST=DEVELOPERS),
    "portal:snooze_end": page(POST=DEVELOPERS),
    "portal:snooze": page(POST=DEVELOPERS),
    "portal:accept": page(POST=DEVELOPERS),
    "portal:run": page(GET=MEMBERS),
    "portal:run_fields": page(GET=MEMBERS),
    "portal:run_records": page(GET=MEMBERS),
    "portal:run_compare": page(GET=MEMBERS),
    "portal:mark": page({"status": "QC_FAIL"}, POST=DEVELOPERS),
    "portal:check_again": page(POST=DEVELOPERS),
    "portal:download": page(GET=DEVELOPERS),
    "portal:rules": page(GET=MEMBERS),
    "portal:rule_new": form(DEVELOPERS),
    "portal:rule_edit": form(DEVELOPERS),
    "portal:rule_remove": page(POST=DEVELOPERS),
    "portal:rules_export": page(GET=MEMBERS),
    "portal:rules_import": form(DEVELOPERS),
    "portal:rules_copy": page({"source": "{source_id}"}, POST=DEVELOPERS),
    "portal:rules_suggest": form(DEVELOPERS),
    "portal:delivery_settings": form(DEVELOPERS),
    "portal:robot_snapshots": page(GET=MEMBERS),
    "portal:robot_deliveries": page(GET=MEMBERS),
    "portal:latest_delivery": page(GET=MEMBERS),
    "portal:latest_download": page(GET=RECEIVERS),
    "portal:snapshots": page(GET=MEMBERS),
    "portal:deliveries": page(GET=MEMBERS),
    "portal:snapshot": page(GET=MEMBERS),
    "portal:override": page(POST=DEVELOPERS),
    "portal:approve": form(CUSTOMERS),
    "portal:approve_temporarily": form(CUSTOMERS),
    "portal:reject": form(CUSTOMERS),
    "portal:deliver": page(POST=CUSTOMERS),
    "portal:send_back": page(POST=CUSTOMERS),
    "portal:withdraw": form(DEVELOPERS),
    "portal:decide": page(POST=CUSTOMERS),
    "portal:failing": page(GET=MEMBERS),
    "portal:failing_download": page(GET=MEMBERS),
    "portal:samples": page(GET=MEMBERS),
    "portal:changes": page(GET=MEMBERS),
    "portal:snapshot_download": page(GET=RECEIVERS),
    "portal:receipt": page(GET=MEMBERS),
    "portal:entities": page(GET=MEMBERS),
    "portal:entities_possible": page(GET=MEMBERS),
    "portal:entities_defaults": page(GET=MEMBERS),
    "portal:entities_splits": page(GET=MEMBERS),
    "portal:entities_download": page(GET=RECEIVERS),
    "portal:resolve": page(POST=DEVELOPERS),
    "portal:review_group": page(POST=DEVELOPERS),
    "portal:review_default": page(POST=DEVELOPERS),
    "portal:entity_settings": form(DEVELOPERS),
    "portal:undo_review": page({"undo": "k"}, POST=DEVELOPERS),
    "portal:webhooks": form(ADMINS),
    "portal:webhook": form(ADMINS),
    "portal:webhook_test": page(POST=ADMINS),
    "portal:webhook_send_again": page(POST=ADMINS),
    "portal:webhook_delete": page(POST=ADMINS),
    # REST
    "no_such_call": PUBLIC,
    "api:schema": PUBLIC,
    "api:docs": PUBLIC,
    "api:organization": call(GET=MEMBERS, PATCH=ADMINS, DELETE=ADMINS),
    "api:limits": call(GET=ADMINS),
    "api:retention": call({"keep_runs_days": 30}, GET=ADMINS, PATCH=ADMINS),
    "api:export": call(GET=ADMINS),
    "api:organizations": call({"name": "New"}, POST=ADMINS),
    "api:audit": call(GET=ADMINS),
    "api:invitations": call({"email": "a@example.com", "role": "admin"}, GET=ADMINS, POST=ADMINS),
    "api:invitation": call({}, DELETE=ADMINS),
    "api:members": call(GET=MEMBERS),
    "api:member": call({"role": "admin"}, GET=MEMBERS, PATCH=ADMINS, DELETE=ADMINS),
    "api:keys": call({"name": "ci", "role": "viewer"}, GET=ADMINS, POST=ADMINS),
    "api:key": call({}, DELETE=ADMINS),
    "api:robots": call({"slug": "news"}, GET=MEMBERS, POST=DEVELOPERS),
    "api:robot": call({"name": "Store"}, GET=MEMBERS, PATCH=DEVELOPERS),
    "api:runs": call({}, GET=MEMBERS, POST=DEVELOPERS),
    "api:train": call({}, POST=DEVELOPERS),
    "api:thresholds": call({"metrics": {}}, GET=MEMBERS, PATCH=DEVELOPERS, DELETE=DEVELOPERS),
    "api:backtest": call({}, POST=DEVELOPERS),
    "api:fire_drill": call(GET=MEMBERS, POST=DEVELOPERS),
    "api:snoozes": call(GET=MEMBERS),
    "api:snooze": call({}, DELETE=DEVELOPERS),
    "api:snooze_finding": call(POST=DEVELOPERS),
    "api:accept": call({}, POST=DEVELOPERS),
    "api:run": call(GET=MEMBERS),
    "api:mark": call({"status": "QC_FAIL"}, POST=DEVELOPERS),
    "api:check_again": call({}, POST=DEVELOPERS),
    "api:emits": call(POST=DEVELOPERS),
    "api:heartbeat": call(POST=DEVELOPERS),
    "api:finish": call(POST=DEVELOPERS),
    "api:fail": call(POST=DEVELOPERS),
    "api:run_file": call(GET=DEVELOPERS),
    "api:rules": call(GET=MEMBERS, PUT=DEVELOPERS),
    "api:rule_history": call(GET=MEMBERS),
    "api:rule_preview": call(POST=DEVELOPERS),
    "api:rule_suggestions": call(GET=DEVELOPERS),
    "api:rules_copy": call({"source": "source"}, POST=DEVELOPERS),
    "api:its_snapshots": call(GET=MEMBERS),
    "api:latest": call(GET=MEMBERS),
    "api:latest_file": call(GET=RECEIVERS),
    "api:snapshots": call(GET=MEMBERS),
    "api:waiting": call(GET=MEMBERS),
    "api:snapshot": call(GET=MEMBERS),
    "api:timeline": call(GET=MEMBERS),
    "api:override": call(POST=DEVELOPERS),
    "api:approve": call(GET=MEMBERS, POST=CUSTOMERS),
    "api:reject": call(POST=CUSTOMERS),
    "api:deliver": call(POST=CUSTOMERS),
    "api:send_back": call(POST=CUSTOMERS),
    "api:withdraw": call({"reason": "Wrong"}, POST=DEVELOPERS),
    "api:decide": call(POST=CUSTOMERS),
    "api:samples": call(GET=MEMBERS),
    "api:changes": call(GET=MEMBERS),
    "api:download": call(GET=RECEIVERS),
    "api:receipt": call(GET=MEMBERS),
    "api:failing": call(GET=MEMBERS),
    "api:failing_file": call(GET=MEMBERS),
    "api:entities": call(GET=MEMBERS, POST=DEVELOPERS),
    "api:entities_sure": call(GET=MEMBERS),
    "api:entities_possible": call(GET=MEMBERS),
    "api:entities_defaults": call(GET=MEMBERS),
    "api:entities_splits": call(GET=MEMBERS),
    "api:entities_download": call(GET=RECEIVERS),
    "api:review_group": call(POST=DEVELOPERS),
    "api:group_reviews": call(GET=DEVELOPERS),
    "api:group_review": call({}, DELETE=DEVELOPERS),
    "api:default_reviews": call(GET=MEMBERS, POST=DEVELOPERS),
    "api:default_review": call({}, DELETE=DEVELOPERS),
    "api:webhooks": call(GET=ADMINS, POST=ADMINS),
    "api:webhook": call({"name": "Renamed"}, GET=ADMINS, PATCH=ADMINS, DELETE=ADMINS),
    "api:webhook_messages": call(GET=ADMINS),
    "api:webhook_test": call(POST=ADMINS),
    "api:webhook_send_again": call({}, POST=ADMINS),
    "api:email_choices": call({"topics": []}, GET=MEMBERS, PUT=MEMBERS),
    "api:bounces": call(GET=ADMINS),
    "api:bounce": call({}, DELETE=ADMINS),
    "api:notifications": call(GET=MEMBERS),
    "api:notifications_read": call({}, POST=MEMBERS),
    # Logging in
    "account_login": PUBLIC,
    "account_logout": PUBLIC,
    "account_inactive": PUBLIC,
    "account_signup": PUBLIC,
    "account_confirm_email": PUBLIC,
    "account_confirm_login_code": PUBLIC,
    "account_email_verification_sent": PUBLIC,
    "account_reset_password": PUBLIC,
    "account_reset_password_done": PUBLIC,
    "account_reset_password_from_key": PUBLIC,
    "account_reset_password_from_key_done": PUBLIC,
    "account_email": OWN_LOGIN,
    "account_change_password": OWN_LOGIN,
    "account_set_password": OWN_LOGIN,
    "account_reauthenticate": OWN_LOGIN,
    "account_request_reauthentication_code": OWN_LOGIN,
    "account_confirm_reauthentication_code": OWN_LOGIN,
    "mfa_authenticate": PUBLIC,
    "mfa_index": OWN_LOGIN,
    "mfa_reauthenticate": OWN_LOGIN,
    "mfa_activate_totp": OWN_LOGIN,
    "mfa_deactivate_totp": OWN_LOGIN,
    "mfa_view_recovery_codes": OWN_LOGIN,
    "mfa_generate_recovery_codes": OWN_LOGIN,
    "mfa_download_recovery_codes": OWN_LOGIN,
    # Django admin
    "admin:index": admin_page(),
    "admin:app_list": admin_page(),
    "admin:runs_run_download": admin_page(),
    "admin:login": ADMIN_SITE,
    "admin:logout": ADMIN_SITE,
    "admin:password_change": ADMIN_SITE,
    "admin:password_change_done": ADMIN_SITE,
    "admin:autocomplete": ADMIN_SITE,
    "admin:jsi18n": ADMIN_SITE,
    "admin:view_on_site": ADMIN_SITE,
    "admin/(?P<url>.*)$": ADMIN_SITE,
    **admin_pages("accounts", "user", may="add, change"),
    **admin_pages("accounts", "organization", may="add, change, delete"),
    **admin_pages("accounts", "deletion"),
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
    **admin_pages("robots", "robot", may="add, change, delete"),
    **admin_pages("runs", "run"),
    **admin_pages("qc", "thresholds", may="change, delete"),
}
