from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from apps.accounts.actors import Actor
from apps.accounts.models import Deletion
from apps.pipeline.deleting import carry_out, delete_organization
from apps.pipeline.management.organizations import working_on


class Command(BaseCommand):
    help = "Delete an organization with all its data and files, or finish deleting it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--confirm", required=True, metavar="SLUG", help="The slug once more.")

    def handle(self, *args: Any, **options: Any) -> None:
        slug = options["slug"]
        unfinished = Deletion.objects.filter(slug=slug, finished_at=None)
        if not unfinished.exists():
            with working_on(slug) as organization:
                delete_organization(
                    actor=Actor.system(), organization=organization, confirm=options["confirm"]
                )
        for deletion in unfinished:
            carry_out(deletion)
        self.stdout.write(f"Deleted {slug}.")
