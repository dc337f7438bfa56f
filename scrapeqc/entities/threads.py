"""Works through a long sequence in spans, on several threads: numpy and scipy release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

THREADS = min(4, os.cpu_count() or 1)

Result = TypeVar("Result")


def by_spans(work: Callable[[slice], Result], length: int, at_once: int) -> Iterator[Result]:
    """In order, and only a few spans ahead of the caller. An empty sequence has one span."""
    if length <= at_once:
        yield work(slice(0, length))
        return
    with ThreadPoolExecutor(THREADS) as pool:
        begun: deque[Future[Result]] = deque()
        for start in range(0, length, at_once):
            begun.append(pool.submit(work, slice(start, start + at_once)))
            if len(begun) > THREADS:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
