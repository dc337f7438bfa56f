from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import members_of
from apps.accounts.models import Member
from apps.accounts.roles import Role
from apps.api.protocol.views import ApiView


class MemberSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    email = serializers.EmailField()
    name = serializers.CharField(source="user.name")
    role = serializers.ChoiceField(Role.choices)
    created_at = serializers.DateTimeField()


class Members(ApiView[Member]):
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Member]:
        return members_of(self.organization)

    @extend_schema(operation_id="list_members", responses=MemberSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organization's members."""
        return self.page()
