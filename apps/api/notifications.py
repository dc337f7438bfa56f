from typing import Any

import django_filters
from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import User
from apps.alerts.models import Notification
from apps.alerts.notifications import mark_read, notifications_of, unread_count
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import TextList
from apps.api.protocol.filters import TimeFilter
from apps.api.protocol.views import ApiView


class NotificationSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    headline = serializers.CharField()
    detail = serializers.CharField()
    url = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    read_at = serializers.DateTimeField(allow_null=True)

    def get_url(self, notification: Notification) -> str:
        return f"{settings.SCRAPEQC_URL}{notification.url}"


class MarkReadSerializer(BodySerializer):
    ids = TextList(required=False, write_only=True, help_text="By default, all.")
    unread = serializers.IntegerField(read_only=True, help_text="How many are left.")

    def validate_ids(self, ids: list[str]) -> list[int]:
        number = serializers.IntegerField(min_value=0, max_value=2**63 - 1)
        return [number.run_validation(text) for text in ids]


class NotificationFilter(TimeFilter):
    unread = django_filters.BooleanFilter("read_at", "isnull")


class NotificationView(ApiView[Notification]):
    @property
    def reader(self) -> User:
        assert self.actor.member
        return self.actor.member.user


class Notifications(NotificationView):
    serializer_class = NotificationSerializer
    filterset_class = NotificationFilter

    def get_queryset(self) -> QuerySet[Notification]:
        if getattr(self, "swagger_fake_view", False):
            return Notification._base_manager.none()
        return notifications_of(self.reader, self.organization)

    @extend_schema(operation_id="list_notifications", responses=NotificationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List what the key's creator was told in this organization, newest first."""
        return self.page()


class MarkRead(NotificationView):
    serializer_class = MarkReadSerializer

    @extend_schema(operation_id="mark_notifications_read")
    def post(self, request: Request) -> Response:
        """Mark notifications as read."""
        mark_read(user=self.reader, organization=self.organization, **self.body(MarkReadSerializer))
        return self.answer({"unread": unread_count(self.reader, self.organization)})
