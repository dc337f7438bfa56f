from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.accounts.staff_admin import StaffAdmin
from apps.entities.models import DefaultReview, GroupReview, RunResolution

_BY_ROBOT = ["robot__name", "robot__slug", "organization__name"]


@admin.register(RunResolution)
class ResolutionAdmin(StaffAdmin[RunResolution]):
    list_display = ["__str__", "robot", "organization", "percent", "error", "requested_at"]
    list_filter = ["organization"]
    fields = ["robot", "run", "requested_by", "requested_at", "stage", "percent", "error", "found"]
    readonly_fields = ["found"]
    ordering = ["-pk"]
    search_fields = _BY_ROBOT

    def get_queryset(self, request: HttpRequest) -> QuerySet[RunResolution]:
        resolutions = super().get_queryset(request).defer("content")
        return resolutions.select_related("organization", "robot__organization")

    def found(self, resolution: RunResolution) -> str:
        if (result := resolution.result) is None:
            return "-"
        return (
            f"Records: {result.records:,}. Entities: {result.entity_count:,}. "
            f"Possible groups: {result.possible_count:,}. Default values: {len(result.defaults):,}."
        )


class ReviewAdmin(StaffAdmin[GroupReview | DefaultReview]):
    exclude = ["key"]
    list_filter = ["organization"]
    list_select_related = ["organization", "robot__organization"]
    search_fields = _BY_ROBOT


@admin.register(GroupReview)
class GroupReviewAdmin(ReviewAdmin):
    list_display = ["summary", "same", "robot", "organization", "reviewed_by", "reviewed_at"]


@admin.register(DefaultReview)
class DefaultReviewAdmin(ReviewAdmin):
    list_display = ["field", "value", "kind", "robot", "organization", "reviewed_by", "reviewed_at"]
