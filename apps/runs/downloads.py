from django.http import FileResponse

from apps.runs.models import RunFile


def as_download(file: RunFile) -> FileResponse:
    return FileResponse(
        file.content.open("rb"),
        as_attachment=True,
        filename=file.name,
        content_type="application/octet-stream",  # An uploaded page must never be shown as ours.
    )
