"""`make installs`: the last commit, installed afresh and used outside the checkout.

pytest does not find this file by itself, since each case downloads every dependency.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import requests

from tests.firms import firms
from tests.pipeline.portal_process import Portal
from tests.samples import PASSWORD, jsonl

ROOT = Path(__file__).parents[1]
PYTHONS = os.environ.get("PYTHONS", sys.executable).split()
CASES = [(python, source) for python in PYTHONS for source in ("wheel", "git")]
NESTED = ("config/", "apps/", "templates/", "static/", "manage.py")


def run(*command, status=0, env=None):
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "build", "uv")
    return folder / "bin"


@pytest.fixture(scope="module")
def clone(tmp_path_factory, tools):
    """With an sdist in dist/, and the wheel that was built from it."""
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", ROOT, folder)
    for stray in (".env", "notes.txt", "thresholds.json"):
        (folder / stray).touch()
    run(tools / "python", "-m", "build", folder)
    return folder


def test_the_packages_hold_what_is_committed_and_nothing_else(clone):
    committed = set(run("git", "-C", clone, "ls-files").splitlines())
    with tarfile.open(*clone.glob("dist/*.tar.gz")) as sdist:
        assert {name.partition("/")[2] for name in sdist.getnames()} - committed == {"PKG-INFO"}
    with zipfile.ZipFile(*clone.glob("dist/*.whl")) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    packages = {name for name in committed if name.startswith(("scrapeqc/", "scrapeqc_portal/"))}
    nested = {f"scrapeqc_portal/project/{name}" for name in committed if name.startswith(NESTED)}
    assert names == packages | nested


@pytest.mark.parametrize(("python", "source"), [*CASES, (PYTHONS[0], "oldest dependencies")])
def test_it_installs_and_works(python, source, clone, tools, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(clone / "examples", tmp_path / "work"))
    scripts, (wheel,) = tmp_path / "venv/bin", clone.glob("dist/*.whl")
    run(python, "-m", "venv", scripts.parent)
    if source == "oldest dependencies":
        oldest = ("--resolution=lowest-direct", "--requirement", clone / "pyproject.toml")
        run(tools / "uv", "pip", "install", "--python", scripts / "python", *oldest)
    package = f"git+{clone.as_uri()}" if source == "git" else wheel
    run(scripts / "pip", "install", "--no-compile", package)
    use_the_engine(scripts / "scrapeqc")
    portal = Portal(tmp_path)
    portal.command = [scripts / "scrapeqc-portal"]
    use_the_portal(portal, scripts / "scrapeqc")
    shutil.rmtree(scripts.parent)


def use_the_engine(scrapeqc):
    run(scrapeqc, "train", *sorted(Path("good").iterdir()), "--output=thresholds.json")
    run(scrapeqc, "check", "next.jsonl", "--thresholds=thresholds.json")
    broken = run(scrapeqc, "check", "broken.jsonl", "--thresholds=thresholds.json", status=1)
    assert "price is empty in 30%" in broken
    Path("firms.jsonl").write_bytes(jsonl(firms()).read())
    assert json.loads(run(scrapeqc, "resolve", "firms.jsonl", "--json"))["group_count"] == 3
    for name in ("next.xlsx", "next.parquet", "next.csv"):
        run(scrapeqc, "export", "next.jsonl", "--output", name)
        assert "60 records" in run(scrapeqc, "check", name)


def use_the_portal(portal, scrapeqc):
    login = {"login": "admin@example.com", "password": PASSWORD}
    founding = ("--org=acme", f"--email={login['login']}", f"--password={PASSWORD}")
    key = run(*portal.command, "bootstrap", *founding, env=portal.env).split()[-1]
    with portal.running("serve"), requests.Session() as browser:
        url, bearer = portal.url, {"Authorization": f"Bearer {key}"}
        requests.post(f"{url}/api/v1/robots/", {"slug": "shop"}, headers=bearer).raise_for_status()
        env = portal.env | {"SCRAPEQC_URL": url, "SCRAPEQC_API_KEY": key}
        env["SCRAPEQC_UNSENT"] = "unsent"
        assert "OK" in run(scrapeqc, "push", "next.jsonl", "--robot=shop", "--wait", env=env)
        browser.get(f"{url}/accounts/login/")
        login["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        browser.post(f"{url}/accounts/login/", login).raise_for_status()
        for path, words in {"o/acme/runs/1/": "next.jsonl", "api/v1/docs/": "swagger"}.items():
            page = browser.get(f"{url}/{path}").text
            files = re.findall(r'"(/static/[^"#]+)', page)
            assert words in page and files
            assert [file for file in files if not browser.get(url + file).ok] == []
    assert "Traceback" not in portal.log.read_text()
