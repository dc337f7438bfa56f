import pytest

from tests.http_server import http_server


@pytest.fixture
def server():
    with http_server() as server:
        yield server
