"""Invitations: a token that is stored as a hash, expires, and works once for one address."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.accounts import audit
from apps.accounts.access import one_or_404
from apps.accounts.actors import Actor
from apps.accounts.errors import Forbidden, Invalid, WrongState
from apps.accounts.keys import digest
from apps.accounts.models import Invitation, InvitationState, Member, Organization, User
from apps.accounts.roles import Permission
from apps.accounts.services import add_member, lock_organization
from apps.accounts.validation import storable, validate

LIFETIME = timedelta(days=7)


def create_invitation(
    *, actor: Actor, organization: Organization, email: str, role: str
) -> tuple[Invitation, str]:
    """The invitation and its token, which only the invited address may be told.

    It takes the place of any earlier invitation to that address.
    """
    with actor.changing(organization, Permission.MANAGE_MEMBERS):
        lock_organization(organization)
        token, now = secrets.token_urlsafe(32), timezone.now()
        invitation = Invitation(
            organization=organization,
            email=User.objects.normalize_email(storable(email)),
            role=role,
            sha256=digest(token),
            invited_by=actor.member,
            expires_at=now + LIFETIME,
        )
        validate(invitation, ["email", "role"])
        if Member.objects.filter(user__email=invitation.email).exists():
            raise Invalid(f"{invitation.email} is already a member.", "email")
        _open().filter(email=invitation.email).update(revoked_at=now)
        invitation.save()
        audit.record(actor, "invitation.created", invitation, role=role)
    return invitation, token


def revoke_invitation(*, actor: Actor, invitation: Invitation) -> None:
    with actor.changing(invitation.organization, Permission.MANAGE_MEMBERS):
        if _open().filter(pk=invitation.pk).update(revoked_at=timezone.now()):
            audit.record(actor, "invitation.revoked", invitation)
        invitation.refresh_from_db()
        if invitation.accepted_at:
            raise WrongState("This invitation has been accepted. Remove the member instead.")


def invitation_with(token: str) -> Invitation:
    with scopes_disabled():
        return one_or_404(Invitation.objects.select_related("organization"), sha256=digest(token))


def accept_invitation(*, invitation: Invitation, user: User | None, password: str = "") -> Member:
    """Join as `user`, who is logged in, or else as a new login with this password."""
    actor = Actor(invitation.email, frozenset({Permission.MANAGE_MEMBERS}))
    organization, email = invitation.organization, invitation.email
    with actor.changing(organization, Permission.MANAGE_MEMBERS):
        lock_organization(organization)
        current = Invitation.objects.select_for_update().filter(pk=invitation.pk).first()
        if current is None or current.state != InvitationState.PENDING:
            raise WrongState("This invitation no longer works. Ask for a new one.")
        if user and user.email != email:
            raise Forbidden("This invitation is for another address.")
        if user is None and User.objects.filter(email=email).exists():
            raise WrongState("This address already has a login. Sign in to accept.")
        if user is None and not password:
            raise Invalid("Choose a password.", "password")
        current.accepted_at = timezone.now()
        current.save(update_fields=["accepted_at"])
        audit.record(actor, "invitation.accepted", current)
        return Member.objects.filter(user__email=email).first() or add_member(
            actor=actor,
            organization=organization,
            email=email,
            role=current.role,
            password=password or None,
        )


def _open() -> QuerySet[Invitation]:
    return Invitation.objects.filter(accepted_at=None, revoked_at=None)
