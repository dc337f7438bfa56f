from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from apps.accounts.staff_admin import StaffAdmin
from apps.approvals.models import ONCE_DELIVERED, RuleVersion, Snapshot, SnapshotTest

SUMMARY = ("robot", "organization", "state", "finished_at", "rows", "failed_count")
TEST_COLUMNS = ("Test", "Result", "Found", "Explanation", "Decision", "Decided by", "Reason")


class DeliveryFilter(admin.SimpleListFilter):
    title = parameter_name = "delivery"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("any", "Deliveries, withdrawn ones too")]

    def queryset(self, request: HttpRequest, snapshots: QuerySet[Snapshot]) -> QuerySet[Snapshot]:
        return snapshots.filter(state__in=ONCE_DELIVERED) if self.value() else snapshots


@admin.register(Snapshot)
class SnapshotAdmin(StaffAdmin[Snapshot]):
    fields = [
        *SUMMARY,
        "run",
        "its_tests",
        "rules_tested_by",
        "note",
        "reason",
        "replaced_by",
        "sent_at",
        "auto_deliver_at",
        "delivered_at",
        "delivered_as",
        "delivered_by",
        "withdrawn_at",
        "withdrawn_by",
    ]
    list_display = ["__str__", *SUMMARY, "delivered_at", "delivered_as"]
    list_filter = ["state", DeliveryFilter, "delivered_as", "finished_at", "organization"]
    list_select_related = ["robot", "organization"]
    search_fields = ["=id", "robot__name", "robot__slug"]

    @admin.display(description="Tests")
    def its_tests(self, snapshot: Snapshot) -> str:
        head = format_html_join("", "<th>{}</th>", ([column] for column in TEST_COLUMNS))
        row = "<tr>" + "<td>{}</td>" * len(TEST_COLUMNS) + "</tr>"
        rows = format_html_join("", row, map(_cells, snapshot.tests.defer("stored")))
        return format_html("<table><tr>{}</tr>{}</table>", head, rows)

    def rules_tested_by(self, snapshot: Snapshot) -> str:
        return format_html("<pre>{}</pre>", snapshot.rules.to_yaml())


def _cells(test: SnapshotTest) -> list[str]:
    found = [test.description, test.get_result_display(), test.message]
    return [*found, test.explanation, test.get_decision_display(), test.decided_by, test.reason]


@admin.register(RuleVersion)
class RuleVersionAdmin(StaffAdmin[RuleVersion]):
    list_display = ["__str__", "robot", "organization", "changed", "changed_by", "created_at"]
    fields = [
        "robot",
        "organization",
        "changed",
        "changed_by",
        "created_at",
        "by_customer",
        "rules_file",
    ]
    list_filter = ["by_customer", "created_at", "organization"]
    list_select_related = ["robot", "organization"]
    ordering = ["-pk"]
    search_fields = ["robot__name", "robot__slug", "changed_by"]

    @admin.display(description="Changes")
    def changed(self, version: RuleVersion) -> str:
        return format_html_join("", "<div>{}</div>", ([change] for change in version.changes))

    def rules_file(self, version: RuleVersion) -> str:
        return format_html("<pre>{}</pre>", version.rules.to_yaml())
