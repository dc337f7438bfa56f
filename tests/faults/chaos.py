"""The faults. Only processes that descend from the test's own `serve` are ever killed."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

# What is killed: a word of its supervised program's command, and how far below that it stands.
VICTIMS = {
    "web server": ("gunicorn", 0),
    "web worker": ("gunicorn", 1),
    "cluster": ("workers", 0),
    "cluster's guard": ("workers", 1),
    "cluster's member": ("workers", 2),
    "engine": ("workers", 3),
    "busy worker": ("workers", 3),
}


class Chaos:
    """Each family of faults has a thread, so that they overlap.

    Faults are spaced by the runs that get through, not by the clock: a slow machine would
    otherwise do nothing but start processes again.
    """

    def __init__(self, deployment, arrivals, seed):
        self.deployment, self.arrivals, self.seed = deployment, arrivals, seed
        self.counts = Counter()
        self._over = threading.Event()

    @contextmanager
    def raging(self):
        families = [self._kill_processes, self._crash_machines, self._stop_mail]
        families.append(self._restart_postgres if self.deployment.postgres else self._lock_sqlite)
        if self.deployment.storage:
            families.append(self._stop_storage)
        with ThreadPoolExecutor(len(families)) as pool:
            threads = [pool.submit(f, random.Random(f"{self.seed}{f.__name__}")) for f in families]
            try:
                yield
            finally:
                self._over.set()
        for thread in threads:
            thread.result()

    def _calm(self, dice, fewest, most):
        """Wait until about so many percent more of the runs are in. Say whether to go on."""
        wanted = self._percent_in() + dice.uniform(fewest, most)
        while not self._over.wait(dice.uniform(0.2, 1)):
            if self._percent_in() >= wanted:
                return True
        return False

    def _percent_in(self):
        return 100 * sum(bool(arrival.run) for arrival in self.arrivals) / len(self.arrivals)

    def _note(self, fault):
        self.counts[fault] += 1
        print(time.strftime("%H:%M:%S"), fault, flush=True)

    def _kill_processes(self, dice):
        while True:
            for name in dice.sample(list(VICTIMS), len(VICTIMS)):
                if not self._calm(dice, 0.2, 1.5):
                    return
                machine = dice.choice(self.deployment.machines)
                if found := self._find(machine, *VICTIMS[name]):
                    process, parent = dice.choice(found)
                    machine.kill(parent if name == "busy worker" else process)
                    self._note(f"killed: {name}")

    def _find(self, machine, program, depth):
        """It keeps looking, since an engine lives only for moments."""
        deadline = time.monotonic() + 5
        while not (found := machine.processes(program, depth)) and time.monotonic() < deadline:
            time.sleep(0.1)
        return found

    def _crash_machines(self, dice):
        while self._calm(dice, 28, 45):
            machine = dice.choice(self.deployment.machines)
            machine.crash()
            self._note("killed: a whole `serve`")
            machine.start()

    def _stop_mail(self, dice):
        self._interrupt(dice, self.deployment.mail, "mail server away")

    def _stop_storage(self, dice):
        self._interrupt(dice, self.deployment.storage, "storage away")

    def _interrupt(self, dice, server, fault):
        while self._calm(dice, 15, 30):
            server.stop()
            self._note(fault)
            self._over.wait(dice.uniform(5, 25))
            server.start()

    def _restart_postgres(self, dice):
        while self._calm(dice, 15, 30):
            mode = dice.choice(["fast", "immediate"])
            self.deployment.postgres.stop(mode)
            self._note(f"PostgreSQL stopped ({mode})")
            self._over.wait(dice.choice([0, 5, 35]))  # at times for longer than a lease
            self.deployment.postgres.start()

    def _lock_sqlite(self, dice):
        while self._calm(dice, 15, 30):
            with self.deployment.sql() as connection:
                connection.execute("BEGIN IMMEDIATE")
                self._note("SQLite locked")
                self._over.wait(dice.choice([2, 10, 35]))  # writers give up after 30
