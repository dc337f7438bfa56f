"""Structs for JSON objects with known keys, which msgspec handles far faster than dicts."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

_REFUSED_IN_KEYS = re.compile(r'["\\\x00-\x1f]')


def fits_struct(key: str) -> bool:
    return not _REFUSED_IN_KEYS.search(key)


def struct_of(
    types: Mapping[str, Any], default: object = None, *, forbid_other_keys: bool = False
) -> type[msgspec.Struct]:
    """Its fields are in the order of the keys, each of which must fit."""
    names = {f"f{at}": key for at, key in enumerate(types)}
    fields = [(name, types[key], default) for name, key in names.items()]
    return msgspec.defstruct(
        "Object", fields, rename=names, forbid_unknown_fields=forbid_other_keys, gc=False
    )
