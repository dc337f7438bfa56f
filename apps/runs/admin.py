from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, path
from django.utils.html import format_html_join
from django.utils.text import Truncator

from apps.accounts.access import one_or_404
from apps.accounts.staff_admin import StaffAdmin, admin_link, staff_actor
from apps.qc.services import mark_run
from apps.runs.access import access_run_file
from apps.runs.downloads import as_download
from apps.runs.models import Run, Status
from apps.runs.services import check_again
from apps.runs.source import FilesRemoved


@admin.register(Run)
class RunAdmin(StaffAdmin[Run]):
    actions = buttons = ("mark_ok", "mark_qc_fail", "check_runs_again")
    change_form_template = "admin/run.html"
    fields = [
        "robot",
        "organization",
        "state",
        "found",
        "uploaded_files",
        "files_removed_at",
        "mode",
        "finished_at",
        "duration",
        "emits",
        "created_at",
        "created_by",
        "marked_at",
        "marked_by",
    ]
    list_display = ["__str__", "robot", "organization", "state", "finished_at", "rows", "cause"]
    list_filter = ["status", "mode", "finished_at", "organization"]
    list_select_related = ["robot", "organization"]
    search_fields = ["=id", "robot__name", "robot__slug", "first_finding"]

    def get_urls(self) -> list[URLPattern]:
        download = self.admin_site.admin_view(self.download)
        route = path("<int:run_id>/files/<int:file_id>/", download, name="runs_run_download")
        return [route, *super().get_urls()]

    def download(self, request: HttpRequest, run_id: int, file_id: int) -> HttpResponseBase:
        run = one_or_404(Run.objects.all(), pk=run_id)
        try:
            return as_download(access_run_file(staff_actor(request), run, file_id))
        except FilesRemoved as error:
            messages.error(request, error.message)
            return redirect("admin:runs_run_change", run.pk)

    @admin.display(description="Status", ordering="status")
    def state(self, run: Run) -> str:
        if run.status == run.marked_status:
            return f"{run.status} (marked)"
        return "OK (not checked)" if run.status == Status.OK and not run.checked else run.status

    @admin.display(description="First finding")
    def cause(self, run: Run) -> str:
        return Truncator(run.first_finding).chars(100)

    @admin.display(description="Findings")
    def found(self, run: Run) -> str:
        return format_html_join("", "<div>{}</div>", ([f.message] for f in run.findings)) or "None"

    @admin.display(description="Files")
    def uploaded_files(self, run: Run) -> str:
        files = [
            (admin_link(f, "runs_run_download", run.pk, f.pk), filesizeformat(f.size), f.sha256)
            for f in run.files.all()
        ]
        return format_html_join("", '<div>{} ({}) <span class="quiet">{}</span></div>', files)

    @admin.action(description="Mark OK")
    def mark_ok(self, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
        return self._mark(request, runs, Status.OK)

    @admin.action(description="Mark QC_FAIL")
    def mark_qc_fail(self, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
        return self._mark(request, runs, Status.QC_FAIL)

    @admin.action(description="Check again")
    def check_runs_again(self, request: HttpRequest, runs: QuerySet[Run]) -> HttpResponse | None:
        # Oldest first, since each may belong to the next one's baseline.
        return self.act_on_each(
            request,
            runs.order_by("finished_at", "pk"),
            "Checking again in the background",
            lambda actor, run: check_again(actor=actor, run=run),
        )

    def _mark(self, request: HttpRequest, runs: QuerySet[Run], status: str) -> HttpResponse | None:
        return self.act_on_each(
            request,
            runs,
            f"Marked {status}",
            lambda actor, run: mark_run(actor=actor, run=run, status=status),
        )
