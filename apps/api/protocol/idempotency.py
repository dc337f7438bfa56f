"""A POST that is repeated with the same Idempotency-Key is done once, and gets the same answer."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from apps.accounts.errors import Invalid, ServiceError
from apps.accounts.models import ApiKey
from apps.api.models import IdempotentPost
from apps.runs.hashing import sha256_of

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(days=7)


@dataclass
class Claim:
    """One request's claim to its key.

    Nothing is written until the answer commits with the change, so a request that is killed holds
    up no repeat. Of two at once, the first to commit wins and the other gets its answer.
    """

    row: IdempotentPost
    has_files: bool
    # The parts of the answer that are never stored: a repeat gets them as null.
    secrets: Collection[str]

    @classmethod
    def take(cls, request: Request, api_key: ApiKey, secrets: Collection[str]) -> Self | None:
        if not (key := request.headers.get(HEADER)):
            return None
        row = IdempotentPost(
            organization=api_key.organization,
            api_key=api_key,
            key_sha256=_sha256(key),
            request_sha256=_fingerprint(request),
        )
        return cls(row, bool(request.FILES), secrets)

    def post_once(self, post: Callable[[], Response]) -> Response:
        if answer := self._first_answer():
            return answer
        try:
            # Storing files can take minutes, and an open transaction would keep other writers
            # out of SQLite, so such a call remembers its own answer.
            with nullcontext() if self.has_files else transaction.atomic():
                response = post()
                if self.row.pk is None:
                    self.remember(response)
        except (IntegrityError, ServiceError):
            if answer := self._first_answer():
                return answer
            raise
        return response

    def remember(self, response: Response) -> None:
        answer = {n: None if n in self.secrets else value for n, value in response.data.items()}
        self.row.answer = json.dumps(answer, cls=JSONEncoder)
        self.row.status_code = response.status_code
        self.row.location = response.get("Location", "")
        IdempotentPost.objects.filter(started_at__lt=timezone.now() - KEPT_FOR).delete()
        self.row.save()

    def _first_answer(self) -> Response | None:
        first = _answered(self.row.api_key, self.row.key_sha256).first()
        if first is None:
            return None
        if first.request_sha256 != self.row.request_sha256:
            raise Invalid(f"This {HEADER} was already used for a different request.")
        headers = {"Idempotent-Replayed": "true"}
        if first.location:
            headers["Location"] = first.location
        return Response(json.loads(first.answer), status=first.status_code, headers=headers)


def is_repeat(request: Request, api_key: ApiKey) -> bool:
    """Whether its key has been answered before. This does not read the body."""
    key = request.headers.get(HEADER)
    return _answered(api_key, _sha256(key)).exists() if key else False


def _answered(api_key: ApiKey, key_sha256: str) -> QuerySet[IdempotentPost]:
    kept = IdempotentPost.objects.filter(started_at__gte=timezone.now() - KEPT_FOR)
    return kept.filter(api_key=api_key, key_sha256=key_sha256)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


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
    return _sha256(text)
