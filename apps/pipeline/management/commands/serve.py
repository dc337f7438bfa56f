import logging
import os
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser, OutputWrapper

from apps.accounts.models import User
from apps.pipeline.management.migrating import migrate_quietly
from apps.pipeline.serving import address
from apps.pipeline.serving.supervisor import Supervisor, supervising
from config.logs import log_stray_output

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Migrates, then runs the web server and the workers. Ctrl-C stops them all."

    def add_arguments(self, parser: CommandParser) -> None:
        address.add_address_arguments(parser)
        parser.add_argument("--only", choices=["web", "workers"], help="default: both")

    def run_from_argv(self, argv: list[str]) -> None:
        log_stray_output()
        self.stderr = OutputWrapper(sys.stderr)  # which that may have replaced
        super().run_from_argv(argv)

    def handle(self, *args: Any, **options: Any) -> None:
        if options.get("only") == "workers":
            self.run_workers()
        else:
            self.run_portal(options["host"], options["port"], workers=not options.get("only"))

    def run_workers(self) -> None:
        with supervising() as supervisor:
            supervisor.add_clusters()
            if self.prepare(supervisor):
                self.say_where_data_goes()
                self.say(f"Links in mail start with {settings.SCRAPEQC_URL}")
                self.say("The workers are running (Ctrl-C stops them)")
                supervisor.run()

    def run_portal(self, host: str, port: int, *, workers: bool) -> None:
        with address.listen(host, port) as listener:
            url = address.url_of(listener, host)
            if not os.environ.get("SCRAPEQC_URL"):
                settings.SCRAPEQC_URL = url
            with supervising() as supervisor:
                if workers:
                    supervisor.add_clusters()
                if self.prepare(supervisor):
                    self.announce(url, everywhere=address.listens_everywhere(listener))
                    supervisor.add_web_server(listener, address.names_of(listener, host))
                    supervisor.run()

    def prepare(self, supervisor: Supervisor) -> bool:
        """Do what must come before serving. False calls the serving off."""
        migrate_quietly()
        if not User.objects.exists():
            self.say("Nobody can log in yet: run `bootstrap --org SLUG --email ADDRESS`.")
        return True

    def say_where_data_goes(self) -> None:
        if settings.SCRAPEQC_STORAGE_URL:
            self.say(f"Files are kept in {settings.SCRAPEQC_STORAGE_URL}")
        else:
            self.say(f"Data is kept in {settings.SCRAPEQC_HOME}")
        if folder := getattr(settings, "EMAIL_FILE_PATH", None):
            self.say(f"No mail server is set, so mail is written to {folder} on this machine")

    def announce(self, url: str, *, everywhere: bool) -> None:
        self.say_where_data_goes()
        if url != settings.SCRAPEQC_URL:
            self.say(f"Links in mail start with {settings.SCRAPEQC_URL}")
        elif everywhere:
            self.say("Other machines can reach the portal. For links in mail, set SCRAPEQC_URL.")
        self.say(f"ScrapeQC is at {url}/ (Ctrl-C stops it)")

    def say(self, line: str) -> None:
        if settings.SCRAPEQC_LOG_FORMAT == "json":
            logger.info("%s", line)
        else:
            self.stdout.write(line)
            self.stdout.flush()
