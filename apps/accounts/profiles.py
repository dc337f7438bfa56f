"""What a person sets for themselves, across their organizations."""

from functools import cache
from zoneinfo import available_timezones

from apps.accounts.errors import Invalid
from apps.accounts.models import User
from apps.accounts.validation import one_line, validate


@cache
def time_zones() -> list[str]:
    return ["UTC", *sorted(zone for zone in available_timezones() if _is_place(zone))]


def _is_place(zone: str) -> bool:
    return "/" in zone and not zone.startswith("Etc/")


def save_profile(*, user: User, name: str, time_zone: str) -> None:
    if time_zone not in time_zones():
        raise Invalid("Choose a time zone such as Europe/Vilnius.", "time_zone")
    user.name, user.time_zone = one_line(name), time_zone
    validate(user, ["name"])
    user.save(update_fields=["name", "time_zone"])
