"""The elements of a large XML file, a few at a time."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from xml.parsers import expat

# The garbage collector spends less time on elements that live briefly.
_FED_AT_ONCE = 2**14


def stream_elements(blocks: Iterable[bytes], tag: str) -> Iterator[list[Element]]:
    """The whole elements with the tag. `iterparse` would hand every other one to Python too."""
    builder = TreeBuilder()
    # The builder gives its tree only at the end, unless that grows inside an element of ours.
    document = builder.start("document", {})
    parser = XMLParser(target=builder)
    try:
        for piece in _without_doctype(_in_pieces(blocks)):
            parser.feed(piece)
            yield _take_finished(document, tag)
        parser.close()
    except (ParseError, expat.ExpatError) as error:
        # A position would count the bytes of the blocks, which need not be those of the file.
        raise ValueError(f"its XML is broken ({expat.ErrorString(error.code)})") from error
    yield list(document.iter(tag))


def _take_finished(parent: Element, tag: str) -> list[Element]:
    """Only the last child at each depth can still be open."""
    finished: list[Element] = []
    while len(parent) and parent.tag != tag:
        for child in parent[:-1]:
            finished += child.iter(tag)
        del parent[:-1]
        parent = parent[0]
    return finished


def _in_pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for block in blocks:
        for start in range(0, len(block), _FED_AT_ONCE):
            yield block[start : start + _FED_AT_ONCE]


def _without_doctype(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A document type could declare entities, which multiply a file's size."""
    started: list[str] = []
    prolog = expat.ParserCreate()
    prolog.StartDoctypeDeclHandler = _refuse_doctype
    prolog.StartElementHandler = lambda name, _: started.append(name)
    for block in blocks:
        if not started:
            prolog.Parse(block)
        yield block


def _refuse_doctype(*_: object) -> None:
    raise ValueError("its XML declares a document type")
