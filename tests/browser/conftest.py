"""Fixtures for driving the portal in the system's Chromium, against a live server."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.samples import PASSWORD

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture
def browser(monkeypatch, live_server):
    """Not shared between tests: while Playwright runs, its event loop owns the thread."""
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if executable is None:
        pytest.skip("Chromium is not installed")
    # Django takes that event loop for async code, and would refuse the test's own queries.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page_as(members, browser, live_server):
    """A page that is signed in with a role. Options go to Playwright's `new_context`.

    A script error or a breach of the Content-Security-Policy fails the test.
    """
    problems = []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def sign_in(role, **options):
        page = browser.new_context(base_url=live_server.url, **options).new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", note_breach)
        page.goto("/")
        page.get_by_label("Email").fill(f"{role}@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url("**/o/**")
        return page

    yield sign_in
    assert problems == []


@pytest.fixture
def run_file(tmp_path):
    """Writes an uploadable file of tests.samples to disk, and gives its path."""

    def write(file):
        path = tmp_path / file.name
        path.write_bytes(file.read())
        return path

    return write
