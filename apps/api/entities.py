"""A run's entities: duplicates, default values, what came apart, and exports."""

from collections.abc import Sequence
from typing import Any

from django.http import FileResponse, Http404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.deliveries import FILE, FORMAT, format_of
from apps.api.protocol.fields import PageUrl
from apps.api.protocol.views import ApiView
from apps.entities.access import require_result, resolution_of, visible
from apps.entities.memory import group_key
from apps.entities.models import RunResolution
from apps.entities.services import request_resolution
from apps.pipeline.entity_exports import download_entities
from apps.runs.access import access_run
from scrapeqc.entities.model import Group


def _count(source: str) -> serializers.IntegerField:
    return serializers.IntegerField(source=f"result.{source}", allow_null=True)


class ResolutionSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField(source="run_id")
    pending = serializers.BooleanField()
    stage = serializers.CharField()
    percent = serializers.IntegerField()
    error = serializers.CharField(help_text="Why it failed, if it did.")
    table = serializers.CharField(source="result.table", allow_null=True)
    records = _count("records")
    entity_count = _count("entity_count")
    group_count = _count("group_count")
    possible_count = _count("possible_count")
    weights = serializers.DictField(
        child=serializers.FloatField(), source="result.weights", default=dict
    )
    notes = serializers.ListField(
        child=serializers.CharField(), source="result.notes", default=list
    )
    requested_at = serializers.DateTimeField()
    requested_by = serializers.CharField()
    url = PageUrl()


class ReasonSerializer(serializers.Serializer[Any]):
    field = serializers.CharField()
    similarity = serializers.FloatField()


class GroupSerializer(serializers.Serializer[Any]):
    key = serializers.SerializerMethodField(help_text="What a review names it by.")
    size = serializers.IntegerField()
    rows = serializers.ListField(child=serializers.IntegerField(), help_text="Counted from 0.")
    records = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))
    score = serializers.FloatField()
    reasons = ReasonSerializer(many=True)
    why = serializers.CharField()

    def get_key(self, group: Group) -> str:
        return group_key(group)


def _pairs(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(), help_text=help_text)


class SplitSerializer(serializers.Serializer[Any]):
    parts = GroupSerializer(many=True)
    values = _pairs("The field and value of each default value that had joined the parts.")


class DefaultValueSerializer(serializers.Serializer[Any]):
    field = serializers.CharField()
    value = serializers.CharField()
    kind = serializers.CharField(help_text="placeholder or common")
    count = serializers.IntegerField(help_text="By record.")
    entity_count = serializers.IntegerField()
    critical = serializers.FloatField()
    reason = serializers.CharField()
    chart = _pairs("The field's commonest values, each with its count by entity.")
    reviewed = serializers.BooleanField(help_text="A person had set its kind by then.")


class DefaultFilterSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(required=False, trim_whitespace=False)
    kind = serializers.ChoiceField(["placeholder", "common"], required=False)


class RowFilterSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField(required=False, help_text="Only those that hold this record.")


class ExportSerializer(serializers.Serializer[Any]):
    one_per_entity = serializers.BooleanField(default=False)


class Entities(ApiView[RunResolution]):
    serializer_class = ResolutionSerializer

    @extend_schema(operation_id="get_entities")
    def get(self, request: Request, run_id: int) -> Response:
        """Get a run's resolution: its progress, then its counts."""
        if resolution := resolution_of(access_run(self.organization, run_id)):
            return self.answer(resolution)
        raise Http404("This run has not been resolved. A POST here resolves it.")

    @extend_schema(operation_id="resolve_run", request=None, responses={202: ResolutionSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Find a run's entities and default values in the background, or find them again."""
        resolution = request_resolution(actor=self.actor, run=access_run(self.organization, run_id))
        return self.answer(resolution, 202, reverse("api:entities", args=[run_id]))


class Listing(ApiView[RunResolution]):
    def page_of(self, listed: Sequence[Any]) -> Response:
        rows = self.paginate_queryset(listed)
        return self.get_paginated_response(self.get_serializer(rows, many=True).data)

    def records_in(self, run_id: int, name: str) -> Response:
        run = access_run(self.organization, run_id)
        found: Sequence[Any] = visible(self.actor, run, getattr(require_result(run), name))
        if (row := self.query(RowFilterSerializer).get("row")) is not None:
            found = [
                each
                for each in found
                if any(row in group.rows for group in getattr(each, "parts", [each]))
            ]
        return self.page_of(found)


class Sure(Listing):
    serializer_class = GroupSerializer

    @extend_schema(
        operation_id="list_sure_duplicates",
        parameters=[RowFilterSerializer],
        responses=GroupSerializer(many=True),
    )
    def get(self, request: Request, run_id: int) -> Response:
        """List the groups of sure duplicates."""
        return self.records_in(run_id, "groups")


class Possible(Listing):
    serializer_class = GroupSerializer

    @extend_schema(
        operation_id="list_possible_duplicates",
        parameters=[RowFilterSerializer],
        responses=GroupSerializer(many=True),
    )
    def get(self, request: Request, run_id: int) -> Response:
        """List the groups of possible duplicates, for review."""
        return self.records_in(run_id, "possible")


class Splits(Listing):
    serializer_class = SplitSerializer

    @extend_schema(
        operation_id="list_splits",
        parameters=[RowFilterSerializer],
        responses=SplitSerializer(many=True),
    )
    def get(self, request: Request, run_id: int) -> Response:
        """List the entities that came apart once default values were left out."""
        return self.records_in(run_id, "splits")


class Defaults(Listing):
    serializer_class = DefaultValueSerializer

    @extend_schema(
        operation_id="list_default_values",
        parameters=[DefaultFilterSerializer],
        responses=DefaultValueSerializer(many=True),
    )
    def get(self, request: Request, run_id: int) -> Response:
        """List the run's default values."""
        found = require_result(access_run(self.organization, run_id)).defaults
        for name, wanted in self.query(DefaultFilterSerializer).items():
            found = [value for value in found if getattr(value, name) == wanted]
        return self.page_of(found)


class Download(ApiView[RunResolution]):
    @extend_schema(
        operation_id="download_entities", parameters=[FORMAT, ExportSerializer], responses=FILE
    )
    def get(self, request: Request, run_id: int) -> FileResponse:
        """Download the run with an entity id column, or one record per entity. CSV by default."""
        run = access_run(self.organization, run_id)
        asked = self.query(ExportSerializer)
        format = format_of(request) or "csv"
        return download_entities(actor=self.actor, run=run, format=format, **asked)
