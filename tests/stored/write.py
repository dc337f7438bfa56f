"""`make samples`: writes what this release stores, for every later release to open."""

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.stored.contents import STORED, THIS_RELEASE, in_portal


def pack(home, target):
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(target, "w:xz") as archive:
        for name in ("backup", "logins.json"):
            archive.add(home / name, name, filter=anonymous)


def main():
    target = STORED / THIS_RELEASE
    if target.exists():
        sys.exit(f"{target} exists. Samples are never written over: raise the version first.")
    with tempfile.TemporaryDirectory() as scratch:
        home, samples = Path(scratch, "home"), Path(scratch, "samples")
        samples.mkdir()
        in_portal("tests.stored.engine_files", home, samples)
        in_portal("tests.stored.filling", home, samples)
        pack(home, samples / "portal.tar.xz")
        shutil.copytree(samples, target)
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()
