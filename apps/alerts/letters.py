from collections.abc import Mapping
from typing import TypedDict

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.functional import lazy
from django.utils.text import Truncator
from django_stubs_ext import StrOrPromise

SUBJECT_LENGTH = 160
CHOICES_PATH = "email-choices/"


class Letter(TypedDict):
    """`text` and `html` are filled when they are read, so in each recipient's time zone."""

    subject: str
    text: StrOrPromise
    html: StrOrPromise


def render_letter(
    name: str, *, subject: str, context: Mapping[str, object], can_be_muted: bool = True
) -> Letter:
    """From templates/email/NAME.txt and NAME.html."""
    subject = Truncator(subject).chars(SUBJECT_LENGTH)
    choices_url = f"{settings.SCRAPEQC_URL}/{CHOICES_PATH}" if can_be_muted else ""
    footer = f"Choose which emails you get: {choices_url}\n" if can_be_muted else ""
    context = {**context, "subject": subject, "choices_url": choices_url}

    def text() -> str:
        return f"{render_to_string(f'email/{name}.txt', context).rstrip()}\n{footer}"

    return Letter(
        subject=f"[ScrapeQC] {subject}",
        text=lazy(text, str)(),
        html=lazy(render_to_string, str)(f"email/{name}.html", context),
    )
