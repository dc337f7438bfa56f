from collections.abc import Mapping
from typing import TypedDict

from django.template.loader import render_to_string
from django.utils.text import Truncator

SUBJECT_LENGTH = 160


class Letter(TypedDict):
    subject: str
    text: str
    html: str


def render_letter(name: str, *, subject: str, context: Mapping[str, object]) -> Letter:
    """Fill templates/email/NAME.txt and NAME.html."""
    subject = Truncator(subject).chars(SUBJECT_LENGTH)
    context = {**context, "subject": subject}
    return Letter(
        subject=f"[ScrapeQC] {subject}",
        text=render_to_string(f"email/{name}.txt", context),
        html=render_to_string(f"email/{name}.html", context),
    )
