"""A run as the API gives it."""

from typing import Any

from django.urls import reverse
from rest_framework import serializers

from apps.api.protocol.fields import PageUrl, Seconds
from apps.approvals.access import snapshot_of
from apps.qc.accepting import still_failing
from apps.runs.models import Mode, Run, RunFile, Status


class RunSummarySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    robot = serializers.CharField(source="robot.slug")
    status = serializers.ChoiceField(Status.choices)
    checked = serializers.BooleanField(help_text="False if it met no thresholds.")
    mode = serializers.ChoiceField(Mode.choices)
    finished_at = serializers.DateTimeField()
    duration = serializers.FloatField(allow_null=True)
    emits = serializers.IntegerField(allow_null=True)
    rows = serializers.IntegerField(allow_null=True)
    first_finding = serializers.CharField()
    marked_by = serializers.CharField(help_text="Who overruled the verdict, if anyone did.")
    accepted = serializers.BooleanField(help_text="Whether it was accepted as the new normal.")
    snoozed = serializers.BooleanField(help_text="Whether it passed only thanks to a snooze.")
    created_at = serializers.DateTimeField()
    created_by = serializers.CharField()
    files_removed_at = serializers.DateTimeField(allow_null=True, help_text="By retention.")
    url = PageUrl()


class ExampleSerializer(serializers.Serializer[Any]):
    record = serializers.CharField(help_text="Its identity, or its number.")
    row = serializers.IntegerField(allow_null=True, help_text="From 0; null if it is gone.")
    field = serializers.CharField(allow_null=True)
    value = serializers.CharField(allow_null=True)
    before = serializers.CharField(allow_null=True, help_text="Its value in the last good run.")


class FindingSerializer(serializers.Serializer[Any]):
    message = serializers.CharField()
    kind = serializers.CharField()
    field = serializers.CharField(allow_null=True)
    metrics = serializers.ListField(child=serializers.CharField())
    examples = ExampleSerializer(many=True)


class CheckSerializer(serializers.Serializer[Any]):
    metric = serializers.CharField()
    field = serializers.CharField(allow_null=True)
    value = serializers.FloatField(allow_null=True)
    min = serializers.FloatField(allow_null=True)
    max = serializers.FloatField(allow_null=True)
    failed = serializers.BooleanField()
    ignored = serializers.BooleanField()
    evidence = serializers.BooleanField(help_text="False for the core metrics.")
    unit = serializers.CharField()


class FileSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    table = serializers.CharField(help_text="Empty if the run's files name no tables.")
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    download = serializers.SerializerMethodField()

    def get_download(self, file: RunFile) -> str:
        path = reverse("api:run_file", args=[file.run_id, file.pk])
        return str(self.context["request"].build_absolute_uri(path))


class ForkSerializer(serializers.Serializer[Any]):
    fork = serializers.IntegerField(source="number")
    state = serializers.CharField(help_text="running, silent, finished, failed or stopped.")
    emits = serializers.IntegerField()
    rows = serializers.IntegerField()
    heard_at = serializers.DateTimeField()


class RunSerializer(RunSummarySerializer):
    forks = ForkSerializer(many=True, help_text="A live run's progress.")
    time_limit = Seconds(source="robot.time_limit", help_text="Seconds that a fork may be silent.")
    findings = FindingSerializer(many=True, help_text="A FAILED run's cause comes first.")
    metrics = serializers.SerializerMethodField()
    checks = CheckSerializer(
        many=True, source="verdict.checks", default=list, help_text="What it was judged by."
    )
    notes = serializers.ListField(
        child=serializers.CharField(), source="profile.notes", default=list
    )
    damaged_records = serializers.IntegerField(help_text="The findings say where they are.")
    records_at = serializers.CharField(help_text="The robot's, when the run was checked.")
    files = FileSerializer(many=True)
    still_failing = serializers.SerializerMethodField(
        help_text="Why a run like this accepted one will fail all the same."
    )
    snapshot = serializers.SerializerMethodField(help_text="Its id, once all tests are done.")

    def get_snapshot(self, run: Run) -> int | None:
        snapshot = snapshot_of(run)
        return snapshot.pk if snapshot else None

    def get_still_failing(self, run: Run) -> list[str]:
        return still_failing(run)

    def get_metrics(self, run: Run) -> dict[str, float]:
        return run.metrics
