"""A workbook's shared strings. They can be most of its text, so they are kept on disk."""

import itertools
import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from scrapeqc.reading.part import scratch_file
from scrapeqc.reading.spans import Numbers, Spans


class SharedStrings:
    def __init__(self, batches: Iterable[str], scratch: Path) -> None:
        """In a batch, a NUL follows each string."""
        self._texts, self._ends = scratch_file(scratch), scratch_file(scratch)
        with self._texts.open("wb") as texts, self._ends.open("wb") as ends:
            # Each starts where the one before ends, so the first needs one before it.
            for batch in itertools.chain(["\0"], batches):
                buffer, starts, sizes = Spans.split(batch.encode())
                ends.write((texts.tell() + starts + sizes).data)
                texts.write(buffer.data)
            self.mean_size = texts.tell() * np.dtype(np.intp).itemsize // ends.tell()

    def at(self, places: Numbers) -> Spans:
        """The files are mapped anew each time, so that the pages read do not add up."""
        ends = np.frombuffer(_mapped(self._ends), np.intp)
        distinct, order = np.unique(places, return_inverse=True)
        if distinct[0] < 0 or distinct[-1] >= len(ends) - 1:
            raise ValueError("a cell refers to a shared string that is not there")
        starts = ends[distinct]
        sizes = ends[distinct + 1] - starts
        found = Spans(np.frombuffer(_mapped(self._texts), np.uint8), starts, sizes).joined()
        return Spans(found, np.cumsum(sizes) - sizes, sizes).at(order)


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
