"""How a robot's runs are resolved, and what people have told it."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from apps.accounts.access import one_or_404
from apps.accounts.roles import Permission
from apps.accounts.validation import storable
from apps.entities.access import default_reviews_of, group_reviews_of
from apps.entities.models import DefaultReview, GroupReview
from apps.entities.services import undo_review
from apps.portal.pages import ACTION, FORM, MemberRequest, member_page, posted, refusal_in_form
from apps.portal.robot_form import field_names
from apps.robots.access import access_robot
from apps.robots.services import update_robot

REVIEWS_PER_PAGE = 50


class EntityForm(forms.Form):
    resolve_runs = forms.BooleanField(
        required=False,
        label="Resolve every run",
        help_text="Otherwise only on request, or when there is a duplicates rule.",
    )
    entity_fields = forms.CharField(
        required=False,
        label="Fields to match on",
        help_text="With commas between them. Leave it empty to have them worked out.",
    )
    entity_column = forms.CharField(
        required=False, help_text="A field that already says which entity each record is."
    )
    normalize_by = forms.CharField(
        required=False,
        help_text="Count each value once per value of this field, such as a postcode.",
    )
    sigmas = forms.FloatField(
        label="Sigma multiple",
        help_text="The critical count is the mean count plus this many standard deviations.",
    )

    def clean_entity_fields(self) -> list[str]:
        return field_names(self.cleaned_data["entity_fields"])


@member_page(Permission.MANAGE_ROBOTS, FORM)
def edit(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    initial = {name: getattr(robot, name) for name in EntityForm.base_fields}
    initial["entity_fields"] = ", ".join(robot.entity_fields)
    form = EntityForm(posted(request), initial=initial)
    if form.is_valid():
        with refusal_in_form(form):
            changed = {name: form.cleaned_data[name] for name in form.changed_data}
            update_robot(actor=request.actor, robot=robot, **changed)
            messages.success(request, "Saved. The settings apply when a run is next resolved.")
            return redirect(request.path)
    groups = Paginator(group_reviews_of(robot).defer("pairs"), REVIEWS_PER_PAGE)
    context = {
        "robot": robot,
        "form": form,
        "defaults": default_reviews_of(robot),
        "page": groups.get_page(request.GET.get("page")),
    }
    return render(request, "portal/entity_settings.html", context)


@member_page(Permission.MANAGE_RULES, ACTION)
def undo(request: MemberRequest, slug: str) -> HttpResponse:
    robot = access_robot(request.organization, slug)
    key = request.POST.get("undo", "")
    review: DefaultReview | GroupReview = default_reviews_of(robot).filter(
        key=storable(key)
    ).first() or one_or_404(group_reviews_of(robot), key=key)
    undo_review(actor=request.actor, review=review)
    return go_back(request, reverse("portal:entity_settings", args=[robot.organization.slug, slug]))


def go_back(request: MemberRequest, otherwise: str) -> HttpResponse:
    """To the place in the list that the form was sent from."""
    back = request.POST.get("back", "")
    ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return HttpResponseRedirect(back if ours else otherwise)
