"""Steps through a JSON document of any size, holding one value at a time.

The standard decoder does the parsing. Unlike the streaming parsers, it takes the NaN that Python
scrapers write. Runs of strictly valid records pass through msgspec, which is far faster.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import msgspec
import numpy as np

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.json_records import RecordDecoder
from scrapeqc.reading.lines import byte_size

_CHUNK = 2**20
_TOKEN = re.compile(r"[^\s\ufeff]")
# A number or a literal that the end of the buffer has cut short can be this long.
_LONGEST_STUB = 64
# Few enough characters to stay in the processor's cache.
_PLAIN_AT_ONCE = 2**17
_FIRST_KEY = re.compile(r'\{\s*"[^"]*"')
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


class JsonStream:
    def __init__(self, name: str, file: TextIO) -> None:
        self.name = name
        self.decoder = RecordDecoder()
        self._file = file
        self._buffer = ""
        self._at = 0
        self._line, self._line_at = 1, 0
        self._tried_until = 0

    @property
    def line(self) -> int:
        self._line += self._buffer.count("\n", self._line_at, self._at)
        self._line_at = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not white space; empty at the end of the file."""
        if "!" <= (character := self._buffer[self._at : self._at + 1]) <= "~":
            return character
        while not (match := _TOKEN.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._refill():
                return ""
        self._at = match.start()
        return match[0]

    def value(self) -> tuple[Any, str]:
        """The next value, and its text."""
        self.peek()
        while True:
            self.decoder.repeated_key = None
            try:
                value, end = self.decoder.decode_at(self._buffer, self._at)
            except RecursionError:
                raise limits.too_deep(self.place) from None
            except json.JSONDecodeError as error:
                at_end = len(self._buffer) - error.pos < _LONGEST_STUB
                unterminated = error.msg.startswith("Unterminated string")
                if (at_end or unterminated) and self._refill():
                    continue
                rest = self._buffer[error.pos :].strip()
                self._at = error.pos
                cut = unterminated or (at_end and not rest.endswith(("]", "}")))
                raise self._error(error.msg.removesuffix(" at").lower(), cut) from None
            if len(self._buffer) - end >= _LONGEST_STUB or not self._refill():
                text, self._at = self._buffer[self._at : end], end
                if len(text) * 4 >= limits.RECORD_BYTES and byte_size(text) >= limits.RECORD_BYTES:
                    raise limits.record_too_large(self.place)
                return value, text

    def plain_objects(self) -> bytes:
        """Some of the next elements of an array, as lines, if they are all valid objects."""
        array, elements, end = self._plain_elements()
        if not elements or not (lines := _as_lines(elements)):
            return b""
        self._pass(array, end)
        return lines

    def pass_plain(self) -> None:
        """Quickly passes some of the next elements of an array, if the first is an object."""
        array, elements, end = self._plain_elements()
        if elements:
            self._pass(array, end)

    def _plain_elements(self) -> tuple[bytes, list[msgspec.Raw], int]:
        """Valid elements, as one array and each alone, and where the one that is left starts.

        That place is a guess, which decoding proves.
        """
        self.peek()
        start = self._at
        if start >= self._tried_until and (opening := _FIRST_KEY.match(self._buffer, start)):
            self._tried_until = start + _PLAIN_AT_ONCE
            end = max(start, self._buffer.rfind(opening[0], start, self._tried_until))
            with contextlib.suppress(ValueError, RecursionError):
                # The empty object stands for the element that is left.
                array = f"[{self._buffer[start:end]}{{}}]".encode()
                return array, _split(array)[:-1], end
        return b"", [], start

    def _pass(self, array: bytes, end: int) -> None:
        # Several times as fast as the count in `line`.
        breaks = np.count_nonzero(np.frombuffer(array, np.uint8) == ord("\n"))
        self._line = self.line + int(breaks)
        self._at = self._line_at = self._tried_until = end

    def elements(self) -> Iterator[None]:
        """Stops before each element of the next array, which the caller must then read."""
        return self._items("[", "]")

    def members(self) -> Iterator[str]:
        """Stops before each value of the next object, which the caller must then read."""
        for _ in self._items("{", "}"):
            if self.peek() != '"':
                raise self._error("expecting a key in double quotes", cut=not self.peek())
            key, _ = self.value()
            self._expect(":")
            yield key

    @property
    def place(self) -> str:
        return f"{self.name}, line {self.line}"

    def _items(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield None
            if self.peek() != closing:
                self._expect(",")
        self._at += 1

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._error(f"expecting '{character}'", cut=not found)
        self._at += 1

    def _refill(self) -> bool:
        unread = len(self._buffer) - self._at
        if unread > limits.RECORD_BYTES:
            raise limits.record_too_large(self.place)
        more = self._file.read(max(_CHUNK, unread))
        if more:
            self._line, self._line_at = self.line, 0
            self._tried_until -= self._at
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _error(self, why: str, cut: bool) -> InputError:
        if cut:
            return InputError(f"{self.name} is cut off: its JSON ends early, on line {self.line}")
        return InputError(f"{self.place}: not valid JSON ({why})")


def _as_lines(elements: list[msgspec.Raw]) -> bytes:
    """Empty unless all are objects."""
    lines = b"\n".join([*elements, b""])
    data = np.frombuffer(lines, np.uint8)
    ends = np.flatnonzero(data < ord(" "))
    if len(ends) > len(elements):  # They are indented.
        return _as_lines(_split(msgspec.json.format(b"[%b]" % b",".join(elements), indent=-1)))
    return lines if (data[ends - 1] == ord("}")).all() else b""
