from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.roles import Permission
from apps.alerts import webhooks
from apps.alerts.models import Webhook, WebhookMessage
from apps.alerts.subjects import Event
from apps.api.protocol.bodies import BodySerializer
from apps.api.protocol.fields import AnyCaseChoice, TextList
from apps.api.protocol.views import ApiView


class WebhookSerializer(BodySerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    kind = AnyCaseChoice(Webhook.Kind.choices, required=False)
    url = serializers.CharField(write_only=True, help_text="Never shown again.")
    host = serializers.CharField(read_only=True)
    events = TextList(required=False, help_text=f"By default, all: {', '.join(Event.values)}.")
    enabled = serializers.BooleanField(default=True)
    created_at = serializers.DateTimeField(read_only=True)


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(
        read_only=True, allow_null=True, help_text="Shown this once. Empty for Slack."
    )


class WebhookMessageSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="public_id", help_text="Its webhook-id header.")
    event = serializers.CharField()
    title = serializers.CharField()
    state = serializers.CharField(help_text="waiting, sent or given up.")
    attempts = serializers.IntegerField()
    last_error = serializers.CharField()
    created_at = serializers.DateTimeField()
    due_at = serializers.DateTimeField(allow_null=True)
    sent_at = serializers.DateTimeField(allow_null=True)


class SentAgainSerializer(serializers.Serializer[Any]):
    messages = serializers.IntegerField()


class WebhookView(ApiView[Any]):
    serializer_class: type[serializers.Serializer[Any]] = WebhookSerializer

    @property
    def webhook(self) -> Webhook:
        webhook = webhooks.access_webhook(self.organization, self.kwargs["webhook_id"])
        self.require(Permission.MANAGE_SETTINGS)
        return webhook


class Webhooks(WebhookView):
    secrets = ("secret",)

    def get_queryset(self) -> QuerySet[Webhook]:
        return webhooks.webhooks_of(self.organization)

    @extend_schema(operation_id="list_webhooks", responses=WebhookSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organization's webhooks, newest first."""
        self.require(Permission.MANAGE_SETTINGS)
        return self.page()

    @extend_schema(operation_id="create_webhook", responses={201: NewWebhookSerializer})
    def post(self, request: Request) -> Response:
        """Add a signed webhook, or one for Slack."""
        self.require(Permission.MANAGE_SETTINGS)
        body = self.body(WebhookSerializer)
        webhook = webhooks.create_webhook(actor=self.actor, organization=self.organization, **body)
        return Response(NewWebhookSerializer(webhook).data, status=201)


class OneWebhook(WebhookView):
    @extend_schema(operation_id="get_webhook")
    def get(self, request: Request, webhook_id: int) -> Response:
        """Read a webhook."""
        return self.answer(self.webhook)

    @extend_schema(operation_id="update_webhook")
    def patch(self, request: Request, webhook_id: int) -> Response:
        """Change a webhook's name, URL or events, or switch it on or off."""
        webhook, changes = self.webhook, self.body(WebhookSerializer, partial=True)
        return self.answer(webhooks.update_webhook(actor=self.actor, webhook=webhook, **changes))

    @extend_schema(operation_id="delete_webhook", responses={204: None})
    def delete(self, request: Request, webhook_id: int) -> Response:
        """Delete a webhook and its log."""
        webhooks.delete_webhook(actor=self.actor, webhook=self.webhook)
        return Response(status=204)


class Log(WebhookView):
    serializer_class = WebhookMessageSerializer

    def get_queryset(self) -> QuerySet[WebhookMessage]:
        return self.webhook.messages.defer("body")

    @extend_schema(
        operation_id="list_webhook_messages", responses=WebhookMessageSerializer(many=True)
    )
    def get(self, request: Request, webhook_id: int) -> Response:
        """Read a webhook's log, newest first."""
        return self.page()


class SendTest(WebhookView):
    serializer_class = WebhookMessageSerializer

    @extend_schema(
        operation_id="test_webhook", request=None, responses={202: WebhookMessageSerializer}
    )
    def post(self, request: Request, webhook_id: int) -> Response:
        """Queue a test message. The log shows the answer."""
        return self.answer(webhooks.send_test(actor=self.actor, webhook=self.webhook), 202)


class SendAgain(WebhookView):
    serializer_class = SentAgainSerializer

    @extend_schema(
        operation_id="send_webhook_again", request=None, responses={202: SentAgainSerializer}
    )
    def post(self, request: Request, webhook_id: int) -> Response:
        """Queue every message that was given up."""
        count = webhooks.send_again(actor=self.actor, webhook=self.webhook)
        return self.answer({"messages": count}, 202)
