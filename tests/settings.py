"""The real settings, in a data directory that lasts as long as the test process."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="scrapeqc-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["SCRAPEQC_HOME"] = _home
os.environ.pop("SCRAPEQC_URL", None)
os.environ.pop("SCRAPEQC_STORAGE_URL", None)

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads lock it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
