from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from apps.accounts.access import members_of
from apps.accounts.staff_admin import StaffAdmin, admin_link, staff_actor
from apps.qc.services import request_training
from apps.qc.thresholds import latest_training
from apps.robots.models import Robot
from apps.robots.services import create_robot, update_robot
from apps.runs.models import Run
from apps.runs.services import delete_robot


class RobotForm(forms.ModelForm[Robot]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            for name in ("owner", "clients"):
                field: Any = self.fields[name]
                field.queryset = members_of(self.instance.organization)

    def clean_identity(self) -> Any:
        return self.cleaned_data["identity"] or []


class TrainedFilter(admin.SimpleListFilter):
    title = parameter_name = "trained"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Yes"), ("no", "No")]

    def queryset(self, request: HttpRequest, robots: QuerySet[Any]) -> QuerySet[Any]:
        return robots.filter(thresholds__isnull=self.value() == "no") if self.value() else robots


@admin.register(Robot)
class RobotAdmin(StaffAdmin[Robot]):
    can_add = can_change = can_delete = True
    actions = buttons = ("train",)
    autocomplete_fields = ["organization"]
    form = RobotForm
    list_display = ["name", "slug", "organization", "owner", "latest_run", "qc"]
    list_filter = [TrainedFilter, "organization"]
    search_fields = ["name", "slug", "organization__name", "owner__user__email"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Robot]:
        latest = Run.objects.filter(robot=OuterRef("pk"))
        robots = super().get_queryset(request).select_related("organization", "owner__user")
        return robots.annotate(
            thresholds_id=F("thresholds"),
            latest_status=Subquery(latest.values("status")[:1]),
            latest_checked=Subquery(latest.values("checked")[:1]),
        )

    def get_fields(self, request: HttpRequest, obj: Robot | None = None) -> list[Any]:
        settings = ["expected_interval", "time_limit", "identity", "records_at", "keep_learning"]
        if obj is None:  # its people can be chosen once its organization is known
            return ["organization", "slug", "name", *settings]
        return [*self.get_readonly_fields(request, obj), "name", "owner", "clients", *settings]

    def get_readonly_fields(self, request: HttpRequest, obj: Robot | None = None) -> list[str]:
        return (
            ["organization", "slug", "latest_run", "qc", "training", "last_editor"] if obj else []
        )

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        kwargs["widgets"] = {
            "identity": forms.TextInput({"class": "vTextField"}),
            "clients": forms.CheckboxSelectMultiple,
        }
        kwargs["help_texts"] = {
            "expected_interval": "The usual time between runs, such as 06:00:00 or 1 day.",
            "identity": 'The fields that identify a record, as a JSON list: ["url"].',
        }
        return super().get_form(*args, **kwargs)

    @admin.display(ordering="latest_status")
    def latest_run(self, robot: Any) -> str:
        if not robot.latest_status:
            return "No runs yet"
        unchecked = robot.latest_status == Run.Status.OK and not robot.latest_checked
        text = "OK (not checked)" if unchecked else robot.latest_status
        return admin_link(text, "runs_run_changelist", query=f"?robot__id__exact={robot.pk}")

    @admin.display(description="Thresholds")
    def qc(self, robot: Any) -> str:
        if robot.thresholds_id is None:
            return "Not trained"
        return admin_link("Edit QC", "qc_thresholds_change", robot.thresholds_id)

    def training(self, robot: Robot) -> str:
        training = latest_training(robot)
        if training is None:
            return "Not asked for"
        outcome = "Under way" if training.pending else training.error or "Done"
        return format_html("{} (asked for by {})", outcome, training.requested_by)

    @admin.action(description="Train QC params")
    def train(self, request: HttpRequest, robots: QuerySet[Robot]) -> HttpResponse | None:
        return self.act_on_each(
            request,
            robots,
            "Training in the background",
            lambda actor, robot: request_training(actor=actor, robot=robot),
        )

    def save_model(self, request: HttpRequest, obj: Robot, form: Any, change: bool) -> None:
        actor = staff_actor(request)
        if change:
            changes = {name: form.cleaned_data[name] for name in form.changed_data}
            update_robot(actor=actor, robot=obj, **changes)
        else:
            obj.pk = create_robot(actor=actor, **form.cleaned_data).pk

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """The service has set the clients."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """A summary: Django would load and list every run."""
        runs = Run.objects.filter(robot__in=objs).count()
        what = [f"{robot}, with its thresholds, runs and uploaded files" for robot in objs]
        return what, {"robots": len(objs), "runs": runs}, set(), []

    def delete_model(self, request: HttpRequest, obj: Robot) -> None:
        delete_robot(actor=staff_actor(request), robot=obj)
