"""Hands one outbox row to the mail backend, and tells a final refusal from a passing one."""

import smtplib
from email.utils import parseaddr

from anymail.exceptions import AnymailAPIError, AnymailInvalidAddress, AnymailRecipientsRefused
from django.conf import settings
from django.core.mail import EmailMultiAlternatives

from apps.accounts.access import invitations_of, members_of
from apps.accounts.models import InvitationState
from apps.alerts.bounces import bounces_of
from apps.alerts.models import OutboxEmail
from apps.alerts.retrying import NotSent

# A refused login is about our settings, not the message: the mail waits until they are put right.
PASSING_HTTP_STATUSES = {401, 408, 429}
SMTP_LOGIN_REQUIRED = 530
# An invitation's email has this, and then the invitation's hash, as its key.
INVITATION_KEY = "invitation:"


def send(email: OutboxEmail) -> None:
    if email.secret and not email.text:
        raise NotSent("Its link was erased. Invite this person again.", final=True)
    if email.key.startswith(INVITATION_KEY) and not _is_still_invited(email):
        raise NotSent("The invitation no longer works.", final=True)
    recipient = members_of(email.organization).filter(user__email=email.recipient)
    if email.for_member and not recipient.filter(user__is_active=True).exists():
        raise NotSent("This person is no longer a member.", final=True)
    if bounces_of(email.organization).filter(member__user__email=email.recipient).exists():
        raise NotSent("Mail to this address is paused, because it bounced.", final=True)
    try:
        _hand_over(email)
    except Exception as error:
        headers = getattr(getattr(error, "response", None), "headers", {})
        raise NotSent(
            f"{type(error).__name__}: {error}",
            final=_is_final(error),
            retry_after=headers.get("Retry-After", ""),
        ) from error


def _is_still_invited(email: OutboxEmail) -> bool:
    found = invitations_of(email.organization).filter(sha256=email.key.removeprefix(INVITATION_KEY))
    return any(invitation.state == InvitationState.PENDING for invitation in found)


def _hand_over(email: OutboxEmail) -> None:
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    message = EmailMultiAlternatives(
        subject=email.subject,
        body=email.text,
        to=[email.recipient],
        headers={"Auto-Submitted": "auto-generated"},
    )
    if not settings.EMAIL_BACKEND.startswith("anymail."):  # providers set their own
        # The same on every attempt, so that a mailbox shows a repeated message once.
        stamp = f"{email.created_at:%Y%m%d%H%M%S%f}"
        message.extra_headers["Message-ID"] = f"<{stamp}.{email.pk}@{domain}>"
    if email.html:
        message.attach_alternative(email.html, "text/html")
    message.send()
    # Anymail raises nothing for a refusal in whose wording it finds no address.
    answer = getattr(getattr(message, "anymail_status", None), "esp_response", None)
    if answer is not None and getattr(answer, "status_code", 200) >= 400:
        raise AnymailAPIError(status_code=answer.status_code, response=answer)


def _is_final(error: Exception) -> bool:
    """Whether the message itself was refused. Whatever else went wrong is worth another try."""
    match error:
        case smtplib.SMTPRecipientsRefused():
            return all(_is_final_reply(code) for code, _ in error.recipients.values())
        case smtplib.SMTPDataError() | smtplib.SMTPSenderRefused():
            return _is_final_reply(error.smtp_code)
        case AnymailRecipientsRefused() | AnymailInvalidAddress():
            return True
        case AnymailAPIError(status_code=int(status)):
            return status < 500 and status not in PASSING_HTTP_STATUSES
    return False


def _is_final_reply(code: int) -> bool:
    return code >= 500 and code != SMTP_LOGIN_REQUIRED
