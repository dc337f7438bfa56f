import os
import tracemalloc

import pytest
import requests
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from config.s3 import Bucket
from tests.services import needs_seaweedfs, seaweedfs

pytestmark = [pytest.mark.slow, needs_seaweedfs]


@pytest.fixture(scope="module")
def server():
    with seaweedfs() as running:
        yield running


@pytest.fixture
def bucket(server, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    return Bucket(bucket_name=server.bucket, location="portal", endpoint_url=server.endpoint)


def test_a_file_is_private_and_is_never_overwritten(bucket, server):
    pages = [SimpleUploadedFile("a.html", text, "text/html") for text in (b"first", b"second")]
    names = [bucket.save("1/page", page) for page in pages]
    assert [bucket.open(name).read() for name in names] == [b"first", b"second"]
    key = f"portal/{names[0]}"
    assert requests.get(f"{server.endpoint}/{server.bucket}/{key}", timeout=60).status_code == 403
    stored = server.client.head_object(Bucket=server.bucket, Key=key)
    assert stored["ContentType"] == "application/octet-stream"


def test_a_large_file_is_read_in_little_memory_and_can_be_opened_again(bucket):
    size = 20 * 2**20
    file = bucket.open(bucket.save("1/large", ContentFile(b"x" * size)))
    tracemalloc.start()
    try:
        with file:
            assert sum(map(len, file.chunks())) == file.size == size
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size / 10
    with file.open():
        assert file.read(2) == b"xx"


def test_a_missing_file_is_named(bucket):
    with pytest.raises(FileNotFoundError, match="portal/1/gone"):
        bucket.open("1/gone")


def test_a_forked_child_and_its_parent_read_at_once_and_each_gets_its_own_file(bucket):
    def reads_back(name):
        return all(bucket.open(name).read() == name.encode() for _ in range(20))

    for name in ("parent", "child"):
        bucket.save(name, ContentFile(name.encode()))
    if not (child := os.fork()):
        status = 1
        try:
            status = int(not reads_back("child"))
        finally:
            os._exit(status)
    assert reads_back("parent")
    assert os.waitpid(child, 0)[1] == 0
