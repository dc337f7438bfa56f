from django.core.management.base import CommandParser

from apps.pipeline.demo import loading
from apps.pipeline.management.commands import serve
from apps.pipeline.management.migrating import migrate_quietly
from apps.pipeline.serving import address
from apps.pipeline.serving.supervisor import Supervisor


class Command(serve.Command):
    help = "Fills an empty SCRAPEQC_HOME with the demo, and serves it."

    def add_arguments(self, parser: CommandParser) -> None:
        address.add_address_arguments(parser)

    def prepare(self, supervisor: Supervisor) -> bool:
        migrate_quietly()
        loading.upload_histories()
        if not loading.all_checked():
            self.say("Checking the demo's runs, which takes about half a minute...")
        if not supervisor.run(until=loading.all_checked):
            return False
        loading.act_on_verdicts()
        return True

    def announce(self, url: str, *, everywhere: bool) -> None:
        self.say(f"\nEvery login has the password {loading.password()}\n\n")
        for email, roles in loading.logins().items():
            self.say(f"  {email:<24}{', '.join(roles)}")
        self.say("")
        super().announce(url, everywhere=everywhere)
