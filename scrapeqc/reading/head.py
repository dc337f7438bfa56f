"""The values of a part's first records, from which the scan of a large part is planned."""

from scrapeqc.reading.cells import Kind
from scrapeqc.reading.database import UNEXPECTED, connect, recover
from scrapeqc.reading.fields import Field
from scrapeqc.reading.part import Part

HEAD_RECORDS = 400
_MOST_FIELDS = 200


def head_values(part: Part) -> dict[Field, list[tuple[int, str]]]:
    """The kind and the text of each value outside lists."""
    fields = [field for field in part.fields if not field.list_path][:_MOST_FIELDS]
    if part.head is None or list(part.head) != fields:
        with connect(part.scratch) as connection:
            try:
                query = part.query()
                query.keep_first(HEAD_RECORDS)
                cell = part.cell(query, fields)
                outputs = [cell.kind, f"left({cell.text}, 300)"]
                values = connection.execute(query.select(outputs)).fetchall()
            except UNEXPECTED as error:
                recover(part, error)
                return head_values(part)
        part.head = {field: values[at :: len(fields)] for at, field in enumerate(fields)}
    return part.head


def head_texts(part: Part) -> dict[Field, list[str]]:
    """Empty values give an empty text."""
    return {
        field: ["" if kind == Kind.EMPTY else text for kind, text in values]
        for field, values in head_values(part).items()
    }
