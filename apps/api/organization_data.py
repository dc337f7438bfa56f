"""The organization's limits and retention, and the export of its data."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.call_counts import calls_this_minute
from apps.accounts.limits import limits_of
from apps.accounts.models import Organization
from apps.accounts.roles import Permission
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.views import ApiView
from apps.pipeline.organization_export import download_organization
from apps.pipeline.retention import set_retention
from apps.runs.room import stored_bytes


class LimitsSerializer(serializers.Serializer[Any]):
    storage_bytes = serializers.IntegerField(allow_null=True, help_text="Null for no limit.")
    storage_bytes_used = serializers.IntegerField()
    upload_bytes = serializers.IntegerField(help_text="For one run.")
    calls_per_minute = serializers.IntegerField(allow_null=True, help_text="Null for no limit.")
    calls_this_minute = serializers.IntegerField(
        allow_null=True, help_text="At most this many. They are counted only under a limit."
    )


class OrganizationLimits(ApiView[Organization]):
    serializer_class = LimitsSerializer

    @extend_schema(operation_id="get_limits")
    def get(self, request: Request) -> Response:
        """Get the organization's limits, which staff set, and how much of them it uses."""
        self.require(Permission.MANAGE_SETTINGS)
        limits = limits_of(self.organization)
        calls = calls_this_minute(self.organization) if limits.calls_per_minute else None
        used = {"storage_bytes_used": stored_bytes(self.organization), "calls_this_minute": calls}
        return self.answer(limits._asdict() | used)


class RetentionSerializer(BodySerializer):
    keep_runs_days = serializers.IntegerField(
        allow_null=True, help_text="For runs that were not delivered. Null keeps them for ever."
    )
    keep_deliveries_days = serializers.IntegerField(
        allow_null=True, help_text="From the day of delivery. Null keeps them for ever."
    )


class Retention(ApiView[Organization]):
    serializer_class = RetentionSerializer

    @extend_schema(operation_id="get_retention")
    def get(self, request: Request) -> Response:
        """Get how long run files are kept."""
        self.require(Permission.MANAGE_SETTINGS)
        return self.answer(self.organization)

    @extend_schema(operation_id="update_retention")
    def patch(self, request: Request) -> Response:
        """Set how long run files are kept. Older ones are removed for good, starting at once."""
        self.require(Permission.MANAGE_SETTINGS)
        days = self.body(RetentionSerializer, partial=True)
        set_retention(actor=self.actor, organization=self.organization, **days)
        return self.answer(self.organization)


class OrganizationExport(ApiView[Organization]):
    @extend_schema(
        operation_id="export_organization",
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download all of the organization's tables and files as one zip, without its secrets."""
        return download_organization(actor=self.actor, organization=self.organization)
