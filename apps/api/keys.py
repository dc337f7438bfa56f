import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.access import access_key, keys_of
from apps.accounts.keys import create_key, revoke_key
from apps.accounts.models import ApiKey
from apps.accounts.roles import Permission, Role
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import AnyCaseChoice
from apps.api.protocol.filters import TimeFilter
from apps.api.protocol.views import ApiView


class KeySerializer(BodySerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    role = AnyCaseChoice(Role.choices)
    prefix = serializers.CharField(read_only=True, help_text="How the key starts.")
    created_by = serializers.EmailField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)
    last_used_at = serializers.DateTimeField(read_only=True, allow_null=True)
    revoked_at = serializers.DateTimeField(read_only=True, allow_null=True)


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(
        read_only=True, allow_null=True, help_text="Shown this once. Null if the POST is repeated."
    )


class KeyFilter(TimeFilter):
    role = django_filters.ChoiceFilter(choices=Role.choices)
    revoked = django_filters.BooleanFilter("revoked_at", "isnull", exclude=True)


class Keys(ApiView[ApiKey]):
    queryset = ApiKey._base_manager.none()
    filterset_class = KeyFilter
    serializer_class = KeySerializer
    secrets = ("key",)

    def get_queryset(self) -> QuerySet[ApiKey]:
        return keys_of(self.organization)

    @extend_schema(operation_id="list_keys", responses=KeySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organization's API keys, newest first."""
        self.require(Permission.MANAGE_KEYS)
        return self.page()

    @extend_schema(operation_id="create_key", responses={201: NewKeySerializer})
    def post(self, request: Request) -> Response:
        """Create an API key."""
        self.require(Permission.MANAGE_KEYS)
        body = self.body(KeySerializer)
        key, secret = create_key(actor=self.actor, organization=self.organization, **body)
        return Response({**KeySerializer(key).data, "key": secret}, status=201)


class Key(ApiView[ApiKey]):
    @extend_schema(operation_id="revoke_key", responses={204: None})
    def delete(self, request: Request, key_id: int) -> Response:
        """Revoke an API key. It stays in the list."""
        revoke_key(actor=self.actor, key=access_key(self.organization, key_id))
        return Response(status=204)
