"""Engine work that a person is waiting for, in a child of the web process."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from apps.accounts.errors import ServiceError, WrongState
from apps.pipeline.child import Killed, Refused, run_in_child

AT_ONCE = 2
QUEUE_SECONDS = 20

Result = TypeVar("Result")
_places = threading.BoundedSemaphore(AT_ONCE)


class Busy(ServiceError):
    status_code = 503


def run_for_request(work: Callable[[Path], Result], *, seconds: float) -> Result:
    if not _places.acquire(timeout=QUEUE_SECONDS):
        raise Busy("The server is busy with other exports and previews. Try again in a minute.")
    try:
        return run_in_child(work, seconds=seconds, still_wanted=lambda: True)
    except (Refused, Killed) as refusal:
        raise WrongState(str(refusal)) from refusal
    finally:
        _places.release()
