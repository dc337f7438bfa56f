"""What every page of Django admin shares. Staff change nothing but through the services."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from django.contrib import admin, messages
from django.contrib.admin.utils import model_ngettext
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from apps.accounts.actors import Actor
from apps.accounts.errors import ServiceError
from apps.accounts.models import User

Row = TypeVar("Row", bound=Model)


def staff_actor(request: HttpRequest) -> Actor:
    return Actor.for_staff(cast(User, request.user))


def admin_link(text: object, page: str, *args: object, query: str = "") -> str:
    return format_html('<a href="{}{}">{}</a>', reverse(f"admin:{page}", args=args), query, text)


class StaffAdmin(admin.ModelAdmin[Row]):
    """Being staff is the only permission. A page is read only until it opens a door below."""

    can_add = can_change = can_delete = False
    # The actions that also stand as buttons on one row's page.
    buttons: tuple[str, ...] = ()

    change_form_template = "admin/row.html"
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False
    view_on_site = False  # the portal's pages are for members

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can_add and self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.can_change and self.has_module_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.can_delete and self.has_module_permission(request)

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        buttons = [self.get_action(name) for name in self.buttons] if object_id else []
        context = {"buttons": buttons, **(extra_context or {})}
        try:
            return super().changeform_view(request, object_id, form_url, context)
        except ServiceError as error:
            # The transaction is undone. Go through once more, to show the form with the refusal.
            request.META["scrapeqc.refusal"] = error
            return super().changeform_view(request, object_id, form_url, context)

    def get_form(
        self, request: HttpRequest, obj: Row | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form_class: Any = super().get_form(request, obj, change, **kwargs)
        refusal = request.META.get("scrapeqc.refusal")
        if refusal is None:
            return form_class

        field, message = getattr(refusal, "field", None), refusal.message

        class Refused(form_class):  # type: ignore[misc]
            def clean(self) -> None:
                self.add_error(field if field in self.fields else None, message)

        return Refused

    def act_on_each(
        self, request: HttpRequest, rows: Iterable[Row], done: str, act: Callable[[Actor, Row], Any]
    ) -> HttpResponse | None:
        """The body of an action: one refusal does not stop the other rows."""
        count = 0
        for row in rows:
            try:
                act(staff_actor(request), row)
                count += 1
            except ServiceError as error:
                messages.error(request, f"{row}: {error.message}")
        if count:
            messages.success(request, f"{done}: {count} {model_ngettext(self.opts, count)}.")
        if row_id := request.POST.get("back_to"):
            return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", row_id)
        return None
