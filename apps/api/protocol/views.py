from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase
from django_filters.rest_framework import DjangoFilterBackend
from django_scopes import scope
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.generics import GenericAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from apps.accounts.actors import Actor
from apps.accounts.models import ApiKey, Organization
from apps.accounts.roles import Permission
from apps.api.protocol.authentication import BearerKey
from apps.api.protocol.bodies import FormParser, JsonParser, MultipartFormParser
from apps.api.protocol.errors import refusal
from apps.api.protocol.idempotency import Claim
from apps.api.protocol.paging import Paging
from apps.runs.receiving import check_length, skip_rest_of_body

Row = TypeVar("Row", bound=Model)


class AlwaysJson(DefaultContentNegotiation):
    """A client that accepts only the file it is downloading must still get errors, not a 406."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class ApiView(GenericAPIView[Row]):
    """Runs a call as its API key, inside the scope of that key's organization."""

    authentication_classes = [BearerKey]
    content_negotiation_class = AlwaysJson
    metadata_class = None
    pagination_class = Paging
    parser_classes: Sequence[type[BaseParser]] = [JsonParser, FormParser, MultipartFormParser]
    renderer_classes = [JSONRenderer]

    # Parts of a POST's answer that are shown once, and never stored.
    secrets: tuple[str, ...] = ()
    claim: Claim | None = None
    actor: Actor
    organization: Organization

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if hasattr(cls, "filterset_class"):
            cls.filter_backends = [DjangoFilterBackend]

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._until_answered:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        key = request.auth
        assert isinstance(key, ApiKey)
        self.actor, self.organization = Actor.for_key(key), key.organization
        self._until_answered.enter_context(scope(organization=self.organization))
        check_length(request)
        if request.method == "POST" and (post := getattr(self, "post", None)):
            # Wrapped here, so that no view can forget Idempotency-Key.
            call = partial(post, request, *args, **kwargs)
            self.post = lambda *_, **__: self._post_once(key, call)

    def _post_once(self, api_key: ApiKey, post: Callable[[], Response]) -> Response:
        self.claim = Claim.take(self.request, api_key, self.secrets)
        return self.claim.post_once(post) if self.claim else post()

    def remember(self, response: Response) -> None:
        """A call that stores files calls this inside the transaction of its change."""
        if self.claim:
            self.claim.remember(response)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, UnsupportedMediaType):
            wanted = " or ".join(parser.media_type for parser in self.get_parsers())
            exc = UnsupportedMediaType("", f"Send this call's body with Content-Type: {wanted}.")
        response = refusal(exc)
        if response.status_code >= 500:
            skip_rest_of_body(self.request)
        return response

    def require(self, permission: Permission) -> None:
        """Guards a read. Before a change, it gives the service's 403 ahead of reading the body."""
        self.actor.require(permission, self.organization)

    def body(self, serializer: type[BaseSerializer[Any]], partial: bool = False) -> dict[str, Any]:
        bound = serializer(data=self.request.data, partial=partial)
        bound.is_valid(raise_exception=True)
        return dict(bound.validated_data)

    def query(self, serializer: type[BaseSerializer[Any]]) -> dict[str, Any]:
        bound = serializer(data=self.request.query_params)
        bound.is_valid(raise_exception=True)
        return dict(bound.validated_data)

    def answer(self, row: object, status: int = 200, location: str | None = None) -> Response:
        headers = {"Location": location} if location else None
        return Response(self.get_serializer(row).data, status=status, headers=headers)

    def page(self, serializer: type[BaseSerializer[Any]] | None = None) -> Response:
        rows: Any = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        serializer = serializer or self.get_serializer_class()
        return self.get_paginated_response(serializer(rows, many=True).data)
