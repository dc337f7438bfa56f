import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import access_invitation, invitations_of
from apps.accounts.invitations import revoke_invitation
from apps.accounts.models import Invitation, InvitationState
from apps.accounts.roles import Permission, Role
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import AnyCaseChoice
from apps.api.protocol.views import ApiView
from apps.pipeline.inviting import invite


class InvitationSerializer(BodySerializer):
    id = serializers.IntegerField(read_only=True)
    email = serializers.EmailField()
    role = AnyCaseChoice(Role.choices)
    state = serializers.CharField(read_only=True, help_text=", ".join(InvitationState.values))
    invited_by = serializers.CharField(read_only=True, allow_null=True)
    created_at = serializers.DateTimeField(read_only=True)
    expires_at = serializers.DateTimeField(read_only=True)


class InvitationFilter(django_filters.FilterSet):  # type: ignore[misc]
    email = django_filters.CharFilter(lookup_expr="iexact")
    role = django_filters.ChoiceFilter(choices=Role.choices)
    state = django_filters.ChoiceFilter(choices=InvitationState.choices, method="in_state")

    def in_state(self, rows: QuerySet[Invitation], name: str, state: str) -> QuerySet[Invitation]:
        return rows.filter(pk__in=[row.pk for row in rows if row.state == state])


class Invitations(ApiView[Invitation]):
    serializer_class = InvitationSerializer
    queryset = Invitation._base_manager.none()
    filterset_class = InvitationFilter

    @extend_schema(operation_id="list_invitations", responses=InvitationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organization's invitations, newest first."""
        self.require(Permission.MANAGE_MEMBERS)
        self.queryset = invitations_of(self.organization)
        return self.page()

    @extend_schema(operation_id="invite", responses={201: InvitationSerializer})
    def post(self, request: Request) -> Response:
        """Invite a person by email. An earlier invitation to that address stops working."""
        self.require(Permission.MANAGE_MEMBERS)
        body = self.body(InvitationSerializer)
        return self.answer(invite(actor=self.actor, organization=self.organization, **body), 201)


class OneInvitation(ApiView[Invitation]):
    @extend_schema(operation_id="revoke_invitation", responses={204: None})
    def delete(self, request: Request, invitation_id: int) -> Response:
        """Revoke an invitation. It stays in the list."""
        invitation = access_invitation(self.organization, invitation_id)
        revoke_invitation(actor=self.actor, invitation=invitation)
        return Response(status=204)
