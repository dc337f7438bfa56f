import numpy as np

from scrapeqc.arrays import distinct_in_order
from scrapeqc.entities.columns import KnownKeys
from scrapeqc.entities.packing import PackedTexts


def test_keys_are_coded_by_first_appearance_across_batches():
    chance, known, expected = np.random.default_rng(1), KnownKeys(), {0: -1}
    pool = np.append(chance.integers(2**64, size=200, dtype=np.uint64), np.uint64(0))
    for size in (1, 50, 3, 400, 400):
        keys, before = chance.choice(pool, size), len(expected)
        codes, firsts = known.coded(keys)
        assert codes.tolist() == [expected.setdefault(k, len(expected) - 1) for k in keys.tolist()]
        assert firsts.tolist() == [keys.tolist().index(key) for key in list(expected)[before:]]


def test_values_are_ranked_by_first_appearance():
    values = np.random.default_rng(1).integers(50, size=300).tolist()
    in_order = list(dict.fromkeys(values))
    firsts, ranks = distinct_in_order(np.array(values))
    assert firsts.tolist() == list(map(values.index, in_order))
    assert ranks.tolist() == list(map(in_order.index, values))


def test_packed_texts_read_as_a_list():
    texts, packed = ["a", "", "crème\n", "😀\0", "東京"], PackedTexts()
    for some in (texts[:2], [], texts[2:]):
        packed.extend(some)
    assert list(packed) == [packed[at] for at in range(-5, 0)] == texts
    packed.extend(["a", "東北"])
    assert packed.positions(["東京", "a", "", "b"]) == [0, 1, 4, 5]
    texts += ["a", "東北"]
    for span in (slice(None), slice(1, 99), slice(None, None, 2), slice(9, 9), slice(3, 1)):
        assert packed[span] == texts[span]
