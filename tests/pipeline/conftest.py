import shutil

import pytest

from apps.alerts.outbox import send_due
from tests.mail_server import smtp_server, use_smtp
from tests.pipeline.portal_process import Portal


@pytest.fixture
def new_mail(settings):
    """Sends what is due, and gives the messages that arrived by it, in order of recipient."""
    with smtp_server() as mailbox:
        use_smtp(settings, mailbox.port)

        def collect():
            mailbox.messages.clear()
            send_due()
            return sorted(mailbox.messages, key=lambda message: message["To"])

        yield collect


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    portal = Portal(tmp_path_factory.mktemp("migrated"))
    portal.manage("migrate").check_returncode()
    return portal.home


@pytest.fixture
def portal(tmp_path, migrated_home):
    """Not yet running, with its database already migrated."""
    portal = Portal(tmp_path)
    shutil.copytree(migrated_home, portal.home)
    return portal
