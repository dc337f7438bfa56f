from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from apps.accounts.access import one_or_404
from apps.accounts.staff_admin import StaffAdmin, staff_actor
from apps.qc.models import Thresholds
from apps.qc.services import turn_off_qc
from apps.qc.threshold_form import Sheet, by_field, listing, save_sheet
from apps.qc.thresholds import threshold_table


@admin.register(Thresholds)
class ThresholdsAdmin(StaffAdmin[Thresholds]):
    can_change = can_delete = True
    list_display = ["robot", "organization", "runs", "edited_metrics", "trained_at", "trained_by"]
    list_filter = ["organization"]
    ordering = ["robot__name", "pk"]
    search_fields = ["robot__name", "robot__slug", "organization__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Thresholds]:
        thresholds = super().get_queryset(request).defer("learned")
        return thresholds.select_related("organization", "robot__organization")

    def runs(self, thresholds: Thresholds) -> int:
        return thresholds.run_count

    def edited_metrics(self, thresholds: Thresholds) -> int:
        return len(thresholds.edits)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        stored = one_or_404(self.get_queryset(request), pk=object_id)
        rows = by_field(threshold_table(stored.robot))
        listed = listing(rows, request.GET)
        if request.method == "POST":
            sheet = Sheet(rows, request.POST)
            if save_sheet(request, staff_actor(request), stored.robot, sheet):
                return redirect(request.get_full_path())
        else:
            sheet = Sheet(list(listed["page"]))
        context = {
            **self.admin_site.each_context(request),
            "title": f"Edit QC: {stored.robot}",
            "opts": self.opts,
            "original": stored,
            **listed,
            "lines": sheet.lines,
        }
        return TemplateResponse(request, "admin/thresholds.html", context)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        what = [f"{stored}, with every typed bound. The runs are kept." for stored in objs]
        return what, {"thresholds": len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Thresholds) -> None:
        turn_off_qc(actor=staff_actor(request), robot=obj.robot)
