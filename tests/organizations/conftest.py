import os
from contextlib import contextmanager
from datetime import timedelta

import pytest
import time_machine
from django.conf import settings as django_settings
from django.utils import timezone

from apps.accounts.actors import Actor
from apps.accounts.limits import set_limits
from apps.pipeline.sweeper import sweep
from tests.admin.conftest import audited, desk  # noqa: F401
from tests.api.conftest import api, api_as  # noqa: F401
from tests.approvals.conftest import send, set_rules, snap  # noqa: F401
from tests.isolation.conftest import acme  # noqa: F401
from tests.portal.conftest import signed_in  # noqa: F401


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "uploads"


@pytest.fixture
def limit(organization):
    return lambda **limits: set_limits(actor=Actor.system(), organization=organization, **limits)


@pytest.fixture
def storage_away(settings):
    """A file stands where the folder was."""

    @contextmanager
    def away():
        folder = settings.MEDIA_ROOT
        aside = folder.rename(folder.with_name("aside"))
        folder.touch()
        yield
        folder.unlink()
        aside.rename(folder)

    return away


def stored_files():
    return {name for _, _, names in os.walk(django_settings.MEDIA_ROOT) for name in names}


def sweep_in(**span):
    with time_machine.travel(timezone.now() + timedelta(**span)):
        sweep()
