"""Packs each run of plain elements in an XML file into one, so that its parser has less to do.

A plain element is a start tag and at most one value. It becomes a mark that stands for the tag,
then the value. The parser still reads the values and all that is not plain, so it alone judges
whether the XML is sound and what an entity means.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from numpy.typing import NDArray

from scrapeqc.reading.spans import WORD, Numbers, gathered
from scrapeqc.reading.xml_tags import Tags

_PACKED = "scrapeqc-packed"
# It follows each value. XML allows it, and text hardly ever has it.
_END = "\x7f"
_END_ENTITY = re.compile(rb"&#(?:0*127|x0*7[fF]);")
_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml[^<>]*\?>)?\s*<(\w{1,8}:|)\w")
_TAG_START = re.compile(rb"</?")
_REFERENCE = b' r="'
_MOST_LETTERS = 3
_MOST_ATTRIBUTE_BYTES = 6 * WORD
_MOST_START_TAGS = 2**16
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_HASH_BITS = 16


class Plain(NamedTuple):
    """The elements to pack, written without a namespace prefix."""

    # As ElementTree gives it: the namespace in braces, then the tag.
    name: str
    # Each way to go on after the start tag: what comes before the value, and after it.
    forms: list[tuple[bytes, bytes]]
    # An element's mark and value.
    read: Callable[[Element], tuple[str, str]]


def packed(blocks: Iterable[bytes], plain: Plain) -> Iterator[bytes]:
    rest = iter(blocks)
    first = next(rest, b"")
    # UTF-16 has no match.
    if root := _ROOT.match(first):
        packer = _Packer(plain, root[1])
        yield (before := first[: root.start(1)])
        for block in itertools.chain([first[len(before) :]], rest):
            tags = Tags(block)
            # In a comment, CDATA or an instruction, what looks like an element is none.
            if tags.has_any(b"!?") or before[-1:] + block[:1] in (b"<!", b"<?"):
                yield block
                break
            yield packer.pack(block, tags)
            before = block
    else:
        yield first
    yield from rest


def unpacked(elements: Iterable[Element], plain: Plain) -> str:
    """The mark and value of each element, or of those packed into it, and then a NUL."""
    texts = []
    for element in elements:
        if element.get(_PACKED) is not None and element.tag == plain.name:
            texts.append((element.text or "").replace(_END, "\0"))
        else:
            texts += (*plain.read(element), "\0")
    return "".join(texts)


class _Packer:
    def __init__(self, plain: Plain, prefix: bytes) -> None:
        self._plain = plain
        self._namespace, self._bare_tag = plain.name.encode()[1:].split(b"}")
        self._tag = prefix + self._bare_tag
        self._forms = [
            [_TAG_START.sub(rb"\g<0>" + prefix, text) for text in form] for form in plain.forms
        ]
        self._marks: dict[tuple[bytes, int], bytes | None] = {}

    def pack(self, block: bytes, tags: Tags) -> bytes:
        """An element that the block's edge cuts is not plain, and so stays as it is."""
        numbers = tags.start_with(b"<" + self._tag)
        if not len(numbers) or _END.encode() in block:
            return block
        starts, inners = tags.places[numbers], tags.places[numbers + 1]
        # Form 0 is that of a tag that closes itself.
        forms, values, value_ends, ends = np.zeros_like(starts), *np.tile(inners, (3, 1))
        for form, (before, after) in enumerate(self._forms, 1):
            at = np.flatnonzero(forms == 0)
            at = at[tags.has(before, inners[at])]
            closing = tags.places[numbers[at] + 1 + before.count(b"<")]
            is_closed = tags.has(after, closing)
            at, closing = at[is_closed], closing[is_closed]
            forms[at], values[at] = form, inners[at] + len(before)
            value_ends[at], ends[at] = closing, closing + len(after)
        marks, mark_at = self._marked(block, tags, starts + 1 + len(self._tag), inners, forms)
        at = np.flatnonzero(mark_at >= 0)
        if not len(at):
            return block
        spans = starts[at], values[at], value_ends[at], ends[at]
        joined = self._joined(block, marks, mark_at[at], *spans)
        return block if b"#" in joined and _END_ENTITY.search(joined) else joined

    def _marked(
        self, block: bytes, tags: Tags, starts: Numbers, ends: Numbers, forms: Numbers
    ) -> tuple[list[bytes], Numbers]:
        """The marks for the attributes in the spans, and for each span its mark's place or -1.

        Few differ, once the row's number is cut out of a reference like r="B12".
        """
        letters = tags.count(starts + len(_REFERENCE), "A", "Z")
        cuts = starts + len(_REFERENCE) + letters
        rests = cuts + tags.count(cuts, "0", "9")
        is_cut = tags.has(_REFERENCE, starts) & tags.has(b'"', rests)
        is_cut &= (letters > 0) & (letters <= _MOST_LETTERS)
        cuts, rests = np.where(is_cut, cuts, starts), np.where(is_cut, rests, starts)
        sizes = ends - rests
        keys = [(sizes << 8 | forms).view(np.uint64), tags.word(starts, cuts - starts)]
        for at in range(0, min(sizes.max(), _MOST_ATTRIBUTE_BYTES), WORD):
            keys.append(tags.word(rests + at, sizes - at))
        models, is_alike = _models(keys)
        is_alike &= sizes <= _MOST_ATTRIBUTE_BYTES
        marks: list[bytes] = []
        mark_at = np.full(len(starts), -1)
        distinct = np.flatnonzero(is_alike & (models == np.arange(len(models))))
        columns = [column[distinct].tolist() for column in (starts, cuts, rests, ends, forms)]
        for at, start, cut, rest, end, form in zip(distinct.tolist(), *columns, strict=True):
            key = block[start:cut] + block[rest:end], form
            if key not in self._marks and len(self._marks) < _MOST_START_TAGS:
                self._marks[key] = self._mark(*key)
            if (mark := self._marks.get(key)) is not None:
                mark_at[at] = len(marks)
                marks.append(mark)
        return marks, np.where(is_alike, mark_at[models], -1)

    def _mark(self, attributes: bytes, form: int) -> bytes | None:
        """None unless a parser finds a sound element in which the value is where the form says."""
        # What these mean would depend on the rest of the file.
        if b":" in attributes or b"xmlns" in attributes or not attributes.isascii():
            return None
        plain, value = self._plain, "1" if form else ""
        inner = value.encode().join(plain.forms[form - 1]) if form else b""
        written = b'<%b xmlns="%b"%b%b' % (self._bare_tag, self._namespace, attributes, inner)
        try:
            mark, found = plain.read(fromstring(written))
        except (ParseError, ValueError):
            return None
        return mark.encode() if found == value else None

    def _joined(
        self,
        block: bytes,
        marks: list[bytes],
        mark_at: Numbers,
        starts: Numbers,
        values: Numbers,
        value_ends: Numbers,
        ends: Numbers,
    ) -> bytes:
        opening, closing = b'<%b %b="">' % (self._tag, _PACKED.encode()), b"</%b>" % self._tag
        end = _END.encode()
        # The end of a run, then each mark as it goes on with a run and as it starts one.
        pieces = [end + closing, *(lead + mark for mark in marks for lead in (end, opening))]
        piece_sizes = np.array(list(map(len, pieces)))
        piece_starts = len(block) + np.cumsum(piece_sizes) - piece_sizes
        gaps = np.concatenate([[0], ends[:-1]])
        is_first = gaps < starts
        is_first[0] = True
        piece_at, firsts = 1 + 2 * mark_at + is_first, np.flatnonzero(is_first)
        # Each element gives its mark and value. Before a run go the last one's end and the gap.
        places = 2 * (np.arange(len(starts)) + np.cumsum(is_first))
        span_starts, span_sizes = np.empty((2, places[-1] + 2), np.intp)
        for at, start, size in (
            (places[firsts] - 2, piece_starts[0], piece_sizes[0]),
            (places[firsts] - 1, gaps[firsts], starts[firsts] - gaps[firsts]),
            (places, piece_starts[piece_at], piece_sizes[piece_at]),
            (places + 1, values, value_ends - values),
        ):
            span_starts[at], span_sizes[at] = start, size
        buffer = np.frombuffer(b"".join([block, *pieces]), np.uint8)
        joined = gathered(buffer, span_starts[1:], span_sizes[1:])
        return b"".join([joined.data, pieces[0], block[ends[-1] :]])


def _models(keys: list[NDArray[np.uint64]]) -> tuple[Numbers, NDArray[np.bool_]]:
    """For each place, one with the same hash of the keys, and whether the keys are the same."""
    hashes = np.zeros_like(keys[0])
    for key in keys:
        hashes = (hashes ^ hashes >> np.uint64(32) ^ key) * _HASH_FACTOR
    slots = (hashes >> np.uint64(64 - _HASH_BITS)).view(np.intp)
    table = np.empty(2**_HASH_BITS, np.intp)
    table[slots] = np.arange(len(slots))
    models = table[slots]
    return models, np.logical_and.reduce([key[models] == key for key in keys])
