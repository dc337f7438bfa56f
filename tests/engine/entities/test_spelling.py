import random

import pytest

from scrapeqc.entities.lexicon import Lexicon
from scrapeqc.entities.spelling import grams_of, normalize

PIECES = ["a", "Bé", "ltd", "Co.", "12", "東", "😀", "'", "&", "-", " ", "  ", "\n", "\0"]


def values(count):
    chance = random.Random(1)
    return ["".join(chance.choices(PIECES, k=chance.randint(0, 8))) for _ in range(count)]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("  O'Brien &  Söhne, S.A. ", "obrien and sohne"),
        ("Apex Co. Ltd", "apex"),
        ("Co Ltd", "co"),
        ("Tesco", "tesco"),
        ("Apex Ltd North", "apex ltd north"),
        ("one\ntwo\0three", "one two three"),
        ("किताब 😀", "किताब"),
        (" - ", ""),
    ],
)
def test_spelling_is_reduced(value, text):
    assert normalize([value]) == [text]


def test_a_value_is_normalized_whatever_its_neighbours():
    some = values(500)
    assert normalize(some) == [normalize([value])[0] for value in some]


def test_each_text_of_many_has_its_own_words_and_grams():
    texts = list(filter(None, normalize(values(6000))))
    grams, (hashes, words) = grams_of(texts), Lexicon(texts).hashed()
    for at in range(0, len(texts), 37):
        assert grams[[at]].indices.tolist() == grams_of([texts[at]]).indices.tolist()
        assert hashes[words[[at]].indices].tolist() == Lexicon([texts[at]]).hashed()[0].tolist()
