import re
from datetime import timedelta
from typing import Any

from django import forms
from django.utils.text import slugify

from apps.accounts.access import members_of
from apps.accounts.models import Member
from apps.robots.models import Robot
from apps.robots.spans import format_span, parse_span


class RobotForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="As your clients will see it in alerts.")
    slug = forms.SlugField(
        required=False,
        max_length=100,
        help_text="Its fixed name in URLs. Made from the name if empty.",
    )
    owner = forms.ModelChoiceField[Member](
        None,
        required=False,
        empty_label="Nobody",
        help_text="Who looks after it, and gets its alerts.",
    )
    clients = forms.ModelMultipleChoiceField[Member](
        None,
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "choices"}),
        help_text="They get an email when a run breaks.",
    )
    expected_interval = forms.CharField(
        required=False, help_text="The usual time between runs: 1 day, 6 hours."
    )
    time_limit = forms.CharField(
        required=False,
        help_text="A live run that is silent for this long is DEFUNCT. If empty, 30 minutes.",
    )
    identity = forms.CharField(
        required=False, help_text="The fields that identify a record, with commas between them."
    )
    records_at = forms.CharField(
        required=False,
        help_text="Where the records are in JSON with several arrays: data, shops.*.items.",
    )
    keep_learning = forms.BooleanField(
        required=False,
        label="Keep learning from each OK run",
        help_text="Once trained, thresholds follow the site as it slowly changes.",
    )

    def __init__(self, data: Any, member: Member, robot: Robot | None = None) -> None:
        initial = _settings_of(robot) if robot else {"owner": member.pk, "keep_learning": True}
        super().__init__(data, initial=initial)
        for name in ("owner", "clients"):
            field: Any = self.fields[name]
            field.queryset = members_of(member.organization)
            field.label_from_instance = lambda person: f"{person.email} ({person.role})"
        if robot:
            del self.fields["slug"]

    def clean_slug(self) -> str:
        name = self.cleaned_data.get("name", "")
        slug: str = self.cleaned_data["slug"] or slugify(name)[:100]
        if name and not slug:
            raise forms.ValidationError("Type a slug: this name has no Latin letters or digits.")
        return slug

    def clean_expected_interval(self) -> timedelta | None:
        return self._span("expected_interval")

    def clean_time_limit(self) -> timedelta:
        limit = self._span("time_limit")
        return Robot().time_limit if limit is None else limit

    def _span(self, name: str) -> timedelta | None:
        text = self.cleaned_data[name]
        interval = parse_span(text)
        if text and interval is None:
            raise forms.ValidationError("Type a number of minutes, hours, days or weeks: 6 hours.")
        return interval

    def clean_identity(self) -> list[str]:
        return field_names(self.cleaned_data["identity"])

    def changed_settings(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


def field_names(text: str) -> list[str]:
    return [name.strip() for name in re.findall(r'(?:"[^"]*"|[^,;])+', text)]


def _settings_of(robot: Robot) -> dict[str, Any]:
    interval = robot.expected_interval
    return {
        "name": robot.name,
        "owner": robot.owner_id,
        "clients": list(robot.clients.values_list("pk", flat=True)),
        "expected_interval": format_span(interval) if interval else "",
        "time_limit": format_span(robot.time_limit),
        "identity": ", ".join(robot.identity),
        "records_at": robot.records_at,
        "keep_learning": robot.keep_learning,
    }
