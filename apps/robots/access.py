from django.db.models import QuerySet
from django_scopes import scope

from apps.accounts.access import one_or_404
from apps.accounts.models import Organization
from apps.robots.models import Robot


def robots_of(organization: Organization) -> QuerySet[Robot]:
    with scope(organization=organization):
        return Robot.objects.select_related("organization", "owner__user", "last_editor__user")


def access_robot(organization: Organization, slug: str) -> Robot:
    return one_or_404(robots_of(organization), slug=slug)
