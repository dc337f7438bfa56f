"""The values of a part's first records, from which the scan of a large part is planned."""

from scrapeqc.reading.fields import Field
from scrapeqc.reading.part import HeadValue, Part

HEAD_RECORDS = 400
_MOST_FIELDS = 200


def head_values(part: Part) -> dict[Field, list[HeadValue]]:
    """For the fields outside lists."""
    fields = [field for field in part.fields if not field.list_path][:_MOST_FIELDS]
    if part.head is None or list(part.head) != fields:
        part.head = dict(zip(fields, part.glance(fields, HEAD_RECORDS), strict=True))
    return part.head


def head_texts(part: Part) -> dict[Field, list[str]]:
    return {field: [text for _, text in values] for field, values in head_values(part).items()}
