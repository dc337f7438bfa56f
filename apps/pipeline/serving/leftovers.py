"""What killed processes leave in this machine's folder for temporary files."""

import shutil
import time
from contextlib import suppress

from django.conf import settings

from apps.pipeline.child import SCRATCH_PREFIX


def remove_leftovers() -> None:
    """Scratch folders and halves of uploads that are too old to be in use."""
    folder = settings.FILE_UPLOAD_TEMP_DIR
    longest = max(settings.SCRAPEQC_CHECK_SECONDS, settings.SCRAPEQC_TRAINING_SECONDS)
    for path in (*folder.glob(f"{SCRATCH_PREFIX}*"), *folder.glob("tmp*.upload*")):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime < 2 * longest:
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
