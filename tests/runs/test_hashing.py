import hashlib

from django.core.files.base import ContentFile

from apps.runs.hashing import sha256_of


def test_large_files_are_hashed_as_they_arrive_and_not_read_again(rf, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1000
    contents = [b"a\r\n" * 100_000, b"", b"b" * 70_000]
    request = rf.post("/", {"file": [ContentFile(content, "run.csv") for content in contents]})
    files = request.FILES.getlist("file")
    request.close()
    assert list(map(sha256_of, files)) == [hashlib.sha256(one).hexdigest() for one in contents]
