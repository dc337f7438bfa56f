"""Values reduced to what their spelling variants share, and hashes of their words and 3-grams."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scrapeqc.arrays import run_starts

WORD_BITS, GRAM_BITS = 24, 20
# Few enough for the processor's cache, and for a text's number to fit in 32 bits with a 3-gram.
_CHUNK = 2048
_LONGEST = 240
_DROPPED, _BREAK, _SPACE = 0, ord("\n"), ord(" ")
_IN_INITIALS = re.compile(r"\.(?=[^\W\d]\b)(?<=\b[^\W\d]\.)")
_LEGAL_FORMS = "ltd limited inc incorporated llc llp plc corp corporation co company gmbh ag kg"
_LEGAL_FORMS += " sa sas sarl srl spa bv nv oy ab pty"
# A legal form says nothing about which firm it is, but a value may consist of one.
# Read backwards, it is looked for once in a line, and not at every space.
_LEGAL_ENDING_BACKWARDS = re.compile(f"\n(?:(?:{_LEGAL_FORMS[::-1].replace(' ', '|')}) )+")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def normalize(values: Sequence[str]) -> list[str]:
    """Lower-case words without accents or punctuation, one space apart."""
    if not values:
        return []
    text = "\n".join([value[:_LONGEST].replace("\n", " ") for value in values]).casefold()
    text = _IN_INITIALS.sub("", unicodedata.normalize("NFKD", text)).replace("&", " and ")
    points = _plain(_code_points(f"\n{text}\n"))
    # Of several spaces the last stays, and then only between words.
    points = points[np.append((points[:-1] != _SPACE) | (points[1:] > _SPACE), True)]
    points = points[1:][(points[1:] != _SPACE) | (points[:-1] != _BREAK)]
    backwards = points[::-1].tobytes().decode("utf-32-le")
    return _LEGAL_ENDING_BACKWARDS.sub("\n", backwards)[:0:-1].split("\n")


def _plain(points: NDArray[np.uint32]) -> NDArray[np.uint32]:
    present = [*range(128), *np.flatnonzero(np.bincount(points[points >= 128])).tolist()]
    table = np.zeros(present[-1] + 1, "<u4")
    table[present] = list(map(_plain_point, present))
    plain = table.take(points)
    return plain if plain.all() else plain[plain != _DROPPED]


@cache
def _plain_point(point: int) -> int:
    """Drops accents and apostrophes, and makes a space of other punctuation."""
    character = chr(point)
    is_kept = character.isalnum() or point == _BREAK or unicodedata.category(character)[0] == "M"
    is_dropped = 0x300 <= point < 0x370 or character in "'’"
    return _DROPPED if is_dropped else point if is_kept else _SPACE


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", errors="replace"), "<u4")


def word_hashes(words: Sequence[str]) -> NDArray[np.int32]:
    return np.concatenate([_word_hashes(chunk) for chunk in _chunks(words)])


def _word_hashes(words: Sequence[str]) -> NDArray[np.int32]:
    data = np.frombuffer("\n".join([*words, ""]).encode(), np.uint8)
    starts = _line_starts(data)
    # Each byte is mixed with its place in the word, and a word is the sum of its bytes.
    places = np.arange(len(data)) - np.repeat(starts, np.diff(starts, append=len(data)))
    sums = np.add.reduceat(mix(data + 256 * places) * (data != _BREAK), starts)
    return (mix(sums) >> np.uint64(64 - WORD_BITS)).astype(np.int32)


def letter_sums(words: Sequence[str]) -> NDArray[np.uint64]:
    """Words that have the same letters between them have the same total."""
    lines = (_code_points("\n".join([*chunk, ""])) for chunk in _chunks(words))
    return np.concatenate([np.add.reduceat(mix(p) * (p != _BREAK), _line_starts(p)) for p in lines])


def _line_starts(data: NDArray[np.integer]) -> NDArray[np.intp]:
    return np.append(0, np.flatnonzero(data[:-1] == _BREAK) + 1)


def grams_of(texts: Sequence[str]) -> csr_array:
    """A line for each text, set at the hash of each of its 3-grams.

    Spaces are left out, since they are what scrapers get wrong most.
    """
    grams, sizes = map(np.concatenate, zip(*map(_grams, _chunks(texts)), strict=True))
    starts = np.append(0, sizes.cumsum()).astype(np.int32)
    return csr_array((np.ones(len(grams), bool), grams, starts), shape=(len(texts), 2**GRAM_BITS))


def _grams(texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """Each text's distinct hashes in order, and their number."""
    points = _code_points("\n".join(["", *texts, ""]))
    points = points[points != _SPACE].astype(np.uint64)
    grams = points[:-2] << np.uint64(42)
    grams |= points[1:-1] << np.uint64(21)
    grams |= points[2:]
    is_break = points == _BREAK
    keys = (mix(grams) >> np.uint64(64 - GRAM_BITS)).astype(np.int32)[~is_break[1:-1]]
    lines = np.arange(len(texts), dtype=np.int32) << GRAM_BITS
    keys |= np.repeat(lines, np.diff(np.flatnonzero(is_break)) - 1)
    keys.sort()
    keys = keys[run_starts(keys)]
    return keys & 2**GRAM_BITS - 1, np.diff(np.searchsorted(keys, lines), append=len(keys))


def _chunks(texts: Sequence[str]) -> list[Sequence[str]]:
    return [texts[at : at + _CHUNK] for at in range(0, len(texts) or 1, _CHUNK)]


def mix(values: NDArray[np.integer]) -> NDArray[np.uint64]:
    mixed = values.astype(np.uint64)
    mixed += np.uint64(1)
    mixed *= _MIXER
    mixed ^= mixed >> np.uint64(29)
    mixed *= _MIXER
    return mixed
