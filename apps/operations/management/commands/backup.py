from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from apps.operations.backups.failures import explaining_failure
from apps.operations.backups.manifest import SECRET_KEY
from apps.operations.backups.taking import take_backup


class Command(BaseCommand):
    help = "Copies the database, the stored files and a generated secret key. The portal may run."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="a new or empty folder")

    def handle(self, *args: Any, **options: Any) -> None:
        folder = options["folder"].resolve()
        with explaining_failure("The backup"):
            manifest, flawed = take_backup(folder)
        files = len(manifest.stored_names())
        self.stdout.write(f"Backed up the database and {files:,} stored file(s) to {folder}")
        if SECRET_KEY not in manifest.sha256:
            self.stdout.write("SCRAPEQC_SECRET_KEY is not in the backup. Keep it safe yourself.")
        if flawed:
            problem = "The backup can be restored, but the portal has lost or damaged these files:"
            raise CommandError("\n".join([problem, *flawed]), returncode=3)
