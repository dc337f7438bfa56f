"""What every page of an organization starts with: login, membership, role and scope."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django_htmx.middleware import HtmxDetails
from django_scopes import scope

from apps.accounts.access import access_membership
from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid, WrongState
from apps.accounts.models import Member, Organization, User
from apps.accounts.roles import Permission
from apps.accounts.validation import one_line

View = Callable[..., HttpResponseBase]

SHOW = ("GET", "HEAD")
FORM = (*SHOW, "POST")
ACTION = ("POST",)


class MemberRequest(HttpRequest):
    member: Member
    organization: Organization
    actor: Actor
    may: dict[str, bool]  # for templates: {% if request.may.manage_runs %}
    htmx: HtmxDetails


def member_page(
    permission: Permission = Permission.READ, methods: tuple[str, ...] = SHOW
) -> Callable[[View], View]:
    """The services check roles too. This spares a member a form that they cannot send."""

    def decorate(view: View) -> View:
        guarded = require_http_methods(methods)(view)

        @wraps(view)
        def enter(request: MemberRequest, org: str, **kwargs: Any) -> HttpResponseBase:
            request.member = access_membership(cast(User, request.user), org)
            request.organization = request.member.organization
            request.actor = Actor.for_member(request.member)
            request.may = {each.name.lower(): request.actor.may(each) for each in Permission}
            try:
                request.actor.require(permission, request.organization)
                with scope(organization=request.organization):
                    return guarded(request, **kwargs)
            except Forbidden as error:
                raise PermissionDenied(error.message) from error

        return never_cache(login_required(enter))

    return decorate


@contextmanager
def refusal_as_message(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except (Invalid, WrongState) as error:
        messages.error(request, error.message)


@contextmanager
def refusal_in_form(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except (Invalid, WrongState) as error:
        field = getattr(error, "field", None)
        form.add_error(field if field in form.fields else None, error.message)


def posted(request: HttpRequest) -> Any:
    """A form's data. Unlike `request.POST or None`, an empty POST still binds the form."""
    return request.POST if request.method == "POST" else None


def search_term(request: HttpRequest) -> str:
    return one_line(request.GET.get("q", ""))[:200].lower()


def seen(request: HttpRequest, name: str) -> int:
    """The revision or version that the posting page showed. A missing one matches none."""
    text = request.POST.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else -1
