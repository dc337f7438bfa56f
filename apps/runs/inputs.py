"""A run's input list."""

from collections.abc import Sequence

from django_scopes import scope

from apps.accounts.errors import Invalid
from apps.accounts.validation import storable
from apps.runs.models import Run, RunInputs

MAX_INPUTS = 1_000_000


def clean_inputs(inputs: Sequence[str] | str | None) -> list[str]:
    texts = [inputs] if isinstance(inputs, str) else inputs or []
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise Invalid("The inputs must be a list of URLs.", "inputs")
    lines = (line.strip() for text in texts for line in text.lstrip("\ufeff").splitlines())
    urls = list(dict.fromkeys(storable(line) for line in lines if line))
    if len(urls) > MAX_INPUTS:
        raise Invalid(f"A run can have at most {MAX_INPUTS:,} inputs.", "inputs")
    return urls


def add_inputs(run: Run, urls: list[str]) -> None:
    if urls:
        RunInputs.objects.update_or_create(
            organization=run.organization,
            run=run,
            defaults={
                "urls": clean_inputs([*earlier, *urls]) if (earlier := inputs_of(run)) else urls
            },
        )


def inputs_of(run: Run) -> list[str] | None:
    with scope(organization=run.organization):
        return RunInputs.objects.filter(run=run).values_list("urls", flat=True).first()
