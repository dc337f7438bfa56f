"""The elements of a large XML file, a few at a time."""

from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from xml.parsers import expat

_BLOCK = 2**14


def stream_elements(source: IO[bytes], tag: str) -> Iterator[Element]:
    """Each whole element with the tag. `iterparse` would hand every other one to Python too."""
    builder = TreeBuilder()
    # The builder gives its tree only at the end, unless that grows inside an element of ours.
    document = builder.start("document", {})
    parser = XMLParser(target=builder)
    for block in _blocks_without_doctype(source):
        parser.feed(block)
        yield from _take_finished(document, tag)
    parser.close()
    yield from document.iter(tag)


def _take_finished(parent: Element, tag: str) -> Iterator[Element]:
    """Only the last child at each depth can still be open."""
    while len(parent) and parent.tag != tag:
        for child in parent[:-1]:
            yield from child.iter(tag)
        del parent[:-1]
        parent = parent[0]


def _blocks_without_doctype(source: IO[bytes]) -> Iterator[bytes]:
    """A document type could declare entities, which multiply a file's size."""
    started: list[str] = []
    prolog = expat.ParserCreate()
    prolog.StartDoctypeDeclHandler = _refuse_doctype
    prolog.StartElementHandler = lambda name, _: started.append(name)
    while block := source.read(_BLOCK):
        if not started:
            prolog.Parse(block)
        yield block


def _refuse_doctype(*_: object) -> None:
    raise ValueError("its XML declares a document type")
