import json
from typing import Any

from allauth.account.admin import EmailAddress
from django.contrib import admin, messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.admin import Group  # type: ignore[attr-defined]
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from apps.accounts import services
from apps.accounts.access import memberships_of
from apps.accounts.admin_forms import MemberForm, UserForm
from apps.accounts.errors import Invalid, ServiceError
from apps.accounts.keys import revoke_key
from apps.accounts.limits import LIMIT_FIELDS, set_limits
from apps.accounts.models import ApiKey, AuditEntry, Deletion, Member, Organization, User
from apps.accounts.roles import Role
from apps.accounts.staff_admin import StaffAdmin, admin_link, staff_actor
from apps.accounts.users import save_user
from apps.pipeline.deleting import delete_organization
from apps.runs.room import stored_bytes


def login(request: HttpRequest, extra_context: Any = None) -> HttpResponse:
    """Admin's own form would be a way round the portal's limit on failed logins."""
    if not request.user.is_authenticated:
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
    if not request.user.is_staff:
        raise PermissionDenied("Only staff may use Django admin.")
    return redirect("admin:index")


admin.site.login = login  # type: ignore[method-assign]
admin.site.site_header = admin.site.site_title = "ScrapeQC admin"
admin.site.index_title = "All organizations"
admin.site.enable_nav_sidebar = False  # the lists need its room
admin.site.disable_action("delete_selected")
# Roles take the place of groups, and a login's address changes only on its user's page.
# Both are imported from their admin modules, so that they are registered by now.
admin.site.unregister([Group, EmailAddress])


@admin.register(User)
class UserAdmin(StaffAdmin[User]):
    can_add = can_change = True
    form = UserForm
    list_display = ["email", "name", "is_active", "is_staff", "last_login"]
    list_filter = ["is_staff", "is_active", "memberships__organization"]
    search_fields = ["email", "name"]

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["organizations", "date_joined", "last_login"] if obj else []

    def organizations(self, user: User) -> str:
        links = [
            (admin_link(m.organization, "accounts_organization_change", m.organization_id), m.role)
            for m in memberships_of(user)
        ]
        return format_html_join(", ", "{} ({})", links) or "None"

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        is_self = obj.pk == request.user.pk
        if is_self and not (obj.is_active and obj.is_staff):
            raise Invalid("You cannot lock yourself out. Ask another of the staff.")
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        password = changes.pop("new_password", "")
        saved = save_user(actor=staff_actor(request), user=obj, password=password, **changes)
        obj.pk = saved.pk
        if is_self and password:
            update_session_auth_hash(request, saved)


class MemberInline(admin.TabularInline[Member, Organization]):
    model = Member
    form = MemberForm
    extra = 0

    def get_queryset(self, request: HttpRequest) -> QuerySet[Member]:
        return super().get_queryset(request).select_related("user", "organization")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    has_view_permission = has_change_permission = has_delete_permission = has_add_permission


@admin.register(Organization)
class OrganizationAdmin(StaffAdmin[Organization]):
    can_add = can_change = can_delete = True
    delete_confirmation_template = "admin/delete_organization.html"
    inlines = [MemberInline]
    list_display = ["name", "slug", "data_qc_enabled", "members", "created_at"]
    list_filter = ["data_qc_enabled"]
    ordering = ["name", "pk"]
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Organization]:
        remaining = super().get_queryset(request).filter(deletion=None)
        return remaining.annotate(member_count=Count("member"))

    def get_fields(self, request: HttpRequest, obj: Organization | None = None) -> list[Any]:
        return [
            "name",
            "slug",
            "data_qc_enabled",
            *LIMIT_FIELDS,
            *(["storage_used", "see_also"] if obj else []),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug", "storage_used", "see_also"] if obj else []

    @admin.display(ordering="member_count")
    def members(self, organization: Any) -> int:
        return int(organization.member_count)

    def storage_used(self, organization: Organization) -> str:
        return filesizeformat(stored_bytes(organization))

    def see_also(self, organization: Organization) -> str:
        lists = {
            "Robots": "robots_robot",
            "Runs": "runs_run",
            "API keys": "accounts_apikey",
            "Audit trail": "accounts_auditentry",
            "Outbox": "alerts_outboxemail",
        }
        query = f"?organization__id__exact={organization.pk}"
        links = [
            [admin_link(text, f"{page}_changelist", query=query)] for text, page in lists.items()
        ]
        return format_html_join(" · ", "{}", links)

    def save_model(self, request: HttpRequest, obj: Organization, form: Any, change: bool) -> None:
        actor = staff_actor(request)
        if not change:
            obj.pk = services.create_organization(actor=actor, slug=obj.slug, name=obj.name).pk
            obj._state.adding = False
        elif "name" in form.changed_data:
            services.rename_organization(actor=actor, organization=obj, name=obj.name)
        services.switch_data_qc(actor=actor, organization=obj, enabled=obj.data_qc_enabled)
        set_limits(actor=actor, organization=obj, **{n: form.cleaned_data[n] for n in LIMIT_FIELDS})

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        actor = staff_actor(request)
        formset.save(commit=False)  # only sorts the rows into new, changed and deleted
        # New admins first, so that an organization can change hands in one save.
        for row in formset.saved_forms:
            if row.instance.pk is None:
                row.instance.user = services.add_member(
                    actor=actor,
                    organization=form.instance,
                    email=row.cleaned_data["email"],
                    role=row.cleaned_data["role"],
                ).user
        changed = [member for member, _ in formset.changed_objects]
        for member in sorted(changed, key=lambda member: member.role != Role.ADMIN):
            services.change_role(actor=actor, member=member, role=member.role)
        for member in formset.deleted_objects:
            services.remove_member(actor=actor, member=member)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Nothing: Django would load and list every row."""
        return [], {}, set(), []

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        try:
            return super().delete_view(request, object_id, extra_context)
        except ServiceError as error:
            messages.error(request, error.message)
            return redirect("admin:accounts_organization_delete", object_id)

    def delete_model(self, request: HttpRequest, obj: Organization) -> None:
        confirm = request.POST.get("confirm", "")
        delete_organization(actor=staff_actor(request), organization=obj, confirm=confirm)


@admin.register(Deletion)
class DeletionAdmin(StaffAdmin[Deletion]):
    list_display = fields = ("slug", "requested_by", "requested_at", "finished_at")
    search_fields = ["slug", "requested_by"]


@admin.register(ApiKey)
class ApiKeyAdmin(StaffAdmin[ApiKey]):
    actions = buttons = ("revoke",)
    list_display = fields = (
        "name",
        "organization",
        "prefix",
        "role",
        "created_by",
        "created_at",
        "last_used_at",
        "revoked_at",
    )
    list_filter = ["role", ("revoked_at", admin.EmptyFieldListFilter), "organization"]
    list_select_related = ["organization", "created_by__user"]
    search_fields = ["name", "prefix", "created_by__user__email"]

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> HttpResponse | None:
        return self.act_on_each(
            request, keys, "Revoked", lambda actor, key: revoke_key(actor=actor, key=key)
        )


@admin.register(AuditEntry)
class AuditEntryAdmin(StaffAdmin[AuditEntry]):
    list_display = ("created_at", "organization", "actor", "action", "target")
    fields = [*list_display, "target_type", "target_id", "what_changed"]
    list_filter = ["created_at", "action", "organization"]
    list_select_related = ["organization"]
    search_fields = ["actor", "action", "target"]

    def what_changed(self, entry: AuditEntry) -> str:
        return format_html("<pre>{}</pre>", json.dumps(entry.details, indent=2, ensure_ascii=False))
