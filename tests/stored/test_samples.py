"""Every release opens what each earlier one stored. CONTRIBUTING.md says how a format changes."""

import json
import shutil
import tarfile

import pytest

import scrapeqc
from scrapeqc.client import Client, PortalError
from scrapeqc.client.unsent import Manifest
from scrapeqc.stored import Stored
from tests.client.conftest import site  # noqa: F401
from tests.stored.contents import STORED, THIS_RELEASE, in_portal, lost

RELEASES = sorted(path.parent for path in STORED.glob("*/portal.tar.xz"))
FILES = sorted(STORED.glob("*/[A-Z]*.json"))
releases = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
files = pytest.mark.parametrize("file", FILES, ids=lambda path: str(path.relative_to(STORED)))


def opened(file):
    return getattr(scrapeqc, file.stem).from_json(file.read_bytes())


def test_this_release_has_a_sample_of_every_format():
    for name in scrapeqc.__all__:
        getattr(scrapeqc, name)  # imports it
    formats = {kind.__name__ for kind in Stored.__subclasses__() if kind is not Manifest}
    assert formats == {file.stem for file in FILES if file.parent.name == THIS_RELEASE}


@files
def test_a_sample_opens_whole(file):
    assert list(lost(json.loads(file.read_bytes()), opened(file).to_dict())) == []


@files
def test_a_newer_version_is_refused_whatever_it_holds(file):
    kind = getattr(scrapeqc, file.stem)
    newer = kind.latest_version() + 1
    for content in (json.loads(file.read_bytes()), {"tables": "of another shape"}):
        with pytest.raises(scrapeqc.InputError, match=f"version {newer} .* upgrade ScrapeQC"):
            kind.from_dict(content | {"version": newer})


@releases
def test_old_thresholds_and_profiles_judge_new_runs(release):
    thresholds = opened(release / "Thresholds.json")
    good = scrapeqc.check(release / "good.jsonl", thresholds=thresholds)
    assert good.verdict.status == "OK"
    # If DuckDB's hash has changed, these two fail, and the changelog must say to train again.
    assert good.profile.notes == []
    assert "records_gone" in {check.metric for check in good.verdict.checks}
    broken = scrapeqc.profile(release / "broken.jsonl")
    for own in (thresholds, scrapeqc.train([opened(release / "Profile.json"), good.profile])):
        assert scrapeqc.judge(broken, own).findings[0].field == "price"


@releases
def test_an_old_rules_file_tests_new_runs(release):
    assert scrapeqc.load_rules(release / "rules.yaml") == opened(release / "Rules.json")
    tests = scrapeqc.validate(release / "broken.jsonl", release / "rules.yaml")
    old = opened(release / "Test.json")
    assert next(test for test in tests if test.failed).failing_rows() == old.failing_rows() != []


@releases
def test_runs_that_an_old_client_kept_are_sent(release, site, tmp_path):  # noqa: F811
    site.answers = [(200, {}, '{"id": 7, "results": [], "next": null}')]
    client = Client(site.url, "key", unsent=shutil.copytree(release / "unsent", tmp_path / "own"))
    assert [client.resend(folder) for folder in client.unsent()] == [7, 7]
    posted = sorted(path.removeprefix("/api/v1/") for path, key in site.calls if key)
    assert posted == ["robots/shop/runs/", "robots/shop/runs/", "runs/7/emits/", "runs/7/finish/"]
    assert client.unsent() == []


def test_a_run_that_a_newer_client_kept_is_left_alone(site, tmp_path):  # noqa: F811
    (tmp_path / "run.json").write_text('{"version": 99}')
    with pytest.raises(PortalError, match=r"run\.json is version 99 .* upgrade ScrapeQC"):
        Client(site.url, "key").resend(tmp_path)
    assert (tmp_path / "run.json").exists() and not site.calls


@pytest.mark.slow
@releases
def test_an_old_database_is_upgraded_and_used(release, tmp_path):
    with tarfile.open(release / "portal.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    in_portal("tests.stored.visiting", tmp_path, release)
