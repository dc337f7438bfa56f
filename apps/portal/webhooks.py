"""Webhooks and Slack: setting them up, testing them, and their log."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.debug import sensitive_post_parameters

from apps.accounts.roles import Permission
from apps.alerts import webhooks
from apps.alerts.models import Webhook, WebhookMessage
from apps.alerts.subjects import Event
from apps.portal.pages import (
    ACTION,
    FORM,
    MemberRequest,
    member_page,
    posted,
    refusal_as_message,
    refusal_in_form,
)
from apps.portal.polling import answer_poll

MESSAGES_PER_PAGE = 25


class NewWebhookForm(forms.Form):
    name = forms.CharField(max_length=100)
    kind = forms.ChoiceField(choices=Webhook.Kind)
    url = forms.CharField(label="URL", help_text="For Slack, an incoming webhook's URL.")
    events = forms.MultipleChoiceField(
        choices=Event, initial=Event.values, widget=forms.CheckboxSelectMultiple
    )


class WebhookForm(NewWebhookForm):
    kind = None  # type: ignore[assignment]
    url = forms.CharField(label="New URL", required=False, help_text="Leave it empty to keep it.")
    enabled = forms.BooleanField(label="Switched on", required=False)


@sensitive_post_parameters("url")
@member_page(Permission.MANAGE_SETTINGS, FORM)
def index(request: MemberRequest) -> HttpResponse:
    form, created = NewWebhookForm(posted(request)), None
    if form.is_valid():
        # No redirect follows, because the secret is shown only in this answer.
        with refusal_in_form(form):
            created = webhooks.create_webhook(
                actor=request.actor, organization=request.organization, **form.cleaned_data
            )
            form = NewWebhookForm()
    latest = WebhookMessage.objects.filter(webhook=OuterRef("pk"), attempts__gt=0)
    rows = webhooks.webhooks_of(request.organization).annotate(
        last_error=Subquery(latest.values("last_error")[:1])
    )
    context = {"section": "webhooks", "form": form, "created": created, "webhooks": rows}
    return render(request, "portal/webhooks.html", context)


@sensitive_post_parameters("url")
@member_page(Permission.MANAGE_SETTINGS, FORM)
def show(request: MemberRequest, webhook_id: int) -> HttpResponse:
    webhook = webhooks.access_webhook(request.organization, webhook_id)
    testing = webhook.messages.filter(event="test", due_at__isnull=False, last_error="")
    waiting = "test" if webhook.enabled and testing.exists() else ""
    if request.htmx:
        return answer_poll(request, waiting)
    initial = {"name": webhook.name, "events": webhook.events, "enabled": webhook.enabled}
    form = WebhookForm(posted(request), initial=initial)
    if form.is_valid():
        with refusal_in_form(form):
            changes = form.cleaned_data | {"url": form.cleaned_data["url"] or webhook.url}
            webhooks.update_webhook(actor=request.actor, webhook=webhook, **changes)
            messages.success(request, "Saved.")
            return redirect(request.path)
    page = Paginator(webhook.messages.all(), MESSAGES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "section": "webhooks",
        "webhook": webhook,
        "form": form,
        "page": page,
        "waiting": waiting,
        "any_given_up": webhook.messages.filter(due_at=None, sent_at=None).exists(),
    }
    return render(request, "portal/webhook.html", context)


@member_page(Permission.MANAGE_SETTINGS, ACTION)
def test(request: MemberRequest, webhook_id: int) -> HttpResponse:
    webhook = webhooks.access_webhook(request.organization, webhook_id)
    with refusal_as_message(request):
        webhooks.send_test(actor=request.actor, webhook=webhook)
        messages.success(request, "A test is on its way. The log shows the answer.")
    return redirect("portal:webhook", request.organization.slug, webhook.pk)


@member_page(Permission.MANAGE_SETTINGS, ACTION)
def send_again(request: MemberRequest, webhook_id: int) -> HttpResponse:
    webhook = webhooks.access_webhook(request.organization, webhook_id)
    count = webhooks.send_again(actor=request.actor, webhook=webhook)
    messages.success(request, f"{count} message{pluralize(count)} will be sent again.")
    return redirect("portal:webhook", request.organization.slug, webhook.pk)


@member_page(Permission.MANAGE_SETTINGS, ACTION)
def delete(request: MemberRequest, webhook_id: int) -> HttpResponse:
    webhook = webhooks.access_webhook(request.organization, webhook_id)
    webhooks.delete_webhook(actor=request.actor, webhook=webhook)
    messages.success(request, f"Deleted {webhook.name}.")
    return redirect("portal:webhooks", request.organization.slug)
