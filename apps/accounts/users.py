"""Changes to a login. It may belong to many organizations, so only staff make them."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.db import transaction
from django_scopes import scope

from apps.accounts import audit
from apps.accounts.access import memberships_of
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.accounts.models import User
from apps.accounts.services import revoke_invitations_of
from apps.accounts.validation import one_line, validate

SETTINGS = ("email", "name", "is_active", "is_staff")


def save_user(*, actor: Actor, user: User, password: str = "", **settings: Any) -> User:
    """Create or change a login, and tell the audit trail of each organization that it is in."""
    actor.require_staff()
    with transaction.atomic():
        current = User.objects.select_for_update().filter(pk=user.pk).first() or User()
        before = {name: getattr(current, name) for name in SETTINGS}
        for name in settings.keys() & SETTINGS:
            setattr(current, name, settings[name])
        current.email = User.objects.normalize_email(current.email)
        current.name = one_line(current.name)
        current.is_superuser &= current.is_staff
        validate(current, SETTINGS)
        if User.objects.filter(email=current.email).exclude(pk=current.pk).exists():
            raise Invalid(f"There is already a user with the address {current.email}.", "email")
        if password or current.pk is None:
            current.set_password(password or None)
        current.save()
        # allauth would still let a former address log in, and reset the password.
        EmailAddress.objects.filter(user=current).exclude(email=current.email).delete()

        changes: dict[str, Any] = {
            name: {"before": value, "after": getattr(current, name)}
            for name, value in before.items()
            if value != getattr(current, name)
        }
        if password:
            changes["password"] = "set"
        for member in memberships_of(current) if changes else ():
            with scope(organization=member.organization):
                audit.record(actor, "member.login_changed", member, **changes)
                if not current.is_active:
                    revoke_invitations_of(member)
    return current


def reset_two_factor(*, actor: Actor, user: User) -> None:
    actor.require_staff()
    with transaction.atomic():
        deleted, _ = Authenticator.objects.filter(user=user).delete()
        for member in memberships_of(user) if deleted else ():
            with scope(organization=member.organization):
                audit.record(actor, "member.two_factor_reset", member)
