"""Files on this machine's disk."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from scrapeqc.disk import sync


class Folder(FileSystemStorage):
    """A file that was saved survives a power cut, and one that was not leaves nothing behind."""

    def _save(self, name: str, content: "File[Any]") -> str:
        try:
            name = str(super()._save(name, content))  # type: ignore[misc]
            for path in (Path(name), *Path(name).parents):
                sync(Path(self.location, path))
        except OSError:
            with suppress(OSError):
                self.delete(name)
            raise
        return name
