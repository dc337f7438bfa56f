import pytest
from django.utils import timezone
from django_scopes import scopes_disabled

from apps.alerts.models import OutboxEmail
from apps.alerts.outbox import queue_email


@pytest.mark.parametrize(
    ("recipient", "waiting", "answer", "copies"),
    [
        ("viewer@example.com", False, "Queued: 1", 1),
        ("viewer@example.com", True, "still waiting", 0),
        ("removed@example.com", False, "is not a member", 0),
    ],
)
def test_staff_resend_a_given_up_email_to_members_only(
    desk, organization, members, audited, recipient, waiting, answer, copies
):
    letter = dict.fromkeys(["subject", "text", "html", "key"], "Broken")
    queue_email(organization=organization, recipients=[recipient], **letter)
    with scopes_disabled():
        emails = OutboxEmail.objects.all()
        emails.update(due_at=timezone.now() if waiting else None)
        first = emails.get().pk
    action = {"action": "resend", "_selected_action": first}
    assert answer in desk.post("/admin/alerts/outboxemail/", action, follow=True).text
    assert [email.state for email in emails.exclude(pk=first)] == ["waiting"] * copies
    assert audited() == ["email.resent"] * copies


def test_an_email_with_a_secret_link_is_neither_shown_nor_resent(desk, organization, members):
    letter = {"subject": "Join", "text": "the-link", "html": "", "key": "k", "secret": True}
    queue_email(organization=organization, recipients=["viewer@example.com"], **letter)
    with scopes_disabled():
        pk = OutboxEmail.objects.get().pk
    assert "the-link" not in desk.get(f"/admin/alerts/outboxemail/{pk}/change/").text
    action = {"action": "resend", "_selected_action": pk}
    assert "is not kept" in desk.post("/admin/alerts/outboxemail/", action, follow=True).text
