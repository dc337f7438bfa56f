import pytest
from rest_framework.test import APIClient

from apps.accounts.actors import Actor
from apps.accounts.keys import create_key


class Api(APIClient):
    """Takes paths under /api/v1/, and sends JSON unless told otherwise."""

    def __init__(self, key=None):
        super().__init__()
        self.default_format = "json"
        if key:
            self.credentials(HTTP_AUTHORIZATION=f"Bearer {key}")

    def generic(self, method, path, *args, **kwargs):
        full = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        return super().generic(method, full, *args, **kwargs)

    def upload(self, *files, headers=None, **options):
        body = {"file": list(files), **options}
        return self.post("robots/shop/runs/", body, format="multipart", headers=headers)


@pytest.fixture
def api_as(organization, members):
    def connect(role):
        actor = Actor.for_member(members["admin"])
        return Api(create_key(actor=actor, organization=organization, name=role, role=role)[1])

    return connect


@pytest.fixture
def api(api_as):
    return api_as("admin")


def refused(response, status):
    """The error of a response that must have this status, in the one shape."""
    assert response.status_code == status, response.content
    (error,) = response.json().values()
    assert set(error) == {"code", "message", "fields"}
    return error
