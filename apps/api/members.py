import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import access_member, members_of
from apps.accounts.models import Member
from apps.accounts.roles import Permission, Role
from apps.accounts.services import change_role, remove_member
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import AnyCaseChoice
from apps.api.protocol.views import ApiView


class MemberSerializer(BodySerializer):
    id = serializers.IntegerField(read_only=True)
    email = serializers.EmailField(read_only=True)
    name = serializers.CharField(source="user.name", read_only=True)
    role = AnyCaseChoice(Role.choices)
    created_at = serializers.DateTimeField(read_only=True)


class MemberFilter(django_filters.FilterSet):  # type: ignore[misc]
    email = django_filters.CharFilter("user__email", "iexact")
    role = django_filters.ChoiceFilter(choices=Role.choices)


class Members(ApiView[Member]):
    serializer_class = MemberSerializer
    queryset = Member._base_manager.none()
    filterset_class = MemberFilter

    @extend_schema(operation_id="list_members", responses=MemberSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organization's members."""
        self.queryset = members_of(self.organization)
        return self.page()


class OneMember(ApiView[Member]):
    serializer_class = MemberSerializer

    @extend_schema(operation_id="get_member")
    def get(self, request: Request, member_id: int) -> Response:
        """Get a member."""
        return self.answer(access_member(self.organization, member_id))

    @extend_schema(operation_id="change_role")
    def patch(self, request: Request, member_id: int) -> Response:
        """Change a member's role. The last admin stays one."""
        member = access_member(self.organization, member_id)
        self.require(Permission.MANAGE_MEMBERS)
        if body := self.body(MemberSerializer, partial=True):
            change_role(actor=self.actor, member=member, **body)
        return self.answer(member)

    @extend_schema(operation_id="remove_member", responses={204: None})
    def delete(self, request: Request, member_id: int) -> Response:
        """Remove a member, with the API keys and invitations that they made."""
        remove_member(actor=self.actor, member=access_member(self.organization, member_id))
        return Response(status=204)
