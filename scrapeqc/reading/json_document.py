"""Finds the records in a JSON document."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapeqc.errors import InputError
from scrapeqc.reading import limits
from scrapeqc.reading.fields import quoted_key
from scrapeqc.reading.json_records import RecordWriter
from scrapeqc.reading.json_stream import JsonStream
from scrapeqc.reading.lines import open_text
from scrapeqc.reading.shape import Shape
from scrapeqc.wording import counted, listed, printable

# Keys from the top of the document. None is `*`: each element, or each value.
RecordsPath = tuple[str | None, ...]

_STEP = re.compile(r'"(?:[^"\\]|\\.)*"|[^.]+')
_MOST_SUGGESTED = 8


class _NoShape(Shape):
    def add(self, record: dict[str, Any], depth: int = 1) -> None:
        pass


def parse_records_at(text: str) -> RecordsPath:
    steps = _STEP.findall(text.strip().removeprefix("$").replace("[]", ".*").replace("[*]", ".*"))
    try:
        return tuple(None if s == "*" else json.loads(s) if s[0] == '"' else s for s in steps)
    except ValueError:
        raise InputError(f"records_at has a quote that is not closed: {printable(text)}") from None


def write_document(
    path: Path, writer: RecordWriter, records_at: RecordsPath | None, *, in_bulk: bool = False
) -> None:
    """Write the records at the path in each top-level value of the file.

    `in_bulk` only copies them to the writer's target, and learns no shape.
    """
    if in_bulk:
        writer.shape = _NoShape()
    name = writer.name
    if records_at is None:
        records_at = _find_records(name, path)
        if records_at:
            writer.report.note(f"the records were found at {_written(records_at)}")
    arrays = found = 0
    with open_text(path) as file:
        stream = JsonStream(name, file)
        while first := stream.peek():
            arrays += first == "["
            found += _write_at(stream, records_at, writer, in_bulk)
    if not found:
        raise InputError(
            f"{name} has nothing at records_at {_written(records_at)}{_suggestion(name, path)}"
        )
    if arrays > 1:
        writer.report.note(f"{counted(arrays, 'JSON array')} follow each other; all were read")


def _write_at(stream: JsonStream, path: RecordsPath, writer: RecordWriter, in_bulk: bool) -> int:
    """Returns how often the path was there."""
    first = stream.peek()
    if not path:
        for _ in stream.elements() if first == "[" else [None]:
            if first == "[" and in_bulk and (lines := stream.plain_objects()):
                writer.target.write(lines)
            stream.peek()
            line = stream.line
            record, text = stream.value()
            if first == "[" or record is not None:
                writer.write(record, text, line, stream.decoder.repeated_key)
        return 1
    step, rest = path[0], path[1:]
    if first == "[" and step is None:
        counts = [_write_at(stream, rest, writer, in_bulk) for _ in stream.elements()]
        return sum(counts) if counts else 1
    if first == "[":
        return sum(_write_at(stream, path, writer, in_bulk) for _ in stream.elements())
    if first != "{":
        return _skip(stream)
    return sum(
        _write_at(stream, rest, writer, in_bulk) if step in (None, key) else _skip(stream)
        for key in stream.members()
    )


def _skip(stream: JsonStream) -> int:
    """Pass over a value, which may be larger than a record."""
    for _ in _arrays_in(stream, ()):
        pass
    return 0


def _find_records(name: str, path: Path) -> RecordsPath:
    with open_text(path) as file:
        stream = JsonStream(name, file)
        if stream.peek() != "{":
            return ()
        arrays = _outermost(dict(_arrays_in(stream, ())))
        if stream.peek():
            return ()
    filled = [at for at, has_records in arrays.items() if has_records]
    if len(filled) > 1:
        raise InputError(f"{name} holds several arrays of records{_suggestion(name, path)}")
    return next(iter(filled or arrays), ())


def _outermost(arrays: dict[RecordsPath, bool]) -> dict[RecordsPath, bool]:
    return {at: has_records for at, has_records in arrays.items() if None not in at}


def _arrays_in(stream: JsonStream, at: RecordsPath) -> Iterator[tuple[RecordsPath, bool]]:
    """Each array that is empty or holds objects, and whether it does hold some."""
    if len(at) > limits.NESTING:
        raise limits.too_deep(stream.place)
    first = stream.peek()
    if first == "{":
        for key in stream.members():
            yield from _arrays_in(stream, (*at, key))
    elif first == "[":
        elements = objects = 0
        for _ in stream.elements():
            elements += 1
            objects += stream.peek() == "{"
            if elements == 1:
                yield from _arrays_in(stream, (*at, None))
            else:
                stream.pass_plain()
                stream.value()
        if objects or not elements:
            yield at, objects > 0
    else:
        stream.value()


def _suggestion(name: str, path: Path) -> str:
    with open_text(path) as file:
        arrays = dict(_arrays_in(JsonStream(name, file), ()))
    places = [_written(at) for at, has_records in arrays.items() if at and has_records]
    choices = listed(places, _MOST_SUGGESTED, joiner="or")
    return f"; set records_at to one of: {choices}" if places else ""


def _written(path: RecordsPath) -> str:
    return printable(".".join("*" if key is None else quoted_key(key) for key in path))
