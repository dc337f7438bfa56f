"""What it takes for one filled value to meet a rule, in SQL."""

from collections.abc import Sequence
from functools import partial

from scrapeqc.reading.cells import EXACT, Cell, Kind, Probe
from scrapeqc.reading.query import literal
from scrapeqc.rules.model import Rule, Scalar

_PLAIN_TYPES = {
    "string": Kind.TEXT,
    "number": Kind.NUMBER,
    "boolean": Kind.BOOLEAN,
    "array": Kind.ARRAY,
    "object": Kind.OBJECT,
}
_LABEL = r"[\pL\pN_-]+"
_PATTERNS = {
    "url": rf"(?i)(https?|ftp)://([^\s/@]+@)?({_LABEL}(\.{_LABEL})*\.?|\[[0-9a-f:.]+\])(:\d+)?([/?#]\S*)?",
    "email": rf"[^\s@<>(),;:\"]+@{_LABEL}(\.{_LABEL})*\.\pL{{2,}}",
}
_UNAMBIGUOUS_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(
        form.replace("M", month)
        for form in ("%d M %Y", "M %d %Y", "%d-M-%Y")
        for month in ("%b", "%B")
    ),
    "%d-%b-%y",
]
_TIMES = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"]
_ISO_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-][01]\d(:?[0-5]\d)?)?"
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_ZONE = r" ?(Z|UTC|GMT| [+-]\d\d:?\d\d)$"


def readings_of(rule: Rule) -> list[Probe]:
    """One way to read the whole field, or two for dates: with the day or the month first."""
    if rule.rule == "custom":
        return [partial(_meets_conditions, rule)]
    if rule.type in ("date", "datetime") and not rule.format:
        is_dated = _is_date if rule.type == "date" else _is_datetime
        return [partial(is_dated, order) for order in ("%d_%m", "%m_%d")]
    return [partial(_has_type, rule)]


def is_one_of(choices: Sequence[Scalar], cell: Cell) -> str:
    """A CSV cell has no type of its own, so there 12 and "12" are the same choice."""
    flags = [str(choice).lower() for choice in choices if isinstance(choice, bool)]
    numbers = [choice for choice in choices if not isinstance(choice, str | bool)]
    texts = [choice for choice in choices if isinstance(choice, str)]
    exact = [repr(float(number)) for number in numbers if abs(number) < EXACT]
    # Whole numbers too long for a double are compared by their digits.
    digits = [text for text in map(str, [*numbers, *texts]) if len(text) > 15]
    typed_texts = texts if cell.is_typed else []
    tests = [
        (f"{cell.has_kind(Kind.TEXT)} AND {cell.text}", list(map(literal, typed_texts))),
        (cell.text, [] if cell.is_typed else [literal(str(c)) for c in [*texts, *numbers]]),
        (cell.number, [f"{number}::DOUBLE" for number in exact]),
        (f"{cell.has_kind(Kind.NUMBER)} AND {cell.text}", list(map(literal, digits))),
        (f"{cell.has_kind(Kind.BOOLEAN)} AND lower({cell.text})", list(map(literal, flags))),
    ]
    return " OR ".join(f"({what} IN ({', '.join(among)}))" for what, among in tests if among)


def _meets_conditions(rule: Rule, cell: Cell) -> str:
    length = f"""CASE WHEN {cell.has_kind(Kind.ARRAY)} THEN json_array_length({cell.text})
        ELSE length({cell.text}) END"""
    bounds = [
        (f"{cell.number} >=", rule.min),
        (f"{cell.number} <=", rule.max),
        (f"{length} >=", rule.min_length),
        (f"{length} <=", rule.max_length),
    ]
    conditions = [f"{test} '{bound!r}'::DOUBLE" for test, bound in bounds if bound is not None]
    if rule.one_of:
        conditions.append(is_one_of(rule.one_of, cell))
    if rule.pattern:
        # RE2 takes linear time, so no pattern can hang the check.
        is_anchored = rule.pattern.startswith("^") or rule.pattern.replace("\\$", "").endswith("$")
        function = "regexp_matches" if is_anchored else "regexp_full_match"
        conditions.append(f"{function}({cell.text}, {literal(rule.pattern)}, 's')")
    return " AND ".join(f"({condition})" for condition in conditions)


def _has_type(rule: Rule, cell: Cell) -> str:
    if rule.format:
        return f"try_strptime({cell.text}, {literal(rule.format)}) IS NOT NULL"
    if rule.type == "integer":
        return f"{cell.number} = trunc({cell.number})"
    if rule.type in _PATTERNS:
        return f"regexp_full_match({cell.text}, {literal(_PATTERNS[rule.type])})"
    return cell.has_kind(_PLAIN_TYPES[rule.type or ""])


def _is_date(order: str, cell: Cell) -> str:
    """Spreadsheets and DataFrames give a date as its midnight."""
    text = cell.text
    day = rf"regexp_replace({text}, '[T ]00:00:00(\.0+)?Z?$', '')"
    is_iso = f"CASE WHEN {text} LIKE '____-__-__' THEN try_cast({text} AS DATE) END IS NOT NULL"
    return f"""CASE WHEN {cell.shared(is_iso)} THEN true
        WHEN NOT {cell.has_kind(Kind.TEXT)} THEN false
        ELSE {_parses(day, _dates(order))} END"""


def _is_datetime(order: str, cell: Cell) -> str:
    text, formats = cell.text, [f"{date} {time}" for date in _dates(order) for time in _TIMES]
    return f"""CASE WHEN regexp_full_match({text}, '{_ISO_TIME}')
            THEN try_cast({text}[:16] AS TIMESTAMP) IS NOT NULL
                AND {text}[17:19] NOT SIMILAR TO ':[6-9].'
        WHEN NOT {cell.has_kind(Kind.TEXT)} OR NOT contains({text}, ':') THEN false
        ELSE {_parses(f"regexp_replace({text}, '{_ZONE}', '')", formats)} END"""


def _dates(order: str) -> list[str]:
    years = ("%y", "%Y")
    return _UNAMBIGUOUS_DATES[::-1] + [f"{order}_{y}".replace("_", m) for m in "./-" for y in years]


def _parses(text: str, formats: list[str]) -> str:
    """%Y also takes the 1 of 1.2.3 for a year, so a date must have a year of two digits or four."""
    bare = f"regexp_replace({text}, '{_WEEKDAY}', '')"
    bare = f"regexp_replace({bare}, '(\\d)(?:st|nd|rd|th)|,', '\\1', 'g')"
    bare = f"regexp_replace({bare}, '(?i)(sep)t\\b\\.?|([a-z]{{3}})\\.', '\\1\\2')"
    has_year = f"regexp_matches({text}, '\\d{{4}}|[./-]\\d\\d($| )')"
    parsed = f"try_strptime({bare}, [{', '.join(map(literal, formats))}])"
    return f"CASE WHEN {has_year} THEN isfinite({parsed}) ELSE false END"
