"""Settings for a process that does one job and exits: a command, or a worker's child."""

import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


def tune_for_one_job() -> None:
    # It is over too soon for collecting garbage to be of use.
    gc.set_threshold(100_000)
    # Threads that sort keys need the GIL only for moments, and should not wait long for it.
    sys.setswitchinterval(0.0002)
    # glibc would hand each batch's memory back to the kernel, and fault it in for the next.
    if mallopt := sys.platform == "linux" and getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_TRIM_THRESHOLD, 2**28)
        mallopt(_M_TOP_PAD, 2**26)
        mallopt(_M_MMAP_THRESHOLD, 2**25)
