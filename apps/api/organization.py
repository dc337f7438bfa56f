"""The key's organization and its audit trail."""

from typing import Any

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import audit_trail_of
from apps.accounts.errors import Forbidden, Invalid
from apps.accounts.founding import found_organization
from apps.accounts.models import AuditEntry, Organization
from apps.accounts.roles import Permission
from apps.accounts.services import rename_organization
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import PageUrl
from apps.api.protocol.filters import TimeFilter
from apps.api.protocol.views import ApiView
from apps.pipeline.deleting import delete_organization


class OrganizationSerializer(BodySerializer):
    slug = serializers.CharField(required=False, help_text="It never changes.")
    name = serializers.CharField()
    data_qc_enabled = serializers.BooleanField(required=False, help_text="Only staff switch it.")
    created_at = serializers.DateTimeField(read_only=True)
    url = PageUrl()


class ConfirmationSerializer(serializers.Serializer[Any]):
    confirm = serializers.CharField(help_text="The organization's slug.")


class OwnOrganization(ApiView[Organization]):
    serializer_class = OrganizationSerializer

    @extend_schema(operation_id="get_organization")
    def get(self, request: Request) -> Response:
        """Get the key's organization."""
        return self.answer(self.organization)

    @extend_schema(operation_id="update_organization")
    def patch(self, request: Request) -> Response:
        """Rename the organization."""
        self.require(Permission.MANAGE_SETTINGS)
        organization, body = self.organization, self.body(OrganizationSerializer, partial=True)
        if body.get("slug", organization.slug) != organization.slug:
            raise Invalid("An organization's slug cannot be changed.", "slug")
        if body.get("data_qc_enabled") not in (None, organization.data_qc_enabled):
            raise Forbidden("Only staff may switch Data QC.")
        if "name" in body:
            rename_organization(actor=self.actor, organization=organization, name=body["name"])
        return self.answer(organization)

    @extend_schema(
        operation_id="delete_organization",
        parameters=[ConfirmationSerializer],
        responses={204: None},
    )
    def delete(self, request: Request) -> Response:
        """Delete the organization for good, with all its data and files. Access ends at once."""
        self.require(Permission.MANAGE_SETTINGS)
        confirmation = self.query(ConfirmationSerializer)
        delete_organization(actor=self.actor, organization=self.organization, **confirmation)
        return Response(status=204)


class NewOrganizationSerializer(BodySerializer):
    name = serializers.CharField()
    slug = serializers.CharField(required=False)
    developers = serializers.ListField(
        child=serializers.EmailField(), required=False, help_text="By default, all of them."
    )


class NewOrganization(ApiView[Organization]):
    serializer_class = OrganizationSerializer

    @extend_schema(
        operation_id="create_organization",
        request=NewOrganizationSerializer,
        responses={201: OrganizationSerializer},
    )
    def post(self, request: Request) -> Response:
        """Create an organization with this one's developers. The key's creator is its admin."""
        self.require(Permission.MANAGE_SETTINGS)
        body = self.body(NewOrganizationSerializer)
        created = found_organization(actor=self.actor, source=self.organization, **body)
        return self.answer(created, 201)


class AuditEntrySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    actor = serializers.CharField()
    action = serializers.CharField()
    target_type = serializers.CharField()
    target_id = serializers.IntegerField()
    target = serializers.CharField()
    details = serializers.DictField()


class AuditFilter(TimeFilter):
    actor = django_filters.CharFilter(lookup_expr="icontains")
    action = django_filters.CharFilter()
    target_type = django_filters.CharFilter()
    target_id = django_filters.NumberFilter()


class AuditTrail(ApiView[AuditEntry]):
    serializer_class = AuditEntrySerializer
    queryset = AuditEntry._base_manager.none()
    filterset_class = AuditFilter

    @extend_schema(operation_id="list_audit_trail", responses=AuditEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List every change of state in the organization, newest first."""
        self.require(Permission.READ_AUDIT_TRAIL)
        self.queryset = audit_trail_of(self.organization)
        return self.page()
