import os
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from apps.accounts.models import User
from apps.pipeline.management.migrating import migrate_quietly
from apps.pipeline.serving import address
from apps.pipeline.serving.supervisor import supervise


class Command(BaseCommand):
    help = "Migrates, then runs the web server and the workers. Ctrl-C stops them all."

    def add_arguments(self, parser: CommandParser) -> None:
        address.add_address_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        host = options["host"]
        with address.listen(host, options["port"]) as listener:
            url = address.url_of(listener, host)
            if not os.environ.get("SCRAPEQC_URL"):
                settings.SCRAPEQC_URL = url
            migrate_quietly()
            self.prepare()

            self.stdout.write(f"ScrapeQC is at {url}/ (Ctrl-C stops it)")
            if url != settings.SCRAPEQC_URL:
                self.stdout.write(f"Links in mail lead to {settings.SCRAPEQC_URL}/")
            elif address.listens_everywhere(listener):
                self.stdout.write("Other machines can reach it too: set SCRAPEQC_URL for links.")
            self.stdout.write(f"Data is kept in {settings.SCRAPEQC_HOME}")
            if folder := getattr(settings, "EMAIL_FILE_PATH", None):
                self.stdout.write(f"No mail server is set, so mail is written to {folder}")
            self.stdout.flush()
            supervise(listener, address.names_of(listener, host))

    def prepare(self) -> None:
        """Runs between migrating and serving."""
        if not User.objects.exists():
            self.stdout.write("Nobody can log in yet: run `bootstrap --org SLUG --email ADDRESS`.")
