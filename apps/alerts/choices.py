"""Which emails a member gets. A topic is on until they switch it off."""

from collections.abc import Collection

from django_scopes import scope

from apps.accounts import audit
from apps.accounts.actors import Actor
from apps.accounts.errors import Invalid
from apps.accounts.models import Member
from apps.accounts.roles import Permission
from apps.alerts.models import MutedTopic
from apps.alerts.subjects import Topic


def topics_of(member: Member) -> list[str]:
    with scope(organization=member.organization):
        muted = set(MutedTopic.objects.filter(member=member).values_list("topic", flat=True))
    return [topic for topic in Topic.values if topic not in muted]


def choose_topics(*, actor: Actor, topics: Collection[str]) -> None:
    """Set the actor's own choice."""
    member = actor.member
    assert member
    if set(topics) - set(Topic.values):
        raise Invalid(f"Choose among these topics: {', '.join(Topic.values)}.", "topics")
    with actor.changing(member.organization, Permission.READ):
        MutedTopic.objects.filter(member=member).delete()
        muted = [topic for topic in Topic.values if topic not in topics]
        rows = [MutedTopic(organization=member.organization, member=member, topic=t) for t in muted]
        MutedTopic.objects.bulk_create(rows, ignore_conflicts=True)
        audit.record(actor, "member.emails_chosen", member, off=muted)
