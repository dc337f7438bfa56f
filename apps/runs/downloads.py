from typing import Any, Protocol

from django.http import FileResponse


class Downloadable(Protocol):
    name: Any
    content: Any


def as_download(file: Downloadable) -> FileResponse:
    content = file.content.storage.open(file.content.name)
    return FileResponse(
        content,
        headers={"Content-Length": content.size},  # or a download that is cut short looks whole
        as_attachment=True,
        filename=file.name,
        content_type="application/octet-stream",  # An uploaded page must never be shown as ours.
    )
