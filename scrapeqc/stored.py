"""The base of everything that the engine hands out to be kept as JSON, and its versions."""

from contextlib import suppress
from typing import Any, Self

import msgspec

from scrapeqc.errors import InputError


class _Versioned(msgspec.Struct):
    version: int


def refuse_newer(name: str, found: int, latest: int) -> None:
    if found > latest:
        raise InputError(
            f"version {found} of the {name} format, and this release reads up to version {latest}:"
            " upgrade ScrapeQC"
        )


class Stored(msgspec.Struct, kw_only=True):
    """Each has a `version`: its type lists those that are read, and its default is written."""

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.json.decode(self.to_json())
        return data

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def latest_version(cls) -> int:
        return int(next(f.default for f in msgspec.structs.fields(cls) if f.name == "version"))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls.from_json(msgspec.json.encode(data))

    @classmethod
    def from_json(cls, data: bytes | str) -> Self:
        try:
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            name = cls.__name__.lower()
            with suppress(msgspec.DecodeError):
                found = msgspec.json.decode(data, type=_Versioned).version
                refuse_newer(name, found, cls.latest_version())
            raise InputError(f"not a ScrapeQC {name} file: {error}") from error
