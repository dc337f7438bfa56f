from django import template

from apps.accounts.models import Organization
from apps.alerts.bounces import bounces_of

register = template.Library()


@register.inclusion_tag("portal/parts/bounces.html")
def bounced_addresses(organization: Organization) -> dict[str, object]:
    return {"organization": organization, "bounces": bounces_of(organization)}
