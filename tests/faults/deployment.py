"""A portal with its database, storage and mail server, all started here and private to the test."""

import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import psycopg

from tests.http_server import http_server
from tests.mail_server import smtp_server
from tests.pipeline.portal_process import Portal, all_ended, wait_for
from tests.services import HOST, free_ports, postgres, seaweedfs


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # psutil also notices an id that was used again
            process.kill()


class Machine(Portal):
    """One `serve` with a home of its own, which comes back on the same port."""

    def __init__(self, folder, port, env):
        folder.mkdir()
        super().__init__(folder, **env)
        self.port, self.url = port, f"http://{HOST}:{port}"
        self._seen = set()

    def kill(self, process):
        """Its children are then no longer descendants, so they are remembered for `crash`."""
        with suppress(psutil.NoSuchProcess):
            self._seen.update(process.children(recursive=True))
        kill([process])

    def start(self):
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                [*self.command, "serve", f"--port={self.port}"],
                env=self.env,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def crash(self):
        if self.process.poll() is None:
            self.process.suspend()  # or it would replace children while they are being listed
            processes = {*self.descendants(), *self._seen}
            kill([*processes, self.process])
            self.process.wait()
            wait_for(lambda: all_ended(processes))

    def processes(self, program, depth):
        """Those `depth` below a supervised program with this word, each with its parent."""
        with suppress(psutil.NoSuchProcess):
            found = [(c, self.process) for c in self.process.children() if program in c.cmdline()]
            for _ in range(depth):
                found = [(child, parent) for parent, _ in found for child in parent.children()]
            return found
        return []


class MailServer:
    def __init__(self):
        (self.port,) = free_ports(1)
        self._running, self._mailboxes = ExitStack(), []

    def start(self):
        self._mailboxes.append(self._running.enter_context(smtp_server(self.port)))

    def stop(self):
        self._running.close()

    @property
    def messages(self):
        return [message for mailbox in self._mailboxes for message in mailbox.messages]


class Deployment:
    """Two machines on PostgreSQL, or one on SQLite. With local files there is always one."""

    def __init__(self, stack, folder, *, database, storage):
        self.postgres = stack.enter_context(postgres()) if database == "postgres" else None
        self.storage = stack.enter_context(seaweedfs()) if storage == "s3" else None
        self.endpoint = stack.enter_context(http_server())
        self.mail = MailServer()
        self.mail.start()
        stack.callback(self.mail.stop)
        ports = free_ports(2 if self.postgres and self.storage else 1)
        env = {
            "EMAIL_URL": f"smtp://{HOST}:{self.mail.port}",
            "SCRAPEQC_URL": f"http://{HOST}:{ports[0]}",
            "SCRAPEQC_WEBHOOKS_ALLOW_PRIVATE": "true",
        }
        for server in filter(None, (self.postgres, self.storage)):
            env |= server.env
        self.machines = [Machine(folder / f"machine-{n}", p, env) for n, p in enumerate(ports)]
        founded = self.machines[0].manage("bootstrap", "--org=acme", "--email=admin@example.com")
        assert founded.returncode == 0, founded.stderr
        self.key = founded.stdout.splitlines()[-1]
        for machine in self.machines:
            machine.start()
            stack.callback(machine.crash)

    @contextmanager
    def sql(self):
        if self.postgres:
            connection = psycopg.connect(self.postgres.url, autocommit=True)
        else:
            path = self.machines[0].home / "scrapeqc.sqlite3"
            connection = sqlite3.connect(path, timeout=120, isolation_level=None)
        with closing(connection):
            yield connection

    def rows(self, query):
        with self.sql() as connection:
            return connection.execute(query).fetchall()

    def stored_files(self):
        if self.storage:
            return len(self.storage.keys())
        return len(list(self.machines[0].home.glob("uploads/*/*")))
