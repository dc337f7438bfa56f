"""A file's SHA-256. A large upload is hashed as it arrives, so that nothing reads it again."""

import hashlib
import os
from contextlib import suppress
from typing import Any

from django.core.files import File
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler

_SYNC_BYTES = 2**25
_KNOWN = "sha256_on_arrival"


class HashingUploadHandler(TemporaryFileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.digest = hashlib.sha256()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.digest.update(raw_data)
        try:
            super().receive_data_chunk(raw_data, start)
            self.file.flush()
            # Or the answer would wait for the whole file to reach the disk.
            if (start + len(raw_data)) // _SYNC_BYTES > start // _SYNC_BYTES:
                os.fsync(self.file.fileno())
        except OSError:
            with suppress(OSError):
                self.file.close()  # which gives the room back now, not at a garbage collection
            raise

    def file_complete(self, file_size: int) -> "UploadedFile[Any] | None":
        setattr(self.file, _KNOWN, self.digest.hexdigest())
        return super().file_complete(file_size)


def sha256_of(file: "File[Any]") -> str:
    if known := getattr(file, _KNOWN, None):
        return str(known)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()
