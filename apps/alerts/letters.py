from collections.abc import Mapping
from typing import TypedDict

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.text import Truncator

SUBJECT_LENGTH = 160
CHOICES_PATH = "email-choices/"


class Letter(TypedDict):
    subject: str
    text: str
    html: str


def render_letter(name: str, *, subject: str, context: Mapping[str, object]) -> Letter:
    """Fill templates/email/NAME.txt and NAME.html."""
    subject = Truncator(subject).chars(SUBJECT_LENGTH)
    choices_url = f"{settings.SCRAPEQC_URL}/{CHOICES_PATH}"
    context = {**context, "subject": subject, "choices_url": choices_url}
    text = render_to_string(f"email/{name}.txt", context).rstrip()
    return Letter(
        subject=f"[ScrapeQC] {subject}",
        text=f"{text}\nChoose which emails you get: {choices_url}\n",
        html=render_to_string(f"email/{name}.html", context),
    )
