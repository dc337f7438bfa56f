"""What a scraper can ask of a portal."""

import os
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from scrapeqc.client.connection import Connection, PortalError
from scrapeqc.client.emits import Sender
from scrapeqc.client.live import LiveRun
from scrapeqc.client.results import Result, wait_for
from scrapeqc.client.unsent import MANIFEST, Manifest, Unsent, default_folder, read_manifest
from scrapeqc.client.uploading import Files, PathLike, send_kept_upload, upload


class Client:
    """`patience` is how many seconds a call is retried for."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        patience: float = 60,
        unsent: PathLike | None = None,
        progress: bool = True,
    ) -> None:
        url = (url or os.environ.get("SCRAPEQC_URL", "")).strip()
        api_key = (api_key or os.environ.get("SCRAPEQC_API_KEY", "")).strip()
        if not url.lower().startswith(("http://", "https://")):
            raise PortalError("set SCRAPEQC_URL to the portal's address, with http:// or https://")
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise PortalError("set SCRAPEQC_API_KEY to an API key of a developer or an admin")
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self.unsent_folder = Path(unsent or default_folder()).absolute()
        self._connection = Connection(self.url, api_key, patience)
        self._progress = progress

    def upload(
        self,
        robot: str,
        files: Files,
        *,
        mode: str = "normal",
        finished_at: datetime | None = None,
        duration: float | None = None,
        inputs: Sequence[str] | None = None,
    ) -> int:
        """Sends files as one run, and gives its id. A time with no zone is UTC."""
        when = finished_at and finished_at.replace(tzinfo=finished_at.tzinfo or UTC).isoformat()
        fields = _given(mode=mode, finished_at=when, duration=duration, inputs=inputs)
        slug = quote(robot, safe="")
        return upload(self._connection, self.unsent_folder, slug, files, fields, self._progress)

    def live(
        self,
        robot: str,
        *,
        mode: str = "normal",
        inputs: Sequence[str] | None = None,
        run: int | None = None,
        fork: int | None = None,
        heartbeat: float = 15,
    ) -> LiveRun:
        """Starts a live run or, with `run` and `fork`, one fork of a run from `open_run`."""
        if (run is None) != (fork is None):
            raise ValueError("give both run and fork, or neither")
        manifest = Manifest(
            robot=quote(robot, safe=""),
            connection=self._connection.fingerprint,
            fields=_given(mode=mode, inputs=inputs),
            run=run,
            fork=fork,
        )
        unsent = Unsent(self.unsent_folder / manifest.key, manifest)
        return LiveRun(self._connection, unsent, heartbeat, self._progress)

    def open_run(
        self, robot: str, *, forks: int, mode: str = "normal", inputs: Sequence[str] | None = None
    ) -> int:
        body = msgspec.json.encode(_given(forks=forks, mode=mode, inputs=inputs))
        path = f"robots/{quote(robot, safe='')}/runs/"
        return int(self._connection.post(path, body, key=uuid.uuid4().hex)["id"])

    def wait(self, run: int | None, timeout: float = 1800) -> Result:
        """Waits for the verdict and the tests of a run."""
        if run is None:
            raise PortalError("the run has not reached the portal. To send it: scrapeqc resend")
        return wait_for(self._connection, run, timeout)

    def unsent(self) -> list[Path]:
        """The folders of the runs that are kept, oldest first."""
        manifests = self.unsent_folder.glob(f"*/{MANIFEST}")
        return [path.parent for path in sorted(manifests, key=lambda path: path.stat().st_mtime)]

    def kept_by_me(self, folder: Path) -> bool:
        """Whether the run was meant for this portal and this API key."""
        return read_manifest(folder).connection == self._connection.fingerprint

    def resend(self, folder: PathLike) -> int:
        """Sends what the portal lacks of a kept run, and gives its id."""
        read_manifest(Path(folder))  # before a lock is left in a folder that holds no run
        unsent = Unsent(Path(folder))
        try:
            if unsent.manifest.files:
                run = send_kept_upload(self._connection, unsent, self._progress)
            else:
                run = Sender(self._connection, unsent).send_the_rest()
            unsent.discard()
        finally:
            unsent.release()
        return run


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
