"""The traits of how a text is written: which sorts of character it has, and where."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_SORTS = {
    "a": "lower-case letters",
    "A": "capitals",
    "9": "digits",
    " ": "a space",
    "\n": "a line break or tab",
    "é": "an accented letter",
    "…": "a typographic mark",
    "☺": "a symbol or emoji",
    "\ufffd": "an unreadable character",
    "Ж": "Cyrillic letters",
    "Ω": "letters of another script",
    "字": "Chinese, Japanese or Korean characters",
}
_PLACES = {"+": "has", "^": "starts with", "$": "ends with"}
_SEQUENCES = {
    "markup": re.compile(r"</?[aA][^<>]*>"),
    "an HTML entity": re.compile(r"&#?[aA9]+;"),
    "an escape sequence": re.compile(r"\\[a9]|%9[9A]"),
    "doubled spaces": re.compile("  "),
    "an ellipsis": re.compile(r"\.\.\.$"),
}
_GARBLED = re.compile("[ÂÃ][\x80-\xbf\u0152-\u2122]|â€")
_WORDS = re.compile("[aAé]+")
_NUMBERS = re.compile("9{5,}|(?<!9)9{2,3}(?!9)")
_LONGEST_PATTERN = 32


class _SortOfCharacter(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _sort_of(chr(code))
        return self[code]


def _sort_of(character: str) -> str:
    category = unicodedata.category(character)
    if character.isspace():
        return " " if category == "Zs" else "\n"
    if category == "Nd":
        return "9"
    if character.isascii() and character.isalpha():
        return "A" if character.isupper() else "a"
    if category[0] in "LM":
        script = unicodedata.name(character, "?").split()[0]
        eastern = script in ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
        return (
            "字" if eastern else {"LATIN": "é", "COMBINING": "é", "CYRILLIC": "Ж"}.get(script, "Ω")
        )
    if category in ("Cc", "Cs") or character == "\ufffd":
        return "\ufffd"
    if character.isascii() or category == "Sc":
        return character
    return "…" if category[0] == "P" else "☺"


_SORT_OF = _SortOfCharacter()
_SORT_OF_BYTE = bytes(ord(_SORT_OF[byte]) if 32 <= byte < 127 else byte for byte in range(256))
_UNUSUAL = re.compile(rb"[^ -~\xff][^ -~\xff]*")


def _outlines(texts: Iterable[str]) -> list[str]:
    """Each character as its sort. Bytes translate many times as fast as characters."""
    joined = b"\xff".join(map(str.encode, texts)).translate(_SORT_OF_BYTE)
    rest = _UNUSUAL.sub(lambda found: found[0].decode().translate(_SORT_OF).encode(), joined)
    return [outline.decode() for outline in rest.split(b"\xff")]


def count_traits(texts: Iterable[str]) -> Counter[str]:
    """How many of the texts have each trait."""
    repeats = Counter(texts)
    outlines: dict[str, int] = {}
    for outline, count in zip(_outlines(repeats), repeats.values(), strict=False):
        outlines[outline] = outlines.get(outline, 0) + count
    counts: Counter[str] = Counter()
    for text in itertools.filterfalse(str.isascii, repeats):
        if _GARBLED.search(text):
            counts["~garbled accents"] += repeats[text]
    # Far fewer texts differ in their traits than in their outlines.
    alike: Counter[tuple[frozenset[str], str, str]] = Counter()
    for outline, count in outlines.items():
        sorts = frozenset(outline)
        alike[sorts, outline[:1], outline[-1:]] += count
        if not sorts.isdisjoint("<&\\%") or "  " in outline or outline.endswith("..."):
            for name, sequence in _SEQUENCES.items():
                counts[f"~{name}"] += count * bool(sequence.search(outline))
        if "9" in sorts and len(outline) <= _LONGEST_PATTERN:
            counts["=" + _pattern(outline)] += count
    for (sorts, first, last), count in alike.items():
        for trait in (f"^{first}", f"${last}", *(f"+{sort}" for sort in sorts)):
            counts[trait] += count
    return +counts


def _pattern(outline: str) -> str:
    """Words and numbers of any length are alike, but for the four digits of a year."""
    return _NUMBERS.sub("9", _WORDS.sub("a", outline))


def describe_trait(trait: str, present: bool) -> str:
    """Continues a sentence that starts with a field's name."""
    place, what = trait[0], trait[1:]
    if place == "=":
        return "is written in a new pattern" if present else "has left its usual pattern"
    if place == "#":
        return f"is {'' if present else 'not '}{what}"
    what = what if place == "~" else _SORTS.get(what, f'"{what}"')
    return f"{'' if present else 'no longer '}{_PLACES.get(place, 'has')} {what}"
