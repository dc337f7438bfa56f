"""All that a portal holds, in a form that two processes can compare."""

import hashlib
import json

from django.apps import apps
from django.conf import settings
from django.core import serializers
from django.core.files.storage import default_storage
from django.db import IntegrityError, connection
from django.test import Client
from django_scopes import scopes_disabled

from apps.accounts.models import Organization, User
from apps.approvals.models import Export
from apps.runs.models import RunFile
from tests.samples import PASSWORD


def contents(key):
    with scopes_disabled():
        rows = {
            model._meta.label: serializers.serialize("json", model._base_manager.order_by("pk"))
            for model in apps.get_models()
        }
        names = [row.content.name for model in (RunFile, Export) for row in model.objects.all()]
    client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {key}"})
    return {
        "rows": rows,
        "files": {name: _sha256(name) for name in names},
        "secret": settings.SECRET_KEY,
        "runs": [
            run["status"] for run in client.get("/api/v1/robots/shop/runs/").json()["results"]
        ],
        "logs in": User.objects.get(email="admin@example.com").check_password(PASSWORD),
        "trail is guarded": _refused("UPDATE accounts_auditentry SET action = 'x'"),
        "next id": Organization.objects.create(slug="next", name="Next").pk,
    }


def print_contents(key):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    print(json.dumps(contents(key)))


def _sha256(name):
    with default_storage.open(name) as file:
        return hashlib.sha256(file.read()).hexdigest()


def _refused(statement):
    try:
        with connection.cursor() as cursor:
            cursor.execute(statement)
    except IntegrityError:
        return True
    return False
