"""Records for property tests."""

from hypothesis import strategies as st

from scrapeqc.reading.shape import _CODE_KEY, _DATA_KEY

ODD_KEYS = ["sku", "SKU", "a.b", "a/b", 'q"', "", " ", "~0", "*", "json", "v0", "x'y", "3_größe"]

keys = (st.sampled_from(ODD_KEYS) | st.text(max_size=3)).filter(
    lambda key: not _DATA_KEY.fullmatch(key) and not _CODE_KEY.search(key)
)
texts = st.text(max_size=8) | st.sampled_from(["", " ", "\u3000", "1", "true", "[1]", "1.0,", '{"'])
# Writers spell very small and very large floats differently, which moves the length of a list.
modest_numbers = st.integers(-5, 5) | st.integers(-(10**25), 10**25) | st.sampled_from([1.0, -2.5])
numbers = modest_numbers | st.floats(-1e30, 1e30) | st.sampled_from([float("nan"), float("inf")])
scalars = st.none() | st.booleans() | texts

nested = st.recursive(
    scalars | modest_numbers,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
nested_records = st.lists(st.dictionaries(keys, nested | numbers, max_size=4), max_size=8)


def _is_plain_text(text):
    """Whether CSV, which has no types, gives the text back as that text."""
    try:
        float(text)
    except ValueError:
        return text == text.strip() and text.lower() not in ("true", "false")
    return False


flat_values = (
    st.none()
    | st.booleans()
    | modest_numbers
    | st.floats(-1e30, 1e30)
    | st.text(max_size=8).filter(_is_plain_text)
)


@st.composite
def flat_records(draw, values=flat_values):
    """Each has a number, so that none is an empty row or looks like the header."""
    names = keys.filter(lambda key: key and key == key.strip().strip("\ufeff") and key != "n")
    columns = dict.fromkeys(draw(st.lists(names, min_size=1, max_size=4, unique=True)), values)
    return draw(st.lists(st.fixed_dictionaries({"n": st.integers(1, 9)} | columns), min_size=1))
