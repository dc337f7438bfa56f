"""The `scrapeqc-portal` script: `manage.py` for an installed package."""

import runpy
import sys
from pathlib import Path


def main() -> None:
    package = Path(__file__).resolve().parent
    nested = package / "project"
    # A wheel nests the Django project in this package; in a checkout it lies beside it.
    project = nested if nested.is_dir() else package.parent
    sys.path.insert(0, str(project))
    runpy.run_path(str(project / "manage.py"), run_name="__main__")
