"""Feeding and ending a live run."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import ApiKey
from apps.accounts.roles import Permission
from apps.api.emit_body import read_batch
from apps.api.protocol.bodies import BodySerializer, JsonParser
from apps.api.protocol.fields import FiniteNumber, TextList
from apps.api.protocol.idempotency import HEADER
from apps.api.runs import FinishTime, RunView
from apps.pipeline.dying import fail_run
from apps.runs.access import access_run, access_run_to_emit
from apps.runs.emits import store_emit
from apps.runs.live import finish_run, heartbeat
from apps.runs.models import Run


class HeartbeatSerializer(BodySerializer):
    fork = serializers.IntegerField(
        required=False, allow_null=True, min_value=0, help_text="By default, the whole run."
    )


class FinishSerializer(HeartbeatSerializer):
    finished_at = FinishTime(required=False, allow_null=True, help_text="By default, now.")
    duration = FiniteNumber(required=False, allow_null=True, help_text="By default, measured.")
    inputs = TextList(required=False, allow_null=True, help_text="Added to the run's inputs.")


class FailSerializer(HeartbeatSerializer):
    reason = serializers.CharField(required=False, allow_blank=True)
    finished_at = FinishTime(required=False, allow_null=True, help_text="By default, now.")


class EmitSerializer(serializers.Serializer[Any]):
    records = serializers.ListField(child=serializers.DictField())
    table = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    fork = serializers.IntegerField(required=False, min_value=0, help_text="By default, 0.")


class EmittedSerializer(serializers.Serializer[Any]):
    records = serializers.IntegerField(help_text="How many this emit held.")


class LiveView(RunView):
    def run(self, run_id: int) -> Run:
        run = access_run(self.organization, run_id)
        self.require(Permission.MANAGE_RUNS)
        return run


class Emits(LiveView):
    parser_classes = [JsonParser]

    def _post_once(self, api_key: ApiKey, post: Callable[[], Response]) -> Response:
        return post()  # an emit's own row holds its key, for as long as the run exists

    @extend_schema(operation_id="emit", request=EmitSerializer, responses={201: EmittedSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Add records to a live run: at most 32 MiB, gzipped or not. The answer means stored."""
        run = access_run_to_emit(self.organization, run_id)
        self.require(Permission.MANAGE_RUNS)
        batch = read_batch(request)
        is_new = store_emit(
            actor=self.actor, run=run, batch=batch, key=request.headers.get(HEADER, "")
        )
        headers = None if is_new else {"Idempotent-Replayed": "true"}
        return Response({"records": batch.rows}, status=201, headers=headers)


class Heartbeat(LiveView):
    @extend_schema(operation_id="heartbeat", request=HeartbeatSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Say that a live run, or one of its forks, is still at work."""
        run = self.run(run_id)
        return self.answer(heartbeat(actor=self.actor, run=run, **self.body(HeartbeatSerializer)))


class Finish(LiveView):
    @extend_schema(operation_id="finish_run", request=FinishSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Finish a fork, or the whole run. It is checked once all forks have finished."""
        run = self.run(run_id)
        return self.answer(finish_run(actor=self.actor, run=run, **self.body(FinishSerializer)))


class Fail(LiveView):
    @extend_schema(operation_id="fail_run", request=FailSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Report a failure, such as the limit of retries. The whole run is FAILED."""
        run = self.run(run_id)
        return self.answer(fail_run(actor=self.actor, run=run, **self.body(FailSerializer)))
