import bz2
import gzip
import lzma

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.conftest import refused
from tests.samples import jsonl


def send(api, parts):
    return api.post("robots/shop/runs/", parts, format="multipart")


def test_files_name_their_tables(api, robot, work):
    parts = {
        "file.products": [jsonl([{"a": 1}]), jsonl([{"a": 3}])],
        "file.größe": jsonl([{"a": 9}]),
    }
    address = send(api, parts)["Location"]
    work()
    run = api.get(address).json()
    assert [file["table"] for file in run["files"]] == ["products", "products", "größe"]
    assert (run["metrics"]["products/a_avg"], run["metrics"]["größe/rows"]) == (2, 1)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["file", "file.a"], "every file, or of none"),
        (["file."], "after the dot"),
        (["file." + "a" * 101], "at most 100"),
    ],
)
def test_bad_table_names_are_refused(api, robot, names, cause):
    assert cause in refused(send(api, {name: jsonl([]) for name in names}), 400)["message"]
    assert api.get("robots/shop/runs/").json()["count"] == 0


def test_compressed_files_share_a_table(api, robot, work):
    files = [SimpleUploadedFile("a.jl", how.compress(b'{"a": 1}\n')) for how in (gzip, bz2, lzma)]
    address = send(api, {"file.shops": files})["Location"]
    work()
    assert api.get(address).json()["metrics"]["shops/a_cnt"] == 3
