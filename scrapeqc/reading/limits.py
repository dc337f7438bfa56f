"""What a run may hold. Each limit is far above real use, and a refusal names it."""

from scrapeqc.errors import InputError

RECORD_BYTES = 16 * 2**20
FIELDS = 10_000
NESTING = 32


def record_too_large(place: str) -> InputError:
    return InputError(f"{place}: a record is larger than the limit of {RECORD_BYTES >> 20} MiB")


def too_many_fields(place: str) -> InputError:
    return InputError(f"{place}: there are more fields than the limit of {FIELDS:,}")


def too_deep(place: str) -> InputError:
    return InputError(f"{place}: a record is nested deeper than the limit of {NESTING} levels")
