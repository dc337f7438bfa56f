"""Fields, and how their names are written."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

# The keys that lead to a value. None steps into the elements of a list.
KeyPath = tuple[str | None, ...]

_NEEDS_QUOTES = re.compile(r'[./\["\x00-\x1f]|^$')


def quoted_key(key: str) -> str:
    return json.dumps(key, ensure_ascii=False) if _NEEDS_QUOTES.search(key) else key


def as_names(names: str | Sequence[str] | None) -> list[str]:
    """A lone string is one name, not a sequence of letters."""
    return [names] if isinstance(names, str) else list(names or ())


def table_prefix(table: str | None) -> str:
    return "" if table is None else f"{quoted_key(table)}/"


@dataclass(frozen=True)
class Field:
    path: KeyPath

    @cached_property
    def name(self) -> str:
        steps = ("[]" if key is None else f".{quoted_key(key)}" for key in self.path)
        return "".join(steps)[1:]

    @cached_property
    def salt(self) -> int:
        """An odd factor for its keys, so that a sum of keys tells which field held which value."""
        return int.from_bytes(hashlib.blake2b(self.name.encode(), digest_size=8).digest()) | 1

    @cached_property
    def list_path(self) -> KeyPath:
        """The path to the elements of the innermost list that holds the field, if any."""
        steps_in = [at + 1 for at, key in enumerate(self.path) if key is None]
        return self.path[: max(steps_in, default=0)]
