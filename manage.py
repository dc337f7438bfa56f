#!/usr/bin/env python
import os
import sys

from django.core.management import execute_from_command_line

from apps.accounts.outages import outage_behind


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    try:
        execute_from_command_line(sys.argv)
    except Exception as error:
        outage = outage_behind(error)
        if outage is None or "--traceback" in sys.argv:
            raise
        sys.exit(f"{outage.message} ({error})")


if __name__ == "__main__":
    main()
