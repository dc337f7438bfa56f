from datetime import UTC, datetime
from typing import Any

import django_filters
from django.core.exceptions import ValidationError


def _exists_in_utc(moment: datetime) -> None:
    try:
        moment.astimezone(UTC)
    except OverflowError:
        raise ValidationError("This time is outside the years 1 to 9999.") from None


def moment(field: str, lookup: str) -> Any:
    return django_filters.IsoDateTimeFilter(field, lookup, validators=[_exists_in_utc])


class TimeFilter(django_filters.FilterSet):  # type: ignore[misc]
    since = moment("created_at", "gte")
    before = moment("created_at", "lt")
