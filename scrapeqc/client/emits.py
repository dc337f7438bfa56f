"""A live run's emits, which wait on disk so that neither an outage nor a crash loses them.

Each is a file: its table on the first line, then one record a line.
"""

import json
import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from scrapeqc.client.connection import Connection
from scrapeqc.client.unsent import Unsent

# Well under the portal's limit for one emit.
EMIT_BYTES = 4 * 2**20

_encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


def encode(record: Mapping[str, Any]) -> bytes:
    if not isinstance(record, Mapping):
        raise TypeError(f"a record is a mapping of fields to values, not {type(record).__name__}")
    try:
        return _encoder.encode(dict(record))
    except UnicodeEncodeError:  # half of a surrogate pair, as in a text that was cut short
        return json.dumps(dict(record), ensure_ascii=False, default=str).encode(errors="replace")


class OpenEmit:
    def __init__(self, folder: Path, number: int, table: str | None) -> None:
        self.records = self.size = 0
        self._path = folder / f"{number:012}.open"
        self._file: BinaryIO = self._path.open("wb", buffering=0)
        self._append(msgspec.json.encode(table))

    def write(self, line: bytes) -> None:
        self._append(line)
        self.records += 1
        self.size += len(line)

    def _append(self, line: bytes) -> None:
        """All of the line or none, since a scraper may go on after the error of a full disk."""
        rest = whole = line + b"\n"
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.truncate(self._file.seek(len(rest) - len(whole), os.SEEK_CUR))
            raise

    def seal(self) -> None:
        self._file.close()
        self._path.rename(self._path.with_suffix(".emit"))


class Sender:
    """Each call has a key of its own that is kept on disk, so any of them can be repeated."""

    def __init__(self, connection: Connection, unsent: Unsent) -> None:
        self._connection, self._unsent, self._manifest = connection, unsent, unsent.manifest
        self.on_sent: Callable[[int], object] = lambda records: None

    def send_emits(self, stop: threading.Event | None = None) -> int:
        manifest = self._manifest
        if manifest.run is None:
            body = msgspec.json.encode(manifest.fields)
            path = f"robots/{manifest.robot}/runs/"
            manifest.run = self._connection.post(path, body, key=manifest.key, stop=stop)["id"]
            self._unsent.save()
        for file in sorted(self._unsent.folder.glob("*.emit")):
            if stop and stop.is_set():
                break
            # What follows the last line break is nothing, or was cut off by a crash.
            lines = file.read_bytes().split(b"\n")[:-1]
            if records := [msgspec.Raw(line) for line in lines[1:]]:
                table = msgspec.json.decode(lines[0])
                emit = {"records": records} | ({"table": table} if table else {})
                self._post("emits", emit, f"{manifest.key}-{file.stem}", stop)
                self.on_sent(len(records))
            file.unlink()
        return manifest.run

    def heartbeat(self, stop: threading.Event) -> None:
        self._post("heartbeat", {}, None, stop)

    def send_the_rest(self) -> int:
        """For when nothing writes any more. A run with no ending died with its process."""
        for file in self._unsent.folder.glob("*.open"):
            file.rename(file.with_suffix(".emit"))
        run = self.send_emits()
        died = ("fail", {"reason": "The scraper's process ended before the run was finished."})
        call, body = self._manifest.ending or died
        self._post(call, body, f"{self._manifest.key}-end", None)
        return run

    def _post(
        self, call: str, body: dict[str, Any], key: str | None, stop: threading.Event | None
    ) -> None:
        if self._manifest.fork is not None:
            body = body | {"fork": self._manifest.fork}
        path = f"runs/{self._manifest.run}/{call}/"
        self._connection.post(path, msgspec.json.encode(body), key=key, stop=stop)
