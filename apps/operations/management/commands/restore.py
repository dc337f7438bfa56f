from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from apps.operations.backups.failures import explaining_failure
from apps.operations.backups.restoring import has_the_same_key, restore_backup


class Command(BaseCommand):
    help = "Verifies a backup, and restores it into an empty database and storage."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="as `backup` wrote it")

    def handle(self, *args: Any, **options: Any) -> None:
        with explaining_failure("The restore"):
            manifest = restore_backup(options["folder"].resolve())
        self.stdout.write(
            f"Restored the database and {len(manifest.stored_names()):,} stored file(s), from the"
            f" backup of {manifest.taken_at:%Y-%m-%d %H:%M} UTC."
        )
        if not has_the_same_key(manifest):
            self.stderr.write(
                "The secret key is not the one that the portal had. Set SCRAPEQC_SECRET_KEY to"
                " that one before `serve`, or no webhook can be read and everyone is logged out."
            )
