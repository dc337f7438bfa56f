from uuid import uuid4

from apps.accounts import audit
from apps.accounts.access import members_of
from apps.accounts.actors import Actor
from apps.accounts.errors import WrongState
from apps.accounts.roles import Permission
from apps.alerts.models import OutboxEmail
from apps.alerts.outbox import queue_email


def resend_email(*, actor: Actor, email: OutboxEmail) -> None:
    """Queue a copy, so that the outbox still shows what became of the first."""
    organization, key = email.organization, f"resent:{uuid4().hex}"
    with actor.changing(organization, Permission.MANAGE_SETTINGS):
        if email.secret:
            raise WrongState("An invitation is not kept. Invite this person again.")
        if email.due_at:
            raise WrongState("It is still waiting to be sent.")
        members = members_of(organization).filter(user__is_active=True)
        if not members.filter(user__email=email.recipient).exists():
            raise WrongState(f"{email.recipient} is not a member of {organization.name}.")
        queue_email(
            organization=organization,
            recipients=[email.recipient],
            subject=email.subject,
            text=email.text,
            html=email.html,
            for_member=True,
            key=key,
            topic=email.topic,
        )
        if not OutboxEmail.objects.filter(organization=organization, key=key).exists():
            raise WrongState(f"{email.recipient} has chosen not to get such emails.")
        audit.record(actor, "email.resent", email)
