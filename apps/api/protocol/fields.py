"""Values as clients really send them."""

import math
from datetime import timedelta
from typing import Any

from django.conf import settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers


class AnyCaseChoice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        by_lower_case = {str(choice).lower(): choice for choice in self.choices}
        if (choice := by_lower_case.get(str(data).strip().lower())) is None:
            raise serializers.ValidationError(f"Use one of: {', '.join(self.choices)}.")
        return choice


class FiniteNumber(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if isinstance(data, bool) or not math.isfinite(number):
            self.fail("invalid")
        return number


@extend_schema_field(float)
class Seconds(serializers.Field[timedelta, Any, float, Any]):
    def to_internal_value(self, data: Any) -> timedelta:
        try:
            return timedelta(seconds=FiniteNumber().to_internal_value(data))
        except OverflowError:
            raise serializers.ValidationError("This is too many seconds.") from None

    def to_representation(self, value: timedelta) -> float:
        return value.total_seconds()


class TextList(serializers.ListField):
    """A list of texts, for which a single text may stand."""

    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.CharField(trim_whitespace=False), **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        return super().to_internal_value([data] if isinstance(data, str) else data)

    def to_representation(self, data: Any) -> list[Any]:
        return super().to_representation(data.all() if hasattr(data, "all") else data)


@extend_schema_field(OpenApiTypes.URI)
class PageUrl(serializers.ReadOnlyField):
    def __init__(self) -> None:
        super().__init__(source="get_absolute_url", help_text="Its page in the portal.")

    def to_representation(self, value: str) -> str:
        return f"{settings.SCRAPEQC_URL}{value}"
