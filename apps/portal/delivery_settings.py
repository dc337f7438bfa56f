"""Whether and how a robot's runs are delivered."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.roles import Permission
from apps.portal.pages import FORM, MemberRequest, member_page, posted, refusal_in_form
from apps.robots.access import access_robot
from apps.robots.services import update_robot


class DeliveryForm(forms.Form):
    delivery = forms.BooleanField(
        required=False,
        label="Deliver this robot’s runs",
        help_text="Each run makes a snapshot, which the rules test. The first rule turns this on.",
    )
    ask_approval = forms.BooleanField(
        required=False,
        label="Always ask for approval",
        help_text="Otherwise a snapshot that passes every test is delivered at once.",
    )
    replace_snapshots = forms.BooleanField(
        required=False,
        label="A new snapshot replaces older undelivered ones",
        help_text="Turn this off if each run holds different records, such as one day’s news.",
    )


@member_page(Permission.MANAGE_ROBOTS, FORM)
def edit(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    initial = {name: getattr(robot, name) for name in DeliveryForm.base_fields}
    form = DeliveryForm(posted(request), initial=initial)
    if form.is_valid():
        with refusal_in_form(form):
            update_robot(actor=request.actor, robot=robot, **form.cleaned_data)
            messages.success(request, "Saved the delivery settings.")
            return redirect(request.path)
    return render(request, "portal/delivery_settings.html", {"robot": robot, "form": form})
