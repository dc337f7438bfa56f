from pathlib import Path
from typing import Any

from django.core.cache.backends.filebased import FileBasedCache
from django.core.files import locks


class SharedCache(FileBasedCache):
    """allauth counts logins under a lock made of `add`, which Django's files leave unguarded."""

    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(location, params)
        self.lock_path = Path(f"{location}.lock")

    def add(self, *args: Any, **kwargs: Any) -> bool:
        with self.lock_path.open("ab") as lock:
            locks.lock(lock, locks.LOCK_EX)
            return super().add(*args, **kwargs)
