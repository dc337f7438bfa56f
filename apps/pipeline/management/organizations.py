from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management.base import CommandError

from apps.accounts.errors import ServiceError
from apps.accounts.models import Organization
from apps.accounts.validation import storable


@contextmanager
def working_on(slug: str) -> Iterator[Organization]:
    """The organization that a command names. A service's refusal becomes the command's error."""
    organization = Organization.objects.filter(slug=storable(slug)).first()
    if organization is None:
        raise CommandError(f"There is no organization called {slug}.")
    try:
        yield organization
    except ServiceError as error:
        raise CommandError(error.message) from error
