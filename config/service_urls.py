import warnings
from collections.abc import Callable
from typing import Any

from django.core.exceptions import ImproperlyConfigured


def read_url(variable: str, parse: Callable[[str], dict[str, Any]], example: str) -> dict[str, Any]:
    """The settings in a URL. django-environ's own complaints about one quote its password."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = parse(variable)
    except (ValueError, ImproperlyConfigured):
        found = {}
    # An unescaped slash in a password moves the rest of it into the name.
    if not found or (found.get("HOST") and "@" in found["NAME"]):
        raise ImproperlyConfigured(
            f"{variable} must look like {example}, with any of / ? # @ [ ] in the password"
            " percent-encoded."
        )
    return found
