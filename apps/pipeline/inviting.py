"""An invitation together with its email."""

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from apps.accounts.actors import Actor
from apps.accounts.invitations import create_invitation
from apps.accounts.models import Invitation, Organization
from apps.alerts.letters import render_letter
from apps.alerts.outbox import queue_email
from apps.alerts.transport import INVITATION_KEY


def invite(*, actor: Actor, organization: Organization, email: str, role: str) -> Invitation:
    with transaction.atomic():
        invitation, token = create_invitation(
            actor=actor, organization=organization, email=email, role=role
        )
        context = {
            "organization": organization,
            "invitation": invitation,
            "inviter": actor.member or actor.label,
            "url": settings.SCRAPEQC_URL + reverse("portal:invitation", args=[token]),
        }
        subject = f"You are invited to {organization.name}"
        queue_email(
            secret=True,
            organization=organization,
            recipients=[invitation.email],
            key=INVITATION_KEY + invitation.sha256,
            **render_letter("invitation", can_be_muted=False, subject=subject, context=context),
        )
    return invitation
