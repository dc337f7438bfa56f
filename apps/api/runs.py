from collections.abc import Callable
from typing import Any

import django_filters
from django.db.models import QuerySet
from django.http import FileResponse
from django.urls import reverse
from django.utils.datastructures import MultiValueDict
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import ApiKey
from apps.accounts.roles import Permission
from apps.api.protocol.bodies import BodySerializer, JsonParser, MultipartParser, from_json, text_of
from apps.api.protocol.fields import AnyCaseChoice, FiniteNumber, TextList
from apps.api.protocol.filters import moment
from apps.api.protocol.idempotency import is_repeat
from apps.api.protocol.views import ApiView
from apps.api.run_answers import RunSerializer, RunSummarySerializer
from apps.qc.accepting import accept_run
from apps.qc.services import mark_run
from apps.robots.access import access_robot
from apps.runs.access import access_run, access_run_file, runs_of
from apps.runs.downloads import as_download
from apps.runs.live import MAX_FORKS, open_run
from apps.runs.models import JUDGED, Mode, Run, Status
from apps.runs.receiving import check_room
from apps.runs.services import check_again, upload_run

MARKS = [(status.value, status.label) for status in JUDGED]


@extend_schema_field(OpenApiTypes.BINARY)
class UploadedFile(serializers.FileField):
    default_error_messages = {"invalid": "This is text, not a file. With curl: -F file=@NAME"}


class FinishTime(serializers.DateTimeField):
    default_error_messages = {"invalid": "Use ISO 8601, such as 2026-03-01T06:00:00Z."}


class Inputs(serializers.ListField):
    """Each part is text or a file, and holds one input a line or a JSON list."""

    def to_internal_value(self, data: Any) -> list[str]:
        texts = [part if isinstance(part, str) else text_of(part) for part in data]
        return [item for text in texts for item in self._unpack(text)]

    def _unpack(self, text: str) -> list[str]:
        if not text.lstrip().startswith(("[", "{")):
            return [text]
        listed = from_json(text)
        if not (isinstance(listed, list) and all(isinstance(item, str) for item in listed)):
            raise serializers.ValidationError("Give one input a line, or a JSON list of texts.")
        return listed


class UploadSerializer(BodySerializer):
    # A scraper that found nothing writes an empty file, which is just what QC must see.
    file = serializers.ListField(
        child=UploadedFile(allow_empty_file=True),
        help_text="To name tables, send every file as `file.TABLE` instead.",
    )
    finished_at = FinishTime(required=False, allow_null=True, help_text="By default, now.")
    duration = FiniteNumber(required=False, allow_null=True, help_text="In seconds.")
    emits = serializers.IntegerField(required=False, allow_null=True, min_value=0)
    mode = AnyCaseChoice(Mode.choices, required=False)
    inputs = Inputs(
        child=serializers.CharField(),
        required=False,
        help_text="The URLs that it was given: repeated parts, lines, a JSON list or a file.",
    )

    def to_internal_value(self, data: Any) -> Any:
        """Gathers each `file.TABLE` part into `file`, with its table at the same place."""
        parts: MultiValueDict[str, Any] = MultiValueDict()
        tables = []
        for name in data:
            kind, dot, table = name.partition(".")
            if kind == "file" and dot and not table.strip():
                raise serializers.ValidationError({name: ["Put a table's name after the dot."]})
            for value in data.getlist(name):
                parts.appendlist("file" if kind == "file" else name, value)
                if kind == "file":
                    tables.append(table)
        return {**super().to_internal_value(parts), "tables": tables}


class OpenSerializer(BodySerializer):
    forks = serializers.IntegerField(required=False, min_value=1, max_value=MAX_FORKS)
    mode = AnyCaseChoice(Mode.choices, required=False)
    inputs = TextList(required=False, allow_null=True, help_text="The URLs that it was given.")


class MarkSerializer(BodySerializer):
    status = AnyCaseChoice(MARKS)


class RunFilter(django_filters.FilterSet):  # type: ignore[misc]
    status = django_filters.ChoiceFilter(choices=Status.choices)
    mode = django_filters.ChoiceFilter(choices=Mode.choices)
    since = moment("finished_at", "gte")
    before = moment("finished_at", "lt")


class RunView(ApiView[Run]):
    serializer_class = RunSerializer


class Runs(RunView):
    parser_classes = [MultipartParser, JsonParser]
    filter_backends = [DjangoFilterBackend]
    filterset_class = RunFilter

    def get_queryset(self) -> QuerySet[Run]:
        if getattr(self, "swagger_fake_view", False):
            return Run._base_manager.none()
        robot = access_robot(self.organization, self.kwargs["slug"])
        return runs_of(self.organization).filter(robot=robot)

    def _post_once(self, api_key: ApiKey, post: Callable[[], Response]) -> Response:
        # A repeat is owed its first answer, even if that upload took the last of the room.
        if not is_repeat(self.request, api_key):
            check_room(self.request, self.organization)
        return super()._post_once(api_key, post)

    @extend_schema(operation_id="list_runs", responses=RunSummarySerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List a robot's runs, the last to finish first."""
        return self.page(RunSummarySerializer)

    @extend_schema(
        operation_id="upload_run",
        request={"multipart/form-data": UploadSerializer, "application/json": OpenSerializer},
        responses={201: RunSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Upload a run as files, to be checked in the background. With JSON, open a live run."""
        robot = access_robot(self.organization, slug)
        self.require(Permission.MANAGE_RUNS)
        if request.content_type.lower().startswith(JsonParser.media_type):
            opening = self.body(OpenSerializer)
            return self._created(open_run(actor=self.actor, robot=robot, **opening))
        body = self.body(UploadSerializer)
        run = upload_run(
            actor=self.actor,
            robot=robot,
            files=body.pop("file"),
            before_commit=lambda run: self.remember(self._created(run)),
            **body,
        )
        return self._created(run)

    def _created(self, run: Run) -> Response:
        return self.answer(run, 201, reverse("api:run", args=[run.pk]))


class OneRun(RunView):
    @extend_schema(operation_id="get_run")
    def get(self, request: Request, run_id: int) -> Response:
        """Get a run with its findings and metrics, which are empty while it is CHECKING."""
        return self.answer(access_run(self.organization, run_id))


class Mark(RunView):
    @extend_schema(operation_id="mark_run", request=MarkSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Mark a run OK or QC_FAIL, which decides whether the robot learns from it."""
        run = access_run(self.organization, run_id)
        self.require(Permission.MANAGE_RUNS)
        return self.answer(mark_run(actor=self.actor, run=run, **self.body(MarkSerializer)))


class Accept(RunView):
    @extend_schema(operation_id="accept_run", request=None)
    def post(self, request: Request, run_id: int) -> Response:
        """Accept a run as the new normal: it is marked OK, and the next run like it passes."""
        return self.answer(accept_run(actor=self.actor, run=access_run(self.organization, run_id)))


class CheckAgain(RunView):
    @extend_schema(operation_id="check_run_again", request=None, responses={202: RunSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Measure and judge a run afresh, in the background."""
        run = access_run(self.organization, run_id)
        return self.answer(check_again(actor=self.actor, run=run), 202)


class Download(RunView):
    @extend_schema(
        operation_id="download_run_file",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, run_id: int, file_id: int) -> FileResponse:
        """Download a file as it was uploaded. For developers and admins."""
        run = access_run(self.organization, run_id)
        return as_download(access_run_file(self.actor, run, file_id))
