import shutil

import pytest

from tests.pipeline.portal_process import Portal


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
