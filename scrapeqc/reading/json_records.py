"""Reads JSON records in Python, and writes the sound ones as lines that DuckDB takes."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.known_lines import KnownLines
from scrapeqc.reading.lines import LineReader, NumberedLine, Taken, is_torn
from scrapeqc.reading.plain_lines import stretches
from scrapeqc.reading.report import Report
from scrapeqc.reading.shape import Shape, TooDeepError

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# Escaped backslashes are matched too, so that what follows one is not taken for an escape.
_WHOLE_PAIR = re.compile(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s,\ufeff]*")
_FEW_KEYS = 100


class RecordDecoder:
    """Decodes JSON, and notices a key that is given twice in one object."""

    def __init__(self) -> None:
        self.repeated_key: str | None = None
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object, strict=False)

    def decode_at(self, text: str, start: int) -> tuple[Any, int]:
        try:
            return self._decoder.raw_decode(text, start)
        except json.JSONDecodeError:
            raise
        except ValueError:
            # Python refuses integers of thousands of digits. DuckDB takes them as infinite.
            self._decoder = json.JSONDecoder(
                object_pairs_hook=self._object, strict=False, parse_int=_integer
            )
            return self._decoder.raw_decode(text, start)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            self.repeated_key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        return record


def _integer(digits: str) -> float:
    return float(digits) if len(digits) > sys.get_int_max_str_digits() else int(digits)


class RecordWriter:
    """Learns the shape of each sound record, and writes it as one line."""

    def __init__(self, name: str, target: BinaryIO, report: Report, unit: str = "line") -> None:
        self.name = name
        self.unit = unit
        self.target = target
        self.report = report
        self.shape = Shape()
        self.records = 0
        # Whether any record was left out or written differently.
        self.changed = False
        self._known_lines = lru_cache(1)(KnownLines)

    def write(self, record: Any, text: str, line: int, repeated_key: str | None = None) -> None:
        if type(record) is not dict:
            self.damaged("not an object", line)
        elif is_torn(text):
            self.damaged("not valid UTF-8", line)
        else:
            if repeated_key is not None or _is_awkward(text):
                try:
                    record, text = self._mended(record, repeated_key)
                except RecursionError:
                    raise self._too_deep(line) from None
            self._add([record], [text], line)

    def write_plain(self, records: list[dict[str, Any]], texts: list[str], first_line: int) -> None:
        """Records from lines in a row, which are known to be sound and to need no mending."""
        self._add(records, texts, first_line)

    def _add(self, records: list[dict[str, Any]], texts: list[str], first_line: int) -> None:
        for line, record in enumerate(records, first_line):
            try:
                self.shape.add(record)
            except (TooDeepError, RecursionError):
                raise self._too_deep(line) from None
            if self.shape.width > limits.FIELDS:
                raise limits.too_many_fields(self.name)
        self.records += len(records)
        self.target.write("\n".join([*texts, ""]).encode())

    def _too_deep(self, line: int) -> InputError:
        return limits.too_deep(f"{self.name}, {self.unit} {line}")

    def damaged(self, why: str, line: int) -> None:
        self.changed = True
        self.report.damaged(why, line)

    def _mended(self, record: dict[str, Any], repeated_key: str | None) -> tuple[Any, str]:
        text, halves = _LONE_SURROGATE.subn("\ufffd", json.dumps(record, ensure_ascii=False))
        if halves:
            self.report.note("half of a surrogate pair (a cut-off emoji) was read as \ufffd")
        if repeated_key is not None:
            self.report.note("an object gives one key twice; the last value was read")
        self.changed = True
        return json.loads(text) if halves else record, text

    def write_file(self, path: Path) -> None:
        """A block with anything new or odd is read line by line, and the others in bulk."""
        reader = LineReader(self.name, path)
        while reader.has_more():
            self.write_lines(reader.rest_of_block())
            if self.takes_bulk:
                reader.offer(self._take)

    @property
    def takes_bulk(self) -> bool:
        """In bulk each record has room for every key, which is a waste where it has few of many."""
        shape = self.shape
        return shape.width * shape.objects < 4 * shape.keys.total() + _FEW_KEYS * shape.objects

    def _take(self, block: bytes, first_line: int) -> Taken:
        lines = block.replace(b"\r\n", b"\n") if b"\r" in block else block
        keys, nested = tuple(self.shape.keys), frozenset({*self.shape.within, *self.shape.elements})
        if not (found := self._known_lines(keys, nested).read(lines)):
            return Taken()
        count, values = found
        try:
            for key, own in values.items():
                self.shape.add_inside(key, own)
        except (TooDeepError, RecursionError):
            return Taken()  # so that the refusal names the line
        self.records += count
        self.target.write(lines)
        return Taken(len(block), count)

    def write_lines(self, lines: Iterable[NumberedLine]) -> None:
        decoder = RecordDecoder()
        for first_line, texts, records in stretches(lines):
            if records is not None:
                self.write_plain(records, texts, first_line)
            else:
                for line, text in enumerate(texts, first_line):
                    self._write_carefully(text, line, decoder)

    def _write_carefully(self, text: str, line: int, decoder: RecordDecoder) -> None:
        try:
            values = list(_values_in(text, decoder))
        except RecursionError:
            raise self._too_deep(line) from None
        except ValueError:
            self.damaged("not valid JSON", line)
            return
        for record, source, repeated_key in values:
            self.changed |= len(source) != len(text)
            self.write(record, source, line, repeated_key)


def blank_torn_lines(lines: Iterable[str], report: Report) -> Iterator[str]:
    """The lines, with an empty one for each that is not JSON, so that the rest keep their place."""
    decoder = RecordDecoder()
    for number, line in enumerate(lines, 1):
        try:
            list(_values_in(line, decoder))
        except ValueError:
            report.damaged("not valid JSON", number)
            line = ""
        except RecursionError:
            pass  # Whoever reads the line names the limit.
        yield line.rstrip() + "\n"


def _values_in(line: str, decoder: RecordDecoder) -> Iterator[tuple[Any, str, str | None]]:
    """Usually one, but two writers that append to one file can lose the line break between."""
    end = 0
    while (start := _SPACE.match(line, end).end()) < len(line):  # type: ignore[union-attr]
        decoder.repeated_key = None
        value, end = decoder.decode_at(line, start)
        yield value, line[start:end], decoder.repeated_key


_CONTROL = bytes(range(0x20))


def _is_awkward(text: str) -> bool:
    """Whether DuckDB may refuse the text: it has line breaks, raw tabs or half a pair."""
    encoded = text.encode(errors="surrogatepass")
    if len(encoded.translate(None, _CONTROL)) < len(encoded):
        return True
    return "\\" in text and _SURROGATE_ESCAPE.search(_WHOLE_PAIR.sub("", text)) is not None
