import random

import numpy as np
import pytest

from scrapeqc.entities.differences import Differences
from scrapeqc.entities.lexicon import Lexicon

SIMILARITY = 0.6


def adjusted(texts, left, right):
    lexicon = Lexicon(texts)
    is_shared = np.array([word != "bleu" for word in lexicon.words])
    differences = Differences(np.array(texts, object), lexicon, is_shared)
    similarity = np.full(len(left), SIMILARITY)
    return differences.adjusted(np.array(left), np.array(right), similarity).tolist()


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("flat 12 high road", "flat 14 high road", 0.12),
        ("camera x200", "camera x300", 0.3),
        ("flat 12 high road", "flat 123 road", 0.3),
        ("flat 12 high road", "flat 12a high road", 0.2),
        ("phone 12 34", "telephone 1234", 0.6),
        ("camera dx200b", "camera dx 200b kit", 0.8),
        ("camera dx200b 12", "camera dx 200b kit 14", 0.8),
        ("shirt green", "shirt blue", 0.2),
        ("shirt dark green", "shirt pale blue", 0.2),
        ("shirt very dark green", "shirt blue", 0.6),
        ("shirt green", "shirt bleu", 0.6),
        ("green", "blue", 0.6),
        ("town centre rd", "town center road", 0.6),
        ("the note book", "the notebook", 0.6),
    ],
)
def test_numbers_and_known_words_tell_things_apart(one, other, expected):
    assert adjusted([one, other], [0, 1], [1, 0]) == pytest.approx([expected] * 2)


def test_a_pair_is_adjusted_whatever_the_other_texts():
    chance = random.Random(1)
    words = ["red", "blue", "bleu", "rd", "road", "1", "12", "x200b", "x", "200b", "कि12ि3"]
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(400)]
    alone = [adjusted(texts[at : at + 2], [0], [1])[0] for at in range(0, 400, 2)]
    assert adjusted(texts, range(0, 400, 2), range(1, 400, 2)) == alone
    assert len(set(alone)) >= 4
