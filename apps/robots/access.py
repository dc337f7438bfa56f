from django.db.models import Q, QuerySet
from django_scopes import scope

from apps.accounts.access import one_or_404
from apps.accounts.models import Member, Organization
from apps.robots.models import Robot


def robots_of(organization: Organization) -> QuerySet[Robot]:
    with scope(organization=organization):
        return Robot.objects.select_related("organization", "owner__user", "last_editor__user")


def access_robot(organization: Organization, slug: str) -> Robot:
    return one_or_404(robots_of(organization), slug=slug)


def people_to_alert(robot: Robot) -> list[Member]:
    """Its clients, owner and last editor, once each."""
    concerned = Q(client_robots=robot) | Q(pk__in=[robot.owner_id, robot.last_editor_id])
    members = Member.objects.filter(concerned, user__is_active=True)
    return list(members.distinct().select_related("user"))
