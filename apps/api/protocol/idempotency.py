"""A POST that is repeated with the same Idempotency-Key is done once, and gets the same answer."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from django.db import transaction
from django.http import QueryDict
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from apps.accounts.errors import Invalid, WrongState
from apps.accounts.models import ApiKey
from apps.api.models import IdempotentPost
from apps.runs.hashing import sha256_of

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(days=7)
# A POST that has not answered after this long died with its process, and may be tried again.
LEASE = timedelta(minutes=10)


@dataclass
class Claim:
    """One request's hold on its key."""

    row: IdempotentPost
    is_first: bool
    has_files: bool
    # The parts of the answer that are never stored: a repeat gets them as null.
    secrets: Collection[str]

    @classmethod
    def take(cls, request: Request, api_key: ApiKey, secrets: Collection[str]) -> Self | None:
        if not (key := request.headers.get(HEADER)):
            return None
        row, is_first = _claim(api_key, key, _fingerprint(request))
        return cls(row, is_first, bool(request.FILES), secrets)

    def post_once(self, post: Callable[[], Response]) -> Response:
        if not self.is_first:
            return _replay(self.row)
        try:
            # The answer commits with the change. Storing files can take minutes, and an open
            # transaction would keep other writers out of SQLite, so such a call remembers its own.
            with nullcontext() if self.has_files else transaction.atomic():
                response = post()
                self.remember(response)
        except Exception:
            # With no answer nothing was changed, so the key is free for a corrected POST.
            IdempotentPost.objects.filter(pk=self.row.pk, status_code=None).delete()
            raise
        return response

    def remember(self, response: Response) -> None:
        answer = {n: None if n in self.secrets else value for n, value in response.data.items()}
        still_held = IdempotentPost.objects.filter(pk=self.row.pk).update(
            answer=json.dumps(answer, cls=JSONEncoder),
            status_code=response.status_code,
            location=response.get("Location", ""),
        )
        if not still_held:
            raise WrongState(f"A later request with this {HEADER} has taken over.")


def _claim(api_key: ApiKey, key: str, fingerprint: str) -> tuple[IdempotentPost, bool]:
    now = timezone.now()
    identity = {"api_key": api_key, "key_sha256": hashlib.sha256(key.encode()).hexdigest()}
    with transaction.atomic():
        posts = IdempotentPost.objects
        posts.filter(started_at__lt=now - KEPT_FOR).delete()
        posts.filter(**identity, status_code=None, started_at__lt=now - LEASE).delete()
        claim, is_first = posts.get_or_create(
            **identity,
            defaults={"organization": api_key.organization, "request_sha256": fingerprint},
        )
    if claim.request_sha256 != fingerprint:
        raise Invalid(f"This {HEADER} was already used for a different request.")
    return claim, is_first


def _replay(claim: IdempotentPost) -> Response:
    if claim.status_code is None:
        raise WrongState(f"The first request with this {HEADER} is not done yet. Try again soon.")
    headers = {"Idempotent-Replayed": "true"}
    if claim.location:
        headers["Location"] = claim.location
    return Response(json.loads(claim.answer), status=claim.status_code, headers=headers)


def _fingerprint(request: Request) -> str:
    """Made from what the body means, since a client picks a new multipart boundary each time."""
    body: object = request.data
    if isinstance(body, QueryDict):
        body = dict(request.POST.lists())
    files = [
        [name, file.name, sha256_of(file)]
        for name in request.FILES
        for file in request.FILES.getlist(name)
    ]
    text = json.dumps([request.path, body, files], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
