import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapeqc.profiling.distinct import DistinctKeys, Room


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.booleans(), st.lists(st.integers(0, 40)))), st.integers(1, 30))
def test_the_count_is_exact_however_much_goes_to_disk(tmp_path_factory, batches, most_held):
    room = Room(tmp_path_factory.mktemp("keys") / "overflow", 2, most_held)
    counters = {which: DistinctKeys(room) for which in (False, True)}
    for which, keys in batches:
        counters[which].add(np.array(keys, np.uint64))
    for which, counter in counters.items():
        assert counter.count() == len(
            {k for own, keys in batches if own == which for k in keys} - {0}
        )
