import pytest

import scrapeqc


@pytest.fixture
def measure(tmp_path):
    """The profile of a file with this text or these bytes."""

    def profile_of(content, name="run.jsonl", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return scrapeqc.profile(path, **options)

    return profile_of
