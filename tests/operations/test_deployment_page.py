import re
import runpy
from collections import UserDict
from fnmatch import fnmatch

import environ
from django.conf import settings

# With these, the settings take the branches that read further variables.
BRANCHES = {"SCRAPEQC_STORAGE_URL": "s3://bucket", "SCRAPEQC_SECRET_KEY": "k" * 50}


def test_the_page_lists_every_variable_that_the_settings_read(monkeypatch, tmp_path):
    path = settings.BASE_DIR / "config/settings.py"
    read = set(re.findall(r'\benv(?:\.\w+)?\(\s*"([A-Z]\w+)"', path.read_text()))

    class Watched(UserDict):
        def __missing__(self, name):
            read.add(name)
            raise KeyError(name)

    monkeypatch.setattr(environ.Env, "ENVIRON", Watched(BRANCHES, SCRAPEQC_HOME=str(tmp_path)))
    runpy.run_path(str(path))
    page = (settings.BASE_DIR / "docs/deployment.md").read_text().partition("## Settings")[2]
    listed = re.findall(r"`([A-Z][\w*]+)`", " ".join(re.findall(r"^\|(.*?)\|", page, re.M)))
    assert {"DATABASE_URL", "SCRAPEQC_S3_ENDPOINT"} <= read
    assert not {name for name in read if not any(fnmatch(name, row) for row in listed)}
