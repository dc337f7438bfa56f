import hashlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from apps.accounts.errors import Forbidden, Invalid, WrongState
from apps.pipeline.sweeper import sweep
from apps.runs.access import access_run_file, runs_of
from apps.runs.services import delete_robot
from tests.samples import jsonl, products


@pytest.fixture(autouse=True)
def stored_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: [path for path in tmp_path.rglob("*") if path.is_file()]


def test_files_are_kept_byte_for_byte(upload, scoped):
    content = b'\xef\xbb\xbf{"a": 1}\r\n'
    file = upload(files=[ContentFile(content, "run.jsonl")]).files.get()
    assert Path(file.content.path).read_bytes() == content
    assert (file.size, file.sha256) == (len(content), hashlib.sha256(content).hexdigest())


def test_several_files_make_one_run_even_under_one_name(upload):
    assert upload(files=[jsonl([{"a": 1}]), jsonl([{"a": 2}, {"a": 3}])]).rows == 3


def test_remote_storage_works_like_a_disk(upload, settings, monkeypatch):
    def no_local_path(*_):
        raise NotImplementedError

    monkeypatch.setattr(Path, "hardlink_to", no_local_path)
    assert upload([{"a": 1}]).rows == 1


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../run.jsonl", "run.jsonl"),
        ("..", "upload"),
        ("a\x00\ud83d\n.jsonl", "a\ufffd\ufffd .jsonl"),
        ("é" * 300 + ".jsonl", "é" * 117 + ".jsonl"),
    ],
    ids=["directories", "dots", "unstorable", "long"],
)
def test_any_file_name_is_safe(upload, scoped, given, kept):
    run = upload(files=[ContentFile(b'{"a": 1}\n', given)])
    assert (run.files.get().name, run.status) == (kept, "OK")


def test_runs_are_ordered_by_when_they_finished(upload, organization):
    today = upload(wait=False)
    past = upload(wait=False, finished_at=datetime(2024, 1, 1), duration=60)  # noqa: DTZ001
    assert list(runs_of(organization)) == [today, past]
    assert past.started_at == datetime(2023, 12, 31, 23, 59, tzinfo=UTC)


@pytest.mark.parametrize(
    "option",
    [
        {"mode": "other"},
        {"duration": -1},
        {"duration": float("nan")},
        {"duration": 1e300},
        {"emits": -1},
        {"emits": 10**30},
        {"finished_at": timezone.now() + timedelta(days=30)},
        {"finished_at": datetime.min.replace(tzinfo=UTC)},
    ],
)
def test_a_bad_option_is_named_and_nothing_is_stored(upload, stored_files, option):
    with pytest.raises(Invalid) as refusal:
        upload(**option)
    assert [refusal.value.field] == list(option)
    assert stored_files() == []


def test_a_run_past_the_size_limit_is_refused(upload, settings):
    settings.SCRAPEQC_MAX_RUN_BYTES = 1024
    with pytest.raises(Invalid, match="at most 1"):
        upload(products())


def test_a_customer_cannot_download_a_runs_files(upload, actors, scoped):
    run = upload(wait=False)
    file = run.files.get()
    assert access_run_file(actors["developer"], run, file.pk) == file
    with pytest.raises(Forbidden):
        access_run_file(actors["customer"], run, file.pk)


def test_a_deleted_robot_leaves_no_file_and_takes_no_more(
    upload, robot, actors, work, stored_files
):
    upload(wait=False)
    delete_robot(actor=actors["developer"], robot=robot)
    sweep()
    work()
    with pytest.raises(WrongState):
        upload()
    assert stored_files() == []
