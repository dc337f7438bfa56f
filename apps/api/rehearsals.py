"""Trying thresholds out: on past runs (backtest), and on a broken copy of one (fire drill)."""

from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import one_or_404
from apps.accounts.roles import Permission
from apps.api.protocol.views import ApiView
from apps.api.thresholds import EditsSerializer
from apps.qc.backtest import backtest_edits
from apps.qc.drills import request_fire_drill
from apps.qc.models import FireDrill, Thresholds
from apps.robots.access import access_robot


class ChangeSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField(source="run.pk")
    before = serializers.CharField()
    after = serializers.CharField()
    message = serializers.CharField(help_text="The first finding of whichever fails.")


class BacktestSerializer(serializers.Serializer[Any]):
    runs = serializers.IntegerField(help_text="How many were replayed.")
    changes = ChangeSerializer(many=True)


class AttemptSerializer(serializers.Serializer[Any]):
    fault = serializers.CharField()
    description = serializers.CharField()
    field = serializers.CharField(allow_null=True)
    caught = serializers.BooleanField()
    message = serializers.CharField(allow_null=True, help_text="The first finding.")


class FireDrillSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField(source="run_id", help_text="The run that was copied.")
    pending = serializers.BooleanField()
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    error = serializers.CharField(help_text="Why it failed, if it did.")
    caught = serializers.IntegerField(source="result.caught", allow_null=True)
    attempts = AttemptSerializer(many=True, source="result.attempts", default=list)
    already_failing = serializers.ListField(
        child=serializers.CharField(),
        source="result.already_failing",
        default=list,
        help_text="Findings on the unbroken copy, which catch nothing.",
    )
    requested_at = serializers.DateTimeField()
    requested_by = serializers.CharField()


class Backtest(ApiView[Thresholds]):
    serializer_class = BacktestSerializer

    @extend_schema(operation_id="backtest", request=EditsSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """See which past runs would change verdict under these edits. Nothing is saved."""
        robot = access_robot(self.organization, slug)
        self.require(Permission.MANAGE_THRESHOLDS)
        body = self.body(EditsSerializer)
        metrics, fields = body.get("metrics"), body.get("ignored_fields")
        return self.answer(
            backtest_edits(actor=self.actor, robot=robot, metrics=metrics, fields=fields)
        )


class RobotFireDrill(ApiView[FireDrill]):
    serializer_class = FireDrillSerializer

    @extend_schema(operation_id="get_fire_drill")
    def get(self, request: Request, slug: str) -> Response:
        """Get the robot's latest fire drill: its progress, then its results."""
        robot = access_robot(self.organization, slug)
        return self.answer(one_or_404(FireDrill.objects.all(), robot=robot))

    @extend_schema(
        operation_id="start_fire_drill", request=None, responses={202: FireDrillSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Break a copy of the latest good run in many ways, in the background, and judge each."""
        drill = request_fire_drill(actor=self.actor, robot=access_robot(self.organization, slug))
        return self.answer(drill, 202, reverse("api:fire_drill", args=[slug]))
