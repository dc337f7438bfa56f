"""Differences between two similar texts that show them to name different things."""

import re
from collections.abc import Container

from rapidfuzz.distance import OSA

_WITH_DIGIT = re.compile(r"\b[^\W\d]*\d\w*")
_DIGIT = re.compile(r"\d")
_DIGITS = re.compile(r"\b\d+\b")
_NUMBER = re.compile(r"\d+")
_NAMING_CODE = 5


def adjusted(one: str, other: str, similarity: float, vocabulary: Container[str]) -> float:
    """`vocabulary` holds the words that several of the field's values use."""
    if _DIGIT.search(one) and _DIGIT.search(other):
        if _DIGITS.sub("#", one) == _DIGITS.sub("#", other):
            return similarity / 5
        found, missing = zip(_numbers_in(one, other), _numbers_in(other, one), strict=True)
        # Model, house and edition numbers tell apart things whose words are the same.
        if min(missing) >= max(1, max(found) - 2):
            return similarity / 2
        if max(found) >= _NAMING_CODE:
            similarity = (1 + similarity) / 2
    return (
        similarity / 3
        if similarity > 0.4 and _is_substituted(one, other, vocabulary)
        else similarity
    )


def _numbers_in(text: str, other: str) -> tuple[int, int]:
    """The lengths of the longest code that the other has too, and of the longest that it lacks."""
    within, found, missing = other.replace(" ", ""), 0, 0
    for word in _WITH_DIGIT.findall(text):
        if word not in within or (
            word.isdecimal() and word not in _NUMBER.findall(f"{other} {within}")
        ):
            missing = max(missing, len(word))
        elif not word.isdecimal():
            found = max(found, len(word))
    return found, missing


def _is_substituted(one: str, other: str, vocabulary: Container[str]) -> bool:
    """Whether all that differs is known words put for others, as with two sizes or colours.

    A slip of the finger gives a word that no other value has.
    """
    words, other_words = set(one.split()), set(other.split())
    own, theirs = words - other_words, other_words - words
    if not (0 < len(own) <= 2 and 0 < len(theirs) <= 2) or len(words) == len(own):
        return False
    if not all(len(word) <= 3 or word in vocabulary for word in own | theirs):
        return False
    if "".join(sorted("".join(own))) == "".join(sorted("".join(theirs))):
        return False
    return not all(any(_is_variant(word, their) for their in theirs) for word in own)


def _is_variant(word: str, other: str) -> bool:
    """centre and center, or rd and road."""
    short, long = sorted((word, other), key=len)
    letters = iter(long)
    is_abbreviation = short[0] == long[0] and all(letter in letters for letter in short)
    return len(long) >= 4 and (is_abbreviation or OSA.distance(short, long) <= len(long) // 4)
