"""Turning users' input into rows that every database accepts."""

import re
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models

from apps.accounts.errors import Invalid

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """The text, with U+FFFD for each NUL or lone surrogate, which PostgreSQL refuses."""
    return _UNSTORABLE.sub("\ufffd", text)


def storable_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return storable(str(value))


def one_line(text: str) -> str:
    """A name as it is stored. Names end up in mail headers, which cannot hold a line break."""
    return " ".join(storable(text).split())


def validate(row: models.Model, fields: Iterable[str]) -> None:
    """Hold these fields to their model's validators, and name the first that fails."""
    wanted = set(fields)
    try:
        row.clean_fields(exclude={f.name for f in row._meta.fields if f.name not in wanted})
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        if field == NON_FIELD_ERRORS:
            raise Invalid(messages[0]) from error
        label = field.replace("_", " ").capitalize()
        raise Invalid(f"{label}: {messages[0]}", field) from error
