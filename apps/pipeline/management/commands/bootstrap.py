import secrets
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from apps.accounts import audit
from apps.accounts.access import members_of
from apps.accounts.actors import Actor
from apps.accounts.errors import ServiceError
from apps.accounts.keys import create_key
from apps.accounts.models import Member, Organization, User
from apps.accounts.roles import Permission, Role
from apps.accounts.services import add_member, change_role, create_organization
from apps.pipeline.management.migrating import migrate_quietly


class Command(BaseCommand):
    help = (
        "Migrates, then creates an organization and its admin, unless they exist. "
        "The last line printed is a new API key of that admin."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--org", required=True, metavar="SLUG", help="as in /o/SLUG/")
        parser.add_argument("--name", default="", help="the organization's name (default: SLUG)")
        parser.add_argument("--email", required=True, help="the admin's login")
        parser.add_argument("--password", help="default: a new login gets a generated one")
        parser.add_argument("--staff", action="store_true", help="also let them use Django admin")

    def handle(self, *args: Any, **options: Any) -> None:
        migrate_quietly()
        email = User.objects.normalize_email(options["email"])
        is_new = not User.objects.filter(email=email).exists()
        password = options["password"] or (secrets.token_urlsafe(12) if is_new else None)
        try:
            with transaction.atomic():
                admin = _admin_of(_organization(options["org"], options["name"]), email)
                _update_login(admin, password=password, staff=options["staff"])
                _, key = create_key(
                    actor=Actor.system(),
                    organization=admin.organization,
                    name="bootstrap",
                    role=Role.ADMIN,
                    creator=admin,
                )
        except ServiceError as error:
            raise CommandError(error.message) from error

        staff = ", and staff" if admin.user.is_staff else ""
        self.stdout.write(f"{email} is an admin of {admin.organization}{staff}.")
        if not options["password"]:
            self.stdout.write(f"Password: {password}" if password else "The password is unchanged.")
        self.stdout.write("API key, shown only this once:")
        self.stdout.write(key)


def _organization(slug: str, name: str) -> Organization:
    existing = Organization.objects.filter(slug__iexact=slug).first()
    return existing or create_organization(actor=Actor.system(), slug=slug, name=name)


def _admin_of(organization: Organization, email: str) -> Member:
    system = Actor.system()
    member = members_of(organization).filter(user__email=email).first()
    member = member or add_member(
        actor=system, organization=organization, email=email, role=Role.ADMIN
    )
    if not member.user.is_active:
        raise CommandError(f"The login {email} is switched off. Use another address.")
    change_role(actor=system, member=member, role=Role.ADMIN)
    return member


def _update_login(member: Member, *, password: str | None, staff: bool) -> None:
    system, user = Actor.system(), member.user
    with system.changing(member.organization, Permission.MANAGE_MEMBERS):
        if password:
            user.set_password(password)
            audit.record(system, "member.password_set", member)
        if staff:
            user.is_staff = user.is_superuser = True
            audit.record(system, "member.made_staff", member)
        user.save()
