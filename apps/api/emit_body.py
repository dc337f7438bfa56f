"""Reads an emit's body into JSON Lines, without making Python objects of its records."""

import gzip
import io
import json
import secrets
import zlib
from collections.abc import Callable

import msgspec
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from apps.accounts.errors import Invalid
from apps.runs.emits import Batch
from apps.runs.live import MAX_FORKS
from apps.runs.receiving import require_whole_body
from apps.runs.room import TooLarge
from scrapeqc.reading.limits import RECORD_BYTES

MAX_EMIT_BYTES = 32 * 2**20


class _Body(msgspec.Struct, forbid_unknown_fields=True):
    records: list[msgspec.Raw]
    table: str | None = None
    fork: int | None = None


_decode = msgspec.json.Decoder(_Body, strict=False).decode


def read_batch(request: Request) -> Batch:
    content = _content(request).removeprefix(b"\xef\xbb\xbf")
    restore: Callable[[bytes], bytes] = bytes
    try:
        try:
            body = _decode(content)
        except msgspec.DecodeError:
            content, restore = _disguise(content)
            body = _decode(content)
            body.table = json.loads(restore(json.dumps(body.table).encode()))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Invalid(f'Send {{"records": [...]}}, with optional table and fork. {error}') from None
    except RecursionError:
        raise Invalid("The body's JSON is nested too deeply.") from None
    if not 0 <= (body.fork or 0) < MAX_FORKS:
        raise Invalid(f"A fork is a number from 0 to {MAX_FORKS - 1}.", "fork")
    return Batch(restore(_lines(body.records)), len(body.records), body.table or "", body.fork or 0)


def _content(request: Request) -> bytes:
    if request.content_type.partition(";")[0].strip().lower() != "application/json":
        raise UnsupportedMediaType(request.content_type)
    content = _at_most(request._request.read(MAX_EMIT_BYTES + 1))
    require_whole_body(request)
    encoding = request.headers.get("Content-Encoding", "identity").strip().lower()
    if encoding == "identity":
        return content
    if encoding != "gzip":
        raise Invalid("The Content-Encoding must be gzip, or left out.")
    try:
        return _at_most(gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_EMIT_BYTES + 1))
    except (OSError, EOFError, zlib.error) as error:
        raise Invalid(f"The body is not valid gzip: {error}") from None


def _at_most(content: bytes) -> bytes:
    if len(content) > MAX_EMIT_BYTES:
        raise TooLarge(f"An emit may hold at most {MAX_EMIT_BYTES >> 20} MiB. Send smaller ones.")
    return content


def _disguise(content: bytes) -> tuple[bytes, Callable[[bytes], bytes]]:
    """Files may hold NaN, Infinity and lone surrogates, which strict JSON does not.

    Each is swapped for random digits, which are valid in and out of strings, and back afterwards.
    """
    swaps = {
        odd: prefix + b"%d" % (10**19 + secrets.randbelow(10**19))
        for odd, prefix in [
            (b"NaN", b""),
            (b"Infinity", b""),
            (rb"\ud", rb"\u0000"),
            (rb"\uD", rb"\u0000"),
        ]
    }
    for odd, digits in swaps.items():
        content = content.replace(odd, digits)

    def restore(text: bytes) -> bytes:
        for odd, digits in swaps.items():
            text = text.replace(digits, odd)
        return text

    return content, restore


def _lines(records: list[msgspec.Raw]) -> bytes:
    lines = [bytes(record) for record in records]
    for number, line in enumerate(lines, 1):
        if not line.startswith(b"{"):
            raise Invalid(f"Record {number} is not a JSON object. Nothing was stored.", "records")
        if len(line) > RECORD_BYTES:
            raise TooLarge(f"Record {number} is larger than the limit of {RECORD_BYTES >> 20} MiB.")
    # In valid JSON a line break can only be indentation.
    return b"".join([line.replace(b"\n", b"").replace(b"\r", b"") + b"\n" for line in lines])
