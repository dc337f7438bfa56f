import os
import subprocess
from contextlib import suppress

import pytest

from tests.api.conftest import api, api_as  # noqa: F401


class SmallDisk:
    def __init__(self, path):
        self.path, self.ballast = path, path / "ballast"

    def fill(self, leaving=0):
        with self.ballast.open("wb", buffering=0) as ballast, suppress(OSError):
            while True:
                ballast.write(bytes(2**16))
        os.truncate(self.ballast, self.ballast.stat().st_size - leaving)

    def make_room(self):
        self.ballast.unlink()

    def files(self):
        return {path for path in self.path.rglob("*") if path.is_file()} - {self.ballast}


@pytest.fixture
def disk(tmp_path):
    """A real filesystem of 16 MB."""
    path = tmp_path / "disk"
    path.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("Mounting a small filesystem is not permitted.")
    yield SmallDisk(path)
    subprocess.run(["umount", "--lazy", path], check=True)
