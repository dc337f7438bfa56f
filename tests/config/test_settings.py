import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings

from config.secret import stored_secret

SHOW = (
    "import json, config.settings as s;"
    "print(json.dumps({n: getattr(s, n) for n in dir(s) if n.isupper()}, default=str))"
)


@pytest.fixture
def settings_with(tmp_path):
    def load(**environment):
        environment = {"PATH": os.environ["PATH"], "SCRAPEQC_HOME": str(tmp_path), **environment}
        command = [sys.executable, "-c", SHOW]
        return json.loads(subprocess.check_output(command, env=environment, cwd=settings.BASE_DIR))

    return load


def test_defaults_are_private_and_need_no_set_up(settings_with, tmp_path):
    loaded = settings_with()
    assert loaded["DEBUG"] is False
    assert set(loaded["ALLOWED_HOSTS"]) == {"localhost", "127.0.0.1", "[::1]"}
    assert loaded["SECRET_KEY"] == (tmp_path / "secret_key").read_text()
    assert loaded["DATABASES"]["default"]["OPTIONS"]["transaction_mode"] == "IMMEDIATE"
    assert loaded["EMAIL_FILE_PATH"] == str(tmp_path / "mail")
    for cluster in loaded["Q_CLUSTER"]["ALT_CLUSTERS"].values():
        assert cluster["retry"] > 3 * cluster["timeout"]


def test_the_environment_chooses_address_database_and_mail_server(settings_with):
    loaded = settings_with(
        SCRAPEQC_URL="https://qc.example.com/",
        DATABASE_URL="postgres://qc@localhost/qc",
        EMAIL_URL="smtp://localhost:2525",
    )
    assert "qc.example.com" in loaded["ALLOWED_HOSTS"]
    assert loaded["SESSION_COOKIE_SECURE"]
    assert loaded["DATABASES"]["default"]["ENGINE"].endswith("postgresql")
    assert (loaded["EMAIL_HOST"], loaded["EMAIL_PORT"]) == ("localhost", 2525)


def test_a_mail_provider_takes_its_settings_from_the_environment(settings_with):
    loaded = settings_with(EMAIL_PROVIDER="postmark", ANYMAIL_POSTMARK_SERVER_TOKEN="token")
    assert loaded["EMAIL_BACKEND"] == "anymail.backends.postmark.EmailBackend"
    assert loaded["ANYMAIL"]["POSTMARK_SERVER_TOKEN"] == "token"


def test_everyone_who_starts_at_once_gets_the_same_private_secret(tmp_path):
    path = tmp_path / "secret_key"
    with ThreadPoolExecutor(16) as pool:
        (secret,) = set(pool.map(stored_secret, [path] * 16))
    assert len(secret) >= 50
    assert path.stat().st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == [path]


def test_healthz_answers_without_a_login(client, db):
    assert client.get("/healthz").status_code == 200


def test_static_files_are_served_without_collecting_them(client):
    assert client.get("/static/admin/css/base.css").status_code == 200


@pytest.mark.parametrize(
    ("url", "key", "complaint"),
    [
        ("s3://bucket", "", "set SCRAPEQC_SECRET_KEY to the same value on every machine"),
        ("https://bucket", "k" * 50, "must look like s3://BUCKET[/PREFIX]"),
        ("s3://key:secret@bucket", "k" * 50, "must look like s3://BUCKET[/PREFIX]"),
    ],
)
def test_a_bucket_needs_a_plain_address_and_a_shared_key(settings_with, capfd, url, key, complaint):
    with pytest.raises(subprocess.CalledProcessError):
        settings_with(SCRAPEQC_STORAGE_URL=url, SCRAPEQC_SECRET_KEY=key)
    assert complaint in capfd.readouterr().err
