"""Reading snapshots: their tests, their timeline, and lists of them."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import AuditEntry
from apps.api.protocol.fields import PageUrl
from apps.api.protocol.filters import TimeFilter, moment
from apps.api.protocol.views import ApiView
from apps.approvals.access import access_snapshot, snapshots_of, tests_of, timeline, waiting_for
from apps.approvals.models import Result, Snapshot, SnapshotTest, State
from apps.approvals.workflow import available_actions
from apps.robots.access import access_robot


class SnapshotTestSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    rule = serializers.CharField(help_text="The kind of rule, or data_qc.")
    field = serializers.SerializerMethodField()
    table = serializers.CharField(help_text="Empty if the rule names none.")
    description = serializers.CharField()
    result = serializers.ChoiceField(Result.choices)
    threshold = serializers.FloatField(allow_null=True)
    achieved = serializers.FloatField(allow_null=True)
    unit = serializers.CharField()
    checked = serializers.IntegerField(allow_null=True)
    failed = serializers.IntegerField(allow_null=True)
    message = serializers.CharField(help_text="What was found, or why it was not evaluated.")
    broke = serializers.BooleanField(help_text="The rule could not run. It blocks like a failure.")
    passing_threshold = serializers.FloatField(allow_null=True, help_text="X in Set to X%.")
    explanation = serializers.CharField(help_text="The developer's.")
    explained_by = serializers.CharField()
    choices = serializers.ListField(child=serializers.CharField(), help_text="Of decision.")
    decision = serializers.CharField(help_text="Empty until the customer has decided.")
    decided_by = serializers.CharField()
    decided_at = serializers.DateTimeField(allow_null=True)
    reason = serializers.CharField(help_text="The customer's.")
    until = serializers.DateField(allow_null=True)

    def get_field(self, test: SnapshotTest) -> str | None:
        return test.field or None


class SnapshotSummarySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    robot = serializers.CharField(source="robot.slug")
    run = serializers.IntegerField(source="run_id")
    state = serializers.ChoiceField(State.choices)
    revision = serializers.IntegerField(help_text="Grows with every change.")
    finished_at = serializers.DateTimeField(help_text="The run's.")
    files_removed_at = serializers.DateTimeField(
        source="run.files_removed_at", allow_null=True, help_text="By retention."
    )
    rows = serializers.IntegerField()
    failed_count = serializers.IntegerField(help_text="Tests that failed or broke.")
    waiting_since = serializers.DateTimeField()
    auto_deliver_at = serializers.DateTimeField(allow_null=True)
    delivered_at = serializers.DateTimeField(allow_null=True)
    delivered_as = serializers.CharField(help_text="Empty until it is delivered.")
    url = PageUrl()


class SnapshotSerializer(SnapshotSummarySerializer):
    tests = serializers.SerializerMethodField(help_text="In the rules' order, then data_qc.")
    actions = serializers.SerializerMethodField(help_text="What this key may do now.")
    tables = serializers.ListField(child=serializers.CharField())
    rules = serializers.DictField(source="rules_document", help_text="It was tested by these.")
    rules_version = serializers.IntegerField()
    previous = serializers.IntegerField(
        source="previous_id", allow_null=True, help_text="The delivery that it was compared with."
    )
    approval_reasons = serializers.ListField(
        child=serializers.CharField(), help_text="Why it needs approval, whatever its tests."
    )
    note = serializers.CharField(help_text="The developer's.")
    reason = serializers.CharField(help_text="Why it was last rejected, or withdrawn.")
    replaced_by = serializers.IntegerField(source="replaced_by_id", allow_null=True)
    delivered_by = serializers.CharField()
    withdrawn_at = serializers.DateTimeField(allow_null=True)
    withdrawn_by = serializers.CharField()

    @extend_schema_field(SnapshotTestSerializer(many=True))
    def get_tests(self, snapshot: Snapshot) -> Any:
        return SnapshotTestSerializer(tests_of(snapshot), many=True).data

    def get_actions(self, snapshot: Snapshot) -> list[str]:
        return list(available_actions(self.context["view"].actor, snapshot))


class EventSerializer(serializers.Serializer[Any]):
    created_at = serializers.DateTimeField()
    actor = serializers.CharField()
    action = serializers.CharField()
    text = serializers.CharField(source="details.text", default="")


class SnapshotFilter(django_filters.FilterSet):  # type: ignore[misc]
    state = django_filters.MultipleChoiceFilter(choices=State.choices, distinct=False)
    robot = django_filters.CharFilter("robot__slug")
    since = moment("finished_at", "gte")
    before = moment("finished_at", "lt")


class Snapshots(ApiView[Snapshot]):
    serializer_class = SnapshotSummarySerializer
    filterset_class = SnapshotFilter

    def get_queryset(self) -> QuerySet[Snapshot]:
        if getattr(self, "swagger_fake_view", False):
            return Snapshot._base_manager.none()
        return self.listed()

    def listed(self) -> QuerySet[Snapshot]:
        return snapshots_of(self.organization)

    @extend_schema(responses=SnapshotSummarySerializer(many=True))
    def get(self, request: Request, slug: str = "") -> Response:
        return self.page()


class RobotSnapshots(Snapshots):
    """List a robot's snapshots, newest first by run time."""

    def listed(self) -> QuerySet[Snapshot]:
        return super().listed().filter(robot=access_robot(self.organization, self.kwargs["slug"]))


class Waiting(Snapshots):
    """List the snapshots that wait for this key's role, longest waiting first."""

    def listed(self) -> QuerySet[Snapshot]:
        return waiting_for(self.actor, self.organization)


class SnapshotView(ApiView[Snapshot]):
    serializer_class = SnapshotSerializer

    def snapshot(self) -> Snapshot:
        return access_snapshot(self.organization, self.kwargs["snapshot_id"])


class OneSnapshot(SnapshotView):
    @extend_schema(operation_id="get_snapshot")
    def get(self, request: Request, snapshot_id: int) -> Response:
        """Get a snapshot with its tests."""
        return self.answer(self.snapshot())


class EventFilter(TimeFilter):
    action = django_filters.CharFilter()


class Timeline(ApiView[AuditEntry]):
    filterset_class = EventFilter
    serializer_class = EventSerializer

    def get_queryset(self) -> QuerySet[AuditEntry]:
        if getattr(self, "swagger_fake_view", False):
            return AuditEntry._base_manager.none()
        return timeline(access_snapshot(self.organization, self.kwargs["snapshot_id"]))

    @extend_schema(operation_id="get_timeline", responses=EventSerializer(many=True))
    def get(self, request: Request, snapshot_id: int) -> Response:
        """List all that happened to a snapshot, oldest first."""
        return self.page()
