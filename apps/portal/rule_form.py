"""The form for one rule. Its kind decides which inputs it has; the engine decides what is valid."""

import re
from typing import Any

from django import forms

import scrapeqc
from scrapeqc.rules.kinds import KINDS, TYPES

TITLES = {
    "required": "Required field",
    "fill_rate": "Fill rate",
    "uniqueness": "Uniqueness",
    "type": "Type",
    "custom": "Allowed values",
    "stability": "Stability",
    "min_records": "Minimum records",
    "records_per_input": "Records per input",
    "size_change": "Size change",
    "completeness": "Completeness",
    "duplicates": "Duplicates",
}
# Each option's label and help, in the order of the form.
OPTIONS = {
    "field": ("Field", "Its exact name, such as price or seller.name."),
    "fields": ("Or several fields together", "One name a line."),
    "type": ("Type", ""),
    "format": ("Date format", "For dates that are not written as 2026-03-24: %d/%m/%Y."),
    "one_of": ("One of", 'One value a line. Put quotes around a number that is text: "42".'),
    "pattern": ("Pattern", "A regular expression."),
    "min": ("Min", ""),
    "max": ("Max", ""),
    "min_length": ("Min length", "In characters."),
    "max_length": ("Max length", "In characters."),
    "max_change": ("Max change", "Since the last delivery: an amount such as 5, or 50%."),
    "max_empty": ("Max empty fields (%)", "A record with more of its fields empty fails."),
    "threshold": ("Threshold", "The least % that must pass."),
    "table": ("Table", "Only for runs with named tables."),
}
THRESHOLDS = {
    "min_records": "The least number of records.",
    "size_change": "The most % by which the number of records may rise or fall.",
}
LISTS = ("fields", "one_of")
WORDS = ("field", "fields", "type", "format", "pattern", "table")
NUMBER = re.compile(r"-?(0|[1-9]\d{0,40})(\.\d+)?(e[-+]?\d+)?")


class RuleForm(forms.Form):
    def __init__(self, data: Any, kind: str, rule: scrapeqc.Rule | None = None) -> None:
        written = rule.to_dict() if rule else {}
        super().__init__(data, initial={name: _as_typed(name, v) for name, v in written.items()})
        self.kind = kind
        offered = {*KINDS[kind].options, *written, "threshold", "table"}
        for name, (label, hint) in OPTIONS.items():
            if name in offered:
                self.fields[name] = forms.CharField(
                    label=label,
                    help_text=hint,
                    required=name in KINDS[kind].required,
                    strip=name != "pattern",
                    widget=_widget(name),
                )
        threshold = self.fields["threshold"]
        threshold.help_text = THRESHOLDS.get(kind, threshold.help_text)
        if (default := KINDS[kind].default) is not None:
            threshold.widget.attrs["placeholder"] = f"{default:g}"
        if kind == "records_per_input":
            self.fields["field"].help_text = "The field that holds each record's input URL."
            self.fields["min"].help_text = "The least number of records for each input."

    def clean(self) -> None:
        if self.errors:
            return
        options = {name: _as_value(name, text) for name, text in self.cleaned_data.items() if text}
        try:
            self.rule = scrapeqc.load_rules([{"rule": self.kind, **options}]).rules[0]
        except scrapeqc.RulesError as error:
            self.add_error(error.option if error.option in self.fields else None, str(error))


def _widget(name: str) -> forms.Widget:
    if name == "type":
        return forms.Select(choices=[(each, each) for each in TYPES])
    if name in LISTS:
        return forms.Textarea({"rows": 3})
    return forms.TextInput({"list": "field-names"} if name == "field" else {})


def _as_value(name: str, text: str) -> Any:
    if name in LISTS:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        return lines if name in WORDS else [_scalar(line) for line in lines]
    if name in ("threshold", "max_empty"):
        text = text.removesuffix("%").strip()
    return text if name in WORDS else _scalar(text)


def _scalar(text: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    if number := NUMBER.fullmatch(text):
        return float(text) if number[2] or number[3] else int(text)
    return {"true": True, "false": False}.get(text, text)


def _as_typed(name: str, value: Any) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(_as_typed(name, each) for each in value)
    if not isinstance(value, str):
        return str(value).lower()
    plain = name in WORDS or (value and _scalar(value.strip()) == value)
    return value if plain else f'"{value}"'
