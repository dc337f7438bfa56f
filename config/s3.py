"""Files in an S3-compatible bucket, for machines that share no disk."""

import os
from typing import Any, Self

from botocore.config import Config
from botocore.exceptions import ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage
from storages.utils import clean_name


class Bucket(S3Storage):  # type: ignore[misc]
    """Objects get no ACL, so they are as private as the bucket, and only the portal serves them."""

    file_overwrite = False
    # Or an object would bear whatever type its uploader claimed.
    object_parameters = {"ContentType": "application/octet-stream"}
    client_config = Config(
        connect_timeout=5,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=32,
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # django-storages makes a session for each thread, which takes longer than a small check.
        self.session = self._create_session()
        self.by_process = {os.getpid(): self._connect()}

    @property
    def connection(self) -> Any:
        """A forked child leaves its parent's alone: the sockets are in use, and a lock may be."""
        if os.getpid() not in self.by_process:
            self.by_process[os.getpid()] = self._connect()
        return self.by_process[os.getpid()]

    @property
    def bucket(self) -> Any:
        return self.connection.Bucket(self.bucket_name)

    def _connect(self) -> Any:
        return self.session.resource(
            "s3", endpoint_url=self.endpoint_url, config=self.client_config
        )

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        if mode != "rb":
            raise ValueError(f"A stored file can only be opened with mode 'rb', not {mode!r}.")
        return _Stream(name, self.bucket.Object(self._normalize_name(clean_name(name))))


class _Stream(File):  # type: ignore[type-arg]
    """Read once through, as it arrives. django-storages would first load all of it into memory."""

    def __init__(self, name: str, stored: Any) -> None:
        super().__init__(None, name)
        self.stored = stored
        self.open()

    def open(self, *args: Any, **kwargs: Any) -> Self:
        self.close()
        try:
            answer = self.stored.get()
        except ClientError as error:
            if error.response["Error"]["Code"] == "NoSuchKey":
                raise FileNotFoundError(f"The bucket has no file {self.stored.key}.") from error
            raise
        self.file, self.size = answer["Body"], answer["ContentLength"]
        return self

    def close(self) -> None:
        if self.file is not None:
            self.file.close()
            self.file = None
