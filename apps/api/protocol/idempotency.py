"""A POST that is repeated with the same Idempotency-Key is done once, and gets the same answer."""

import hashlib
import json
from collections.abc import Callable, Collection
from contextlib import nullcontext
from datetime import timedelta

from django.db import transaction
from django.http import QueryDict
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.encoders import JSONEncoder

from apps.accounts.errors import Invalid, WrongState
from apps.accounts.models import ApiKey
from apps.api.models import IdempotentPost

HEADER = "Idempotency-Key"
KEPT_FOR = timedelta(days=7)
# A POST that has not answered after this long died with its process, and may be tried again.
LEASE = timedelta(minutes=10)


def post_once(
    request: Request, api_key: ApiKey, post: Callable[[], Response], secrets: Collection[str]
) -> Response:
    """`secrets` names the parts of the answer that are never stored: a repeat gets them as null."""
    key = request.headers.get(HEADER)
    if not key:
        return post()
    claim, is_first = _claim(api_key, key, _fingerprint(request))
    if not is_first:
        return _replay(claim)
    try:
        # The answer commits with the change. Storing files is the exception: it can take
        # minutes, and an open transaction would keep every other writer out of SQLite.
        with nullcontext() if request.FILES else transaction.atomic():
            response = post()
            _remember(claim, response, secrets)
    except Exception:
        claim.delete()  # a refusal changed nothing, so the key is free for a corrected POST
        raise
    return response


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


def _remember(claim: IdempotentPost, response: Response, secrets: Collection[str]) -> None:
    answer = {name: None if name in secrets else value for name, value in response.data.items()}
    claim.answer = json.dumps(answer, cls=JSONEncoder)
    claim.status_code = response.status_code
    claim.location = response.get("Location", "")
    claim.save()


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
    files = []
    for name in request.FILES:
        for file in request.FILES.getlist(name):
            digest = hashlib.sha256()
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
            files.append([name, file.name, digest.hexdigest()])
    text = json.dumps([request.path, body, files], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
