from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from apps.accounts.staff_admin import StaffAdmin, admin_link
from apps.alerts.models import OutboxEmail, Webhook, WebhookMessage
from apps.alerts.resending import resend_email
from apps.alerts.webhooks import send_again

SUMMARY = ("subject", "recipient", "organization", "state", "attempts", "created_at")


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"
    STATES = {
        "waiting": Q(due_at__isnull=False),
        "sent": Q(sent_at__isnull=False),
        "given up": Q(due_at=None, sent_at=None),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state.capitalize()) for state in self.STATES]

    def queryset(self, request: HttpRequest, emails: QuerySet[Any]) -> QuerySet[Any]:
        return emails.filter(self.STATES.get(self.value() or "", Q()))


@admin.register(OutboxEmail)
class OutboxEmailAdmin(StaffAdmin[OutboxEmail]):
    actions = buttons = ("resend",)
    list_display = SUMMARY
    fields = [*SUMMARY, "due_at", "sent_at", "last_error", "message"]
    list_filter = [StateFilter, "created_at", "organization"]
    list_select_related = ["organization"]
    search_fields = ["recipient", "subject"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[OutboxEmail]:
        return super().get_queryset(request).defer("text", "html")

    def message(self, email: OutboxEmail) -> str:
        if email.secret:
            return "Not shown, since it holds a secret link."
        return format_html("<pre>{}</pre>", email.text)

    @admin.action(description="Send again")
    def resend(self, request: HttpRequest, emails: QuerySet[OutboxEmail]) -> HttpResponse | None:
        return self.act_on_each(
            request, emails, "Queued", lambda actor, email: resend_email(actor=actor, email=email)
        )


@admin.register(Webhook)
class WebhookAdmin(StaffAdmin[Webhook]):
    actions = buttons = ("resend",)
    list_display = ("name", "organization", "kind", "host", "enabled", "log")
    fields = [*list_display, "events", "created_at"]
    list_filter = ["kind", "enabled", "organization"]
    list_select_related = ["organization"]
    search_fields = ["name", "organization__name"]

    def log(self, webhook: Webhook) -> str:
        query = f"?webhook__id__exact={webhook.pk}"
        return admin_link("Log", "alerts_webhookmessage_changelist", query=query)

    @admin.action(description="Send the given-up messages again")
    def resend(self, request: HttpRequest, webhooks: QuerySet[Webhook]) -> HttpResponse | None:
        return self.act_on_each(
            request,
            webhooks,
            "Given-up messages queued",
            lambda actor, webhook: send_again(actor=actor, webhook=webhook),
        )


@admin.register(WebhookMessage)
class WebhookMessageAdmin(StaffAdmin[WebhookMessage]):
    list_display = ("title", "webhook", "organization", "event", "state", "attempts", "created_at")
    fields = [*list_display, "due_at", "sent_at", "last_error", "body"]
    list_filter = [StateFilter, "created_at", "organization"]
    list_select_related = ["organization", "webhook"]
    search_fields = ["title", "event"]
