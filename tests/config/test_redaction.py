"""No secret reaches the log. tests/pipeline/test_serve.py tries the same on a real `serve`."""

import json
import os
import socket
import subprocess
import sys

import pytest
import requests
from django.conf import settings

from config.redaction import redact

TOKEN = "Zx9-_" + "t0kEn" * 8
ENVIRONMENT = {
    "SCRAPEQC_SECRET_KEY": "signing-hush",
    "SCRAPEQC_SECRET_KEY_FALLBACKS": "former-hush first-hush",
    "SCRAPEQC_METRICS_TOKEN": "metrics-hush",
    "DATABASE_URL": "postgres://qc:data%22%C3%A9%5Cbase-hush@localhost/qc",
    "EMAIL_URL": "smtp+tls://qc:mail%2Fserver-hush@localhost:587",
    "AWS_ACCESS_KEY_ID": "AKIA-hush",
    "AWS_SECRET_ACCESS_KEY": "aws/secret+hush",
    "AWS_SESSION_TOKEN": "session-hush",
    "ANYMAIL_MAILGUN_API_KEY": "mailgun-hush",
}
CARELESS_PROCESS = """
import logging, multiprocessing, os, threading, warnings
import config.wsgi
from django.conf import settings

def fail():
    raise ValueError(dict(os.environ), settings.DATABASES, settings.EMAIL_HOST_PASSWORD)

try:
    fail()
except ValueError as error:
    logging.getLogger("library").exception("It said %s", error, extra={"more": error.args})
    warnings.warn(str(error))
for kind in (threading.Thread, multiprocessing.get_context("fork").Process):
    other = kind(target=fail)
    other.start()
    other.join()
fail()
"""


def complaint_of(code, home, **environment):
    environment |= {"PATH": os.environ["PATH"], "SCRAPEQC_HOME": str(home)}
    options = {"env": environment, "cwd": settings.BASE_DIR, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-c", code], **options).stderr


@pytest.mark.parametrize("form", ["plain", "json"])
def test_no_line_or_traceback_holds_a_configured_secret(form, tmp_path):
    log = complaint_of(CARELESS_PROCESS, tmp_path, SCRAPEQC_LOG_FORMAT=form, **ENVIRONMENT)
    assert log.count("ValueError: ") >= 4 and "postgres://qc:[hidden]@localhost/qc" in log
    assert "hush" not in log
    assert form == "plain" or all(json.loads(line) for line in log.splitlines())


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("DATABASE_URL", "postgres://qc:hush/hush@localhost/qc"),
        ("DATABASE_URL", "postgres://qc:123/hush@localhost/qc"),
        ("DATABASE_URL", "://qc:hush@localhost/qc"),
        ("EMAIL_URL", "smtp://qc:hush#hush@localhost"),
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(variable, url, tmp_path):
    log = complaint_of("import config.settings", tmp_path, **{variable: url})
    assert f"{variable} must look like" in log and "hush" not in log


@pytest.mark.parametrize(
    "line",
    [
        f"Not Found: /api/v1/robots/sqc_{TOKEN}/",
        f"Invalid HTTP Header: 'Authorization Bearer {TOKEN}'",
        f"Gone: /invitations/{TOKEN}/",
        f"Error handling request /accounts/login/?next=%2Finvitations%2F{TOKEN}%2F",
        f"Forbidden (CSRF cookie not set.): /accounts/password/reset/key/1-{TOKEN}/",
        f"Failing row contains (whsec_{'t0kEn+/' * 6}=)",
        f"https://hooks.slack.com/services/T1/B2/{TOKEN}",
        f"https://s3.example.com/a?X-Amz-Credential={TOKEN}%2Fs3&X-Amz-Signature={TOKEN}",
        "https://name:t0kEn@example.com/",
    ],
)
def test_a_secret_is_known_by_its_shape(line):
    assert "t0kEn" not in redact(line)


def test_a_failed_post_does_not_show_its_path():
    with socket.socket() as deaf, pytest.raises(requests.ConnectionError, match=TOKEN) as failure:
        deaf.bind(("127.0.0.1", 0))
        requests.post(f"http://127.0.0.1:{deaf.getsockname()[1]}/{TOKEN}", timeout=5)
    assert TOKEN not in redact(str(failure.value))


def test_ordinary_lines_are_left_alone():
    line = "/o/acme/invitations/12/revoke/ at http://localhost:8000/ for someone@example.com"
    assert redact(line) == line
