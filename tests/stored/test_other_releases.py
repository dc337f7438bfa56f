"""What a release does with the data of a newer one, and under another DuckDB."""

from random import Random

import pytest
from django.core.management.base import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

import scrapeqc
from apps.approvals.evidence import evidence_of
from apps.approvals.models import Evidence
from apps.approvals.rules import set_rules
from apps.pipeline.management.migrating import migrate_quietly
from apps.qc.models import SummaryPart
from apps.qc.summaries import readings_of
from benchmarks.accuracy import measure
from benchmarks.scrapers import bursts
from scrapeqc.reading import database


def test_a_rules_file_is_version_1_unless_it_says_otherwise():
    assert scrapeqc.parse_rules("rules: []").version == 1
    with pytest.raises(scrapeqc.RulesError, match=r"line 2: this is version 99 .* upgrade"):
        scrapeqc.parse_rules("a_later_key: 1\nversion: 99\nrules: []")
    with pytest.raises(scrapeqc.RulesError, match="version must be a whole number"):
        scrapeqc.parse_rules("version: one\nrules: []")


def test_a_database_of_a_newer_release_is_refused(db):
    MigrationRecorder(connection).record_applied("runs", "9999_later")
    with pytest.raises(CommandError, match=r"newer release .*runs\.9999_later"):
        migrate_quietly()


def test_newer_summaries_and_evidence_are_refused(scoped, robot, actors, upload):
    set_rules(actor=actors["developer"], robot=robot, rules=[{"rule": "completeness"}])
    run = upload()
    SummaryPart.objects.update(content=bytes([99]))
    Evidence.objects.update(content=b'{"version": 99}')
    with pytest.raises(scrapeqc.InputError, match="version 99 of the summary format"):
        readings_of(run)
    with pytest.raises(scrapeqc.InputError, match="version 99 of the evidence format"):
        evidence_of(run.snapshots.get())


def test_thresholds_judge_soundly_once_the_hash_has_changed(tmp_path, monkeypatch):
    path, history = tmp_path / "run.jsonl", bursts(Random("bursts"), 400)
    profiles = [measure(path, *next(history), 1) for _ in range(8)]
    connect = database.connect

    def with_another_hash(*arguments):
        return connect(*arguments).execute(
            "CREATE MACRO hash(x) AS system.main.hash(system.main.hash(x))"
        )

    for when, records in (next(history) for _ in range(4)):
        thresholds = scrapeqc.train(profiles)
        profiles.append(measure(path, when, records, 1))
        with monkeypatch.context() as patched:
            patched.setattr(database, "connect", with_another_hash)
            good = scrapeqc.check(path, thresholds=thresholds, finished_at=when)
            half = measure(path, when, records, 0.5)
        assert good.verdict.findings == []
        assert "DuckDB's hash has changed" in good.profile.notes[0]
        assert scrapeqc.judge(half, thresholds).status == "QC_FAIL"
