from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from apps.accounts.actors import Actor
from apps.accounts.models import User
from apps.accounts.users import reset_two_factor


class Command(BaseCommand):
    help = "Turn off two-factor login for someone who has lost their app and recovery codes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(email=User.objects.normalize_email(options["email"])).first()
        if user is None:
            raise CommandError(f"Nobody logs in as {options['email']}.")
        reset_two_factor(actor=Actor.system(), user=user)
        self.stdout.write(f"{user.email} now signs in with a password alone.")
