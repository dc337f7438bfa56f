"""A private PostgreSQL and a private S3 server on loopback ports, which a test may stop and start.

    with postgres() as database, seaweedfs() as storage:
        env = database.env | storage.env

`python -m tests.services COMMAND...` runs a command with DATABASE_URL naming such a PostgreSQL.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

HOST = "127.0.0.1"
START_SECONDS = 120


def find_pg_ctl():
    debian = Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")
    return shutil.which("pg_ctl") or max(map(str, debian), default=None)


def find_weed():
    return shutil.which(os.environ.get("WEED") or "weed")


# In CI a missing server is a failure, which must not pass for success.
needs_postgres = pytest.mark.skipif(
    not (find_pg_ctl() or os.environ.get("CI")), reason="PostgreSQL is not installed"
)
needs_seaweedfs = pytest.mark.skipif(
    not (find_weed() or os.environ.get("CI")), reason="SeaweedFS is neither on PATH nor in $WEED"
)


def free_ports(count):
    """Below the range of outgoing connections, one of which could take a stopped server's port."""
    ports = []
    with ExitStack() as held:
        while len(ports) < count:
            port = 10_000 + secrets.randbelow(20_000)
            try:
                held.enter_context(socket.create_server((HOST, port)))
            except OSError:
                continue
            ports.append(port)
    return ports


class Postgres:
    def __init__(self, folder, durable):
        self.program = find_pg_ctl()
        if not self.program:
            raise FileNotFoundError("PostgreSQL is not installed: pg_ctl was not found.")
        self.folder = folder
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        (self.port,) = free_ports(1)
        self.url = f"postgres://scrapeqc@{HOST}:{self.port}/postgres"
        self.env = {"DATABASE_URL": self.url}
        self.options = f"-p {self.port} -h {HOST} -k {folder} -N 200"
        if not durable:
            self.options += " -c fsync=off -c full_page_writes=off"
        self.running = False
        self._control("initdb", "-o", "-U scrapeqc -A trust -E UTF8 --no-sync")

    def start(self):
        log = self.folder / "log"
        self._control("start", "-t", str(START_SECONDS), "-l", str(log), "-o", self.options)
        self.running = True

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash, from which the next start recovers."""
        if self.running:
            self._control("stop", "-m", mode)
            self.running = False

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def _control(self, *arguments):
        command = [self.program, "--silent", "-D", str(self.folder / "data"), *arguments]
        subprocess.run(
            command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL
        )


class SeaweedFS:
    bucket = "scrapeqc"

    def __init__(self, folder):
        program = find_weed()
        if not program:
            raise FileNotFoundError("SeaweedFS is not installed: put weed on PATH or in $WEED.")
        self.folder = folder
        self.process = None
        parts = ("master", "volume", "filer", "s3")
        flags = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        ports = dict(zip(flags, free_ports(len(flags)), strict=True))
        self.endpoint = f"http://{HOST}:{ports['s3.port']}"
        self.sockets = [  # no flag moves these
            Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock") for part in parts
        ]
        key, secret = secrets.token_hex(8), secrets.token_hex(16)
        identity = {
            "name": "portal",
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.command = [
            program,
            "server",
            f"-dir={folder}",
            f"-ip={HOST}",
            f"-ip.bind={HOST}",
            *(f"-{flag}={port}" for flag, port in ports.items()),
            "-master.telemetry=false",
            "-master.electionTimeout=1s",
            "-master.volumeSizeLimitMB=1024",
            "-volume.max=100",
            "-volume.minFreeSpace=0",
            f"-filer.localSocket={folder}/filer.sock",
            "-s3",
            f"-s3.config={folder}/s3.json",
            f"-s3.localSocket={folder}/s3.sock",
            "-s3.port.iceberg=0",
        ]
        self.env = {
            "SCRAPEQC_STORAGE_URL": f"s3://{self.bucket}/portal",
            "SCRAPEQC_S3_ENDPOINT": self.endpoint,
            "SCRAPEQC_SECRET_KEY": secrets.token_urlsafe(50),
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self.client = boto3.Session(key, secret, region_name="us-east-1").client(
            "s3",
            endpoint_url=self.endpoint,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def start(self):
        """For 15 seconds after each start, SeaweedFS may make a write wait."""
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=log, stderr=subprocess.STDOUT
            )
        deadline = time.monotonic() + START_SECONDS
        while not self._takes_files():
            if self.process.poll() is not None or time.monotonic() > deadline:
                log = (self.folder / "log").read_text()
                raise RuntimeError(f"SeaweedFS did not start:\n{log[-3000:]}")
            time.sleep(0.2)

    def stop(self):
        """A crash: asked politely, it takes many seconds."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
            for path in self.sockets:
                path.unlink(missing_ok=True)

    def restart(self):
        self.stop()
        self.start()

    def keys(self):
        """Of all that the portal has stored."""
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, Prefix="portal/"
        )
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def _takes_files(self):
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket=self.bucket)
            self.client.put_object(Bucket=self.bucket, Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True


@contextmanager
def _running(kind, **options):
    # Not under pytest's tmp_path, which another user cannot enter and a socket's name cannot hold.
    with tempfile.TemporaryDirectory(prefix="scrapeqc-server-") as folder:
        server = kind(Path(folder), **options)
        try:
            server.start()
            yield server
        finally:
            server.stop()


def postgres(*, durable=False):
    """Unless `durable`, it never waits for the disk: it survives its own crash, not a power cut."""
    return _running(Postgres, durable=durable)


def seaweedfs():
    return _running(SeaweedFS)


if __name__ == "__main__":
    with postgres() as database:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | database.env))
