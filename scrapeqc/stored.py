"""The base of everything that the engine hands out to be kept as JSON."""

from typing import Any, Self

import msgspec

from scrapeqc.errors import InputError


class Stored(msgspec.Struct, kw_only=True):
    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.json.decode(self.to_json())
        return data

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        return cls.from_json(msgspec.json.encode(data))

    @classmethod
    def from_json(cls, data: bytes | str) -> Self:
        try:
            return msgspec.json.decode(data, type=cls)
        except msgspec.DecodeError as error:
            raise InputError(f"not a ScrapeQC {cls.__name__.lower()} file: {error}") from error
