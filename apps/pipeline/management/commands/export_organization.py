import os
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from apps.accounts.actors import Actor
from apps.pipeline.management.organizations import working_on
from apps.pipeline.organization_export import export_organization


class Command(BaseCommand):
    help = "Write all of an organization's tables and files to one zip."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("output", type=Path, help="The zip to create. It must not exist.")

    def handle(self, *args: Any, **options: Any) -> None:
        output: Path = options["output"]
        with working_on(options["slug"]) as organization:
            try:
                created = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            except OSError as error:
                raise CommandError(f"{output} cannot be created: {error.strerror}.") from error
            try:
                with os.fdopen(created, "wb") as zip_file:
                    pieces = export_organization(actor=Actor.system(), organization=organization)
                    zip_file.writelines(pieces)
            except BaseException:
                output.unlink()
                raise
        self.stdout.write(f"Wrote {output}.")
