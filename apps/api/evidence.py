"""What a customer needs in order to decide: samples, changes and failing records."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from apps.api.deliveries import FILE, FORMAT, format_of
from apps.api.snapshots import SnapshotView
from apps.approvals.access import access_test
from apps.approvals.evidence import MOST_RECORDS, Gathered, evidence_of
from apps.pipeline.downloads import download_failing_records
from apps.pipeline.failing_records import failing_records
from apps.runs.source import require_files


class RecordSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField(help_text="From 0.")
    record = serializers.DictField(source="values", child=serializers.CharField())


class PageNumberSerializer(serializers.Serializer[Any]):
    page = serializers.IntegerField(default=1, min_value=1, max_value=10**12)
    page_size = serializers.IntegerField(default=MOST_RECORDS, min_value=1)


class FailingSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="All failing records.")
    visible = serializers.IntegerField(help_text="How many of them this key may see.")
    next = serializers.URLField(allow_null=True)
    results = RecordSerializer(many=True)
    missing_inputs = serializers.ListField(child=serializers.CharField())


class FailingRecords(SnapshotView):
    @extend_schema(
        operation_id="list_failing_records",
        parameters=[PageNumberSerializer],
        responses=FailingSerializer,
    )
    def get(self, request: Request, snapshot_id: int, test_id: int) -> Response:
        """List a test's failing records, at most 100 a page."""
        snapshot = self.snapshot()
        test = access_test(snapshot, test_id)
        asked = PageNumberSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        number = asked.validated_data["page"]
        size = min(asked.validated_data["page_size"], MOST_RECORDS)
        page = failing_records(
            actor=self.actor, snapshot=snapshot, test=test, offset=(number - 1) * size, limit=size
        )
        following = replace_query_param(request.build_absolute_uri(), "page", number + 1)
        answer = {
            "count": page.total,
            "visible": page.visible,
            "next": following if number * size < page.visible else None,
            "results": page.records,
            "missing_inputs": page.missing_inputs,
        }
        return Response(FailingSerializer(answer).data)


class FailingFile(SnapshotView):
    @extend_schema(operation_id="download_failing_records", parameters=[FORMAT], responses=FILE)
    def get(self, request: Request, snapshot_id: int, test_id: int) -> FileResponse:
        """Download as many of a test's failing records as this key may see, by default as CSV."""
        snapshot = self.snapshot()
        test, format = access_test(snapshot, test_id), format_of(request) or "csv"
        return download_failing_records(
            actor=self.actor, snapshot=snapshot, test=test, format=format
        )


class EvidenceView(SnapshotView):
    def gathered(self) -> Gathered:
        snapshot = self.snapshot()
        require_files(snapshot.run)
        return evidence_of(snapshot)


class Samples(EvidenceView):
    @extend_schema(operation_id="get_samples", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, snapshot_id: int) -> Response:
        """Get sample `records` of each of the `tables`. A 202 while they are being read."""
        gathered = self.gathered()
        tables = [
            {"name": name or None, "records": RecordSerializer(records, many=True).data}
            for name, records in gathered.samples.items()
        ]
        return _by_table(gathered, tables)


class Changes(EvidenceView):
    @extend_schema(operation_id="get_changes", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, snapshot_id: int) -> Response:
        """Get what was added, removed and changed in each of the `tables` since the last delivery.

        There are none for a first delivery. A 202 while they are being read.
        """
        gathered = self.gathered()
        return _by_table(gathered, gathered.changes.to_dict()["tables"] if gathered.changes else [])


def _by_table(gathered: Gathered, tables: list[dict[str, Any]]) -> Response:
    answer = {"pending": gathered.pending, "problem": gathered.error, "tables": tables}
    return Response(answer, status=202 if gathered.pending else 200)
