"""What people tell a robot about its duplicates and default values."""

from collections.abc import Callable
from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import one_or_404
from apps.accounts.roles import Permission
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.views import ApiView
from apps.entities.access import default_reviews_of, group_reviews_of
from apps.entities.models import DefaultReview, GroupReview
from apps.entities.services import review_default, review_group, undo_review
from apps.robots.access import access_robot
from apps.robots.models import Robot
from apps.runs.access import access_run


class ReviewSerializer(BodySerializer):
    id = serializers.IntegerField(read_only=True)
    reviewed_by = serializers.CharField(read_only=True)
    reviewed_at = serializers.DateTimeField(read_only=True)


class GroupReviewSerializer(ReviewSerializer):
    key = serializers.CharField(help_text="The group's.")
    # With allow_null, a form that leaves it out is not taken to say false.
    same = serializers.BooleanField(allow_null=True)
    row = serializers.IntegerField(
        required=False, write_only=True, help_text="One of the group's rows, to review it alone."
    )
    summary = serializers.CharField(read_only=True)

    def validate_same(self, same: bool | None) -> bool:
        if same is None:
            raise serializers.ValidationError("Give true or false.")
        return same


class DefaultReviewSerializer(ReviewSerializer):
    field = serializers.CharField(trim_whitespace=False)
    value = serializers.CharField(trim_whitespace=False, help_text="As written.")
    kind = serializers.CharField(help_text="placeholder, common or dismissed")


class GroupReviewFilter(django_filters.FilterSet):  # type: ignore[misc]
    same = django_filters.BooleanFilter()


class DefaultReviewFilter(django_filters.FilterSet):  # type: ignore[misc]
    field = django_filters.CharFilter(strip=False)
    kind = django_filters.CharFilter()


class ReviewView(ApiView[Any]):
    def robot(self) -> Robot:
        return access_robot(self.organization, self.kwargs["slug"])

    def undo(self, reviews_of: Callable[[Robot], QuerySet[Any]], review_id: int) -> Response:
        undo_review(actor=self.actor, review=one_or_404(reviews_of(self.robot()), pk=review_id))
        return Response(status=204)


class ReviewGroup(ReviewView):
    serializer_class = GroupReviewSerializer

    @extend_schema(operation_id="review_group", responses={201: GroupReviewSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Say that a group's records are the same, or are not. The robot remembers."""
        run = access_run(self.organization, run_id)
        self.require(Permission.MANAGE_RULES)
        body = self.body(GroupReviewSerializer)
        return self.answer(review_group(actor=self.actor, run=run, **body), 201)


class GroupReviews(ReviewView):
    serializer_class = GroupReviewSerializer
    queryset = GroupReview._base_manager.none()
    filterset_class = GroupReviewFilter

    @extend_schema(operation_id="list_group_reviews", responses=GroupReviewSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the groups that a robot has been told about, the latest first."""
        self.queryset = group_reviews_of(self.robot()).defer("pairs")
        # A summary quotes records, which may not have been delivered.
        self.require(Permission.MANAGE_ROBOTS)
        return self.page()


class OneGroupReview(ReviewView):
    @extend_schema(operation_id="undo_group_review", responses={204: None})
    def delete(self, request: Request, slug: str, group_review_id: int) -> Response:
        """Make the robot forget a review of a group."""
        return self.undo(group_reviews_of, group_review_id)


class DefaultReviews(ReviewView):
    serializer_class = DefaultReviewSerializer
    queryset = DefaultReview._base_manager.none()
    filterset_class = DefaultReviewFilter

    @extend_schema(
        operation_id="list_default_reviews", responses=DefaultReviewSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the default values that a robot has been told about, the latest first."""
        self.queryset = default_reviews_of(self.robot())
        return self.page()

    @extend_schema(operation_id="review_default_value", responses={201: DefaultReviewSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Confirm, reclassify or dismiss a default value. A placeholder is then empty in rules."""
        robot = self.robot()
        self.require(Permission.MANAGE_RULES)
        body = self.body(DefaultReviewSerializer)
        return self.answer(review_default(actor=self.actor, robot=robot, **body), 201)


class OneDefaultReview(ReviewView):
    @extend_schema(operation_id="undo_default_review", responses={204: None})
    def delete(self, request: Request, slug: str, default_review_id: int) -> Response:
        """Make the robot forget a review of a default value."""
        return self.undo(default_reviews_of, default_review_id)
