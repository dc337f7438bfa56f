from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.roles import Permission
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.filters import TimeFilter
from apps.api.protocol.views import ApiView
from apps.qc.models import Snooze
from apps.qc.snoozes import access_snooze, active_snoozes, end_snooze, snooze_finding
from apps.robots.access import access_robot
from apps.runs.access import access_run


class SnoozeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    message = serializers.CharField()
    metrics = serializers.ListField(child=serializers.CharField())
    until = serializers.DateField()
    created_by = serializers.CharField()
    created_at = serializers.DateTimeField()


class NewSnoozeSerializer(BodySerializer):
    finding = serializers.IntegerField(help_text="Its position in the run's findings, from 0.")
    until = serializers.DateField(help_text="The last day on which its metrics are ignored.")


class SnoozeView(ApiView[Snooze]):
    serializer_class = SnoozeSerializer


class NewSnooze(SnoozeView):
    @extend_schema(
        operation_id="snooze_finding",
        request=NewSnoozeSerializer,
        responses={201: SnoozeSerializer},
    )
    def post(self, request: Request, run_id: int) -> Response:
        """Snooze one of a run's findings: the robot ignores its metrics until a date."""
        run = access_run(self.organization, run_id)
        self.require(Permission.MANAGE_THRESHOLDS)
        body = self.body(NewSnoozeSerializer)
        return self.answer(snooze_finding(actor=self.actor, run=run, **body), 201)


class Snoozes(SnoozeView):
    filterset_class = TimeFilter

    def get_queryset(self) -> QuerySet[Snooze]:
        if getattr(self, "swagger_fake_view", False):
            return Snooze._base_manager.none()
        return active_snoozes(access_robot(self.organization, self.kwargs["slug"]))

    @extend_schema(operation_id="list_snoozes", responses=SnoozeSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List a robot's snoozes that are in force."""
        return self.page()


class OneSnooze(SnoozeView):
    @extend_schema(operation_id="end_snooze", responses={204: None})
    def delete(self, request: Request, slug: str, snooze_id: int) -> Response:
        """End a snooze early."""
        snooze = access_snooze(access_robot(self.organization, slug), snooze_id)
        end_snooze(actor=self.actor, snooze=snooze)
        return Response(status=204)
