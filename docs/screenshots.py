"""Takes the README's pictures from a fresh demo, or from the demo in the folder that is named."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

DOCS = Path(__file__).resolve().parent
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
ROBOT = "/o/price-watch/robots/outdoor-shop/"


@contextmanager
def demo(home: str) -> Iterator[tuple[str, str]]:
    """Serve the demo, and give its address and password."""
    command = [sys.executable, str(DOCS.parent / "manage.py"), "demo", "--port=0"]
    env = {"PATH": os.environ["PATH"], "SCRAPEQC_HOME": home}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            for line in server.stdout or ():
                said += line
                if found := re.search(r"password (\S+).*ScrapeQC is at (\S+)/", said, re.DOTALL):
                    yield found[2], found[1]
                    return
            sys.exit("The demo did not start.")
        finally:
            server.terminate()


def take_pictures(url: str, password: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(base_url=url, viewport={"width": 1100, "height": 700})
        page.goto("/", timeout=90_000)
        page.get_by_label("Email").fill("developer@example.com")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(lambda address: "/accounts/" not in address)
        page.goto("/")
        page.screenshot(path=DOCS / "home.png")
        page.goto(ROBOT)
        page.screenshot(path=DOCS / "robot.png")
        page.get_by_role("link", name="See run").click()
        page.wait_for_url("**/runs/**")
        page.screenshot(path=DOCS / "run.png")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as fresh,
        demo(sys.argv[1] if sys.argv[1:] else fresh) as served,
    ):
        take_pictures(*served)
