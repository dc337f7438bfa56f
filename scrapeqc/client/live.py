"""A run that is sent while the scraper works. Only its end waits for the portal."""

import threading
import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from types import TracebackType
from typing import Any, Self

from tqdm import tqdm

from scrapeqc.client.connection import Connection, PortalError, logger
from scrapeqc.client.emits import EMIT_BYTES, OpenEmit, Sender, encode
from scrapeqc.client.unsent import Unsent
from scrapeqc.wording import printable

# By count and never by time: `emits` is a metric, and must not follow the site's speed.
RECORDS_PER_EMIT = 500


class LiveRun:
    def __init__(
        self, connection: Connection, unsent: Unsent, heartbeat: float, progress: bool
    ) -> None:
        unsent.save()
        self.sent = False
        self._unsent, self._heartbeat = unsent, heartbeat
        self._sender = Sender(connection, unsent)
        self._bar = tqdm(unit=" records", leave=False, disable=None if progress else True)
        self._sender.on_sent = self._bar.update
        self._started = time.monotonic()
        self._open: dict[str | None, OpenEmit] = {}
        self._emits = 0
        self._writing = threading.RLock()
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, name="scrapeqc", daemon=True)
        self._thread.start()

    @property
    def id(self) -> int | None:
        """None until the portal has been reached."""
        return self._unsent.manifest.run

    def add(self, record: Mapping[str, Any], table: str | None = None) -> None:
        """Adds one record to the table's next emit."""
        with self._writing:
            if self._write(record, table).records >= RECORDS_PER_EMIT:
                self._seal(table)

    def emit(self, records: Iterable[Mapping[str, Any]], table: str | None = None) -> None:
        """Sends the records as one emit, or as several if they are too large for one."""
        with self._writing:
            for record in records:
                self._write(record, table)
            self._seal(table)

    def finish(self) -> None:
        times: dict[str, Any] = {"finished_at": datetime.now(UTC).isoformat()}
        if self._unsent.manifest.fork is None:  # No one fork knows when the run began.
            times["duration"] = round(time.monotonic() - self._started, 3)
        self._end("finish", times)

    def fail(self, reason: str) -> None:
        self._end(
            "fail", {"reason": printable(reason, 500), "finished_at": datetime.now(UTC).isoformat()}
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.finish()
        else:
            self.fail(f"{type(error).__name__}: {error}".removesuffix(": "))

    def _write(self, record: Mapping[str, Any], table: str | None) -> OpenEmit:
        if self._stop.is_set():
            raise RuntimeError("this run has ended")
        line = encode(record)
        if table in self._open and self._open[table].size + len(line) > EMIT_BYTES:
            self._seal(table)
        if table not in self._open:
            self._emits += 1
            self._open[table] = OpenEmit(self._unsent.folder, self._emits, table)
        self._open[table].write(line)
        return self._open[table]

    def _seal(self, table: str | None) -> None:
        if emit := self._open.pop(table, None):
            emit.seal()
            self._wake.set()

    def _keep_sending(self) -> None:
        idle, last_problem = False, ""
        while not self._stop.is_set():
            try:
                self._sender.send_emits(self._stop)
                if idle:
                    self._sender.heartbeat(self._stop)
            except (PortalError, OSError) as error:
                if str(error) != last_problem and not self._stop.is_set():
                    logger.warning("%s. Records wait in %s.", error, self._unsent.folder)
                last_problem = str(error)
                self._stop.wait(self._heartbeat)
            idle = not self._wake.wait(self._heartbeat)
            self._wake.clear()

    def _end(self, call: str, body: dict[str, Any]) -> None:
        with self._writing:
            if self._stop.is_set():
                return
            self._stop.set()
            self._wake.set()
            for table in list(self._open):
                self._seal(table)
        try:
            self._unsent.manifest.ending = (call, body)
            self._unsent.save()
            self._thread.join()
            self._sender.send_the_rest()
        except PortalError as error:
            ended = f"The records that it did not take are in {self._unsent.folder}"
            logger.error("%s. %s", error, ended if error.status == 409 else self._unsent.advice)
        else:
            self.sent = True
            self._unsent.discard()
        finally:
            self._unsent.release()
            self._bar.close()
