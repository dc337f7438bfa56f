from typing import Any, Protocol

from django.http import FileResponse


class Downloadable(Protocol):
    name: Any
    content: Any


def as_download(file: Downloadable) -> FileResponse:
    return FileResponse(
        file.content.open("rb"),
        as_attachment=True,
        filename=file.name,
        content_type="application/octet-stream",  # An uploaded page must never be shown as ours.
    )
