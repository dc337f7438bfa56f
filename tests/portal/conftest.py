import pytest
from django.test import Client


@pytest.fixture
def signed_in(members):
    """A client that is signed in with this role."""

    def sign_in(role):
        client = Client()
        client.force_login(members[role].user)
        return client

    return sign_in


@pytest.fixture
def developer(signed_in):
    return signed_in("developer")
