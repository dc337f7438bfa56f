"""Values reduced to what their spelling variants share, as words and as 3-grams."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

WORD_BITS, GRAM_BITS = 24, 20
_CHUNK = 50_000
_LONGEST = 240
_IN_INITIALS = re.compile(r"\.(?=[^\W\d]\b)(?<=\b[^\W\d]\.)")
_SPACES = re.compile("  +")
_LEGAL_FORMS = "ltd limited inc incorporated llc llp plc corp corporation co company gmbh ag kg"
_LEGAL_FORMS += " sa sas sarl srl spa bv nv oy ab pty"
# A legal form says nothing about which firm it is, but a value may consist of one.
_LEGAL_ENDING = re.compile(f"(?: (?:{_LEGAL_FORMS.replace(' ', '|')}))+$", re.MULTILINE)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Plain(dict[int, str | None]):
    """Drops accents and apostrophes, and makes a space of other punctuation."""

    def __missing__(self, code: int) -> str | None:
        character = chr(code)
        is_kept = (
            character.isalnum() or character == "\n" or unicodedata.category(character)[0] == "M"
        )
        is_dropped = 0x300 <= code < 0x370 or character in "'’"
        self[code] = None if is_dropped else character if is_kept else " "
        return self[code]


_PLAIN = _Plain()


def normalize(values: Sequence[str]) -> list[str]:
    """Lower-case words without accents or punctuation, one space apart."""
    result: list[str] = []
    for start in range(0, len(values), _CHUNK):
        chunk = values[start : start + _CHUNK]
        text = "\n".join([value[:_LONGEST].replace("\n", " ") for value in chunk]).casefold()
        text = _IN_INITIALS.sub("", unicodedata.normalize("NFKD", text)).replace("&", " and ")
        text = (
            _SPACES.sub(" ", text.translate(_PLAIN))
            .replace(" \n", "\n")
            .replace("\n ", "\n")
            .strip(" ")
        )
        result += _LEGAL_ENDING.sub("", text).split("\n")
    return result


def words_of(texts: Sequence[str]) -> csr_array:
    """A line for each text, with a 1 at the hash of each of its words."""
    return _stacked([_words(texts[at : at + _CHUNK]) for at in range(0, len(texts) or 1, _CHUNK)])


def grams_of(texts: Sequence[str]) -> csr_array:
    """The same for 3-grams. Spaces are left out, since they are what scrapers get wrong most."""
    return _stacked([_grams(texts[at : at + _CHUNK]) for at in range(0, len(texts) or 1, _CHUNK)])


def _stacked(chunks: list[csr_array]) -> csr_array:
    return chunks[0] if len(chunks) == 1 else csr_array(vstack(chunks, format="csr"))


def _words(texts: Sequence[str]) -> csr_array:
    data = np.frombuffer("\n".join([*texts, ""]).encode(errors="replace"), np.uint8)
    is_letter = data > ord(" ")
    starts = np.flatnonzero(is_letter & ~np.insert(is_letter[:-1], 0, False)[: len(data)])
    if not len(starts):
        return _matrix(starts, starts, len(texts), WORD_BITS)
    # Each byte is mixed with its place in the word, and a word is the sum of its bytes.
    places = np.arange(len(data) - starts[0]) - np.repeat(
        starts - starts[0], np.diff(starts, append=len(data))
    )
    mixed = mix(data[starts[0] :] + 256 * places) * is_letter[starts[0] :]
    hashes = mix(np.add.reduceat(mixed, starts - starts[0])) >> np.uint64(64 - WORD_BITS)
    return _matrix(
        np.searchsorted(np.flatnonzero(data == ord("\n")), starts), hashes, len(texts), WORD_BITS
    )


def _grams(texts: Sequence[str]) -> csr_array:
    joined = "\n".join(["", *texts, ""]).replace(" ", "")
    data = np.frombuffer(joined.encode("utf-32-le", errors="replace"), np.uint32).astype(np.uint64)
    is_break = data == ord("\n")
    middles = np.flatnonzero(~is_break)
    grams = (
        (data[middles - 1] << np.uint64(42)) | (data[middles] << np.uint64(21)) | data[middles + 1]
    )
    lines = np.cumsum(is_break)[middles] - 1
    return _matrix(lines, mix(grams) >> np.uint64(64 - GRAM_BITS), len(texts), GRAM_BITS)


def mix(values: NDArray[np.integer]) -> NDArray[np.uint64]:
    mixed = (values.astype(np.uint64) + np.uint64(1)) * _MIXER
    result: NDArray[np.uint64] = (mixed ^ (mixed >> np.uint64(29))) * _MIXER
    return result


def _matrix(
    lines: NDArray[np.intp], features: NDArray[np.integer], count: int, bits: int
) -> csr_array:
    starts = np.searchsorted(lines, np.arange(count + 1)).astype(np.int32)
    ones = np.ones(len(lines), np.float32)
    matrix = csr_array((ones, features.astype(np.int32), starts), shape=(count, 2**bits))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix
