from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.roles import Permission
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import FiniteNumber
from apps.api.protocol.views import ApiView
from apps.qc.edits import edit_thresholds
from apps.qc.models import Thresholds, Training
from apps.qc.services import request_training, turn_off_qc
from apps.qc.thresholds import latest_training, suspects_of, threshold_table, thresholds_of
from apps.robots.access import access_robot
from apps.robots.models import Robot


class TrainingSerializer(serializers.Serializer[Any]):
    pending = serializers.BooleanField()
    error = serializers.CharField(help_text="Why it failed, if it did.")
    requested_at = serializers.DateTimeField()
    requested_by = serializers.CharField()


class ThresholdSerializer(BodySerializer):
    min = FiniteNumber(required=False, allow_null=True)
    max = FiniteNumber(required=False, allow_null=True)
    ignore = serializers.BooleanField(required=False, allow_null=True)
    latest = serializers.FloatField(read_only=True, allow_null=True)
    field = serializers.CharField(read_only=True, allow_null=True)
    about = serializers.CharField(read_only=True)
    source = serializers.CharField(  # type: ignore[assignment]
        read_only=True, help_text="Where the learned bounds came from."
    )
    unit = serializers.CharField(read_only=True)
    evidence = serializers.BooleanField(read_only=True, help_text="False for the core metrics.")
    min_by = serializers.CharField(read_only=True, help_text="Who typed it; empty if learned.")
    max_by = serializers.CharField(read_only=True, help_text="Who typed it; empty if learned.")


class SuspectSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField()
    message = serializers.CharField()
    left_out = serializers.BooleanField(help_text="Whether training left it out.")


class EditsSerializer(BodySerializer):
    metrics = serializers.DictField(child=ThresholdSerializer(allow_null=True), required=False)
    ignored_fields = serializers.DictField(
        child=serializers.BooleanField(allow_null=True),
        required=False,
        help_text="True for each field whose metrics are all ignored.",
    )


class ThresholdsSerializer(EditsSerializer):
    suspects = SuspectSerializer(many=True, read_only=True, help_text="OK runs that look broken.")
    runs = serializers.IntegerField(read_only=True, help_text="How many they were learned from.")
    trained_at = serializers.DateTimeField(read_only=True, allow_null=True)
    training = TrainingSerializer(read_only=True, allow_null=True, help_text="The last asked for.")


class Train(ApiView[Training]):
    serializer_class = TrainingSerializer

    @extend_schema(operation_id="train_robot", request=None, responses={202: TrainingSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Train QC params, in the background. Runs uploaded from now on meet the result."""
        training = request_training(actor=self.actor, robot=access_robot(self.organization, slug))
        return self.answer(training, 202, reverse("api:thresholds", args=[slug]))


class RobotThresholds(ApiView[Thresholds]):
    serializer_class = ThresholdsSerializer

    @extend_schema(operation_id="get_thresholds")
    def get(self, request: Request, slug: str) -> Response:
        """Get each metric's threshold for the expected next run. There are none until trained."""
        return self._table(access_robot(self.organization, slug))

    @extend_schema(operation_id="edit_thresholds")
    def patch(self, request: Request, slug: str) -> Response:
        """Type over thresholds. What is left out stays; null resets a bound or a whole metric."""
        robot = access_robot(self.organization, slug)
        self.require(Permission.MANAGE_THRESHOLDS)
        body = self.body(ThresholdsSerializer)
        metrics, fields = body.get("metrics"), body.get("ignored_fields")
        edit_thresholds(actor=self.actor, robot=robot, metrics=metrics, fields=fields)
        return self._table(robot)

    @extend_schema(operation_id="turn_off_qc", responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Turn off QC: delete the thresholds and keep the runs."""
        turn_off_qc(actor=self.actor, robot=access_robot(self.organization, slug))
        return Response(status=204)

    def _table(self, robot: Robot) -> Response:
        # Read first, so that a training which shows as done never comes with older thresholds.
        training = latest_training(robot)
        stored = thresholds_of(robot)
        return self.answer(
            {
                "metrics": {row.metric: row for row in threshold_table(robot)},
                "ignored_fields": dict.fromkeys(stored.ignored_fields if stored else (), True),
                "runs": stored.run_count if stored else 0,
                "trained_at": stored.trained_at if stored else None,
                "training": training,
                "suspects": suspects_of(stored),
            }
        )
