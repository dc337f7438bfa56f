"""How a mistake in rules is reported."""

import difflib
from collections.abc import Collection

from scrapeqc.errors import InputError
from scrapeqc.wording import printable


class RulesError(InputError):
    """`position` counts rules from 0, and `option` is the key at fault. Either may be None."""

    def __init__(
        self, message: str, position: int | None = None, option: str | None = None
    ) -> None:
        super().__init__(printable(message, 600))
        self.position = position
        self.option = option


def closest(word: str, known: Collection[str]) -> str | None:
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word[:200].lower(), by_lower_case, 1)
    return by_lower_case[matches[0]] if matches else None


def no_such(what: str, word: str, known: Collection[str]) -> str:
    match = closest(word, known)
    return f"no such {what}: {word}" + (f"; did you mean {match}?" if match else "")


def suggestion(word: str, known: Collection[str]) -> str:
    match = closest(word, known)
    return f"did you mean {match}?" if match else f"use one of: {', '.join(known)}"
