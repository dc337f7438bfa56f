import pytest

from scrapeqc.reading import head, lanes, lines


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """A small file is read whole before its scan, a large one only by its head. A head of a few
    lines sends the same file down the second path, and its shortcuts."""
    if request.param == "large":
        monkeypatch.setattr(lines, "HEAD_BYTES", 0)
        monkeypatch.setattr(lines, "HEAD_LINES", 2)
        monkeypatch.setattr(lanes, "LEAST_BYTES_FOR_A_FIELD", 0)
        monkeypatch.setattr(head, "HEAD_RECORDS", 1)
