"""Arrays that grow while a run is scanned."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_GROWTH = 8
_MOST_SPARE_BYTES = 2**25


def lengthened(array: NDArray[Any], least: int) -> NDArray[Any]:
    """A copy with zeros at its end. It grows in leaps, since copying into new pages is slow."""
    spare = max(min(_GROWTH * len(array), _MOST_SPARE_BYTES // array.itemsize), len(array) // 2)
    longer = np.zeros(max(least, len(array) + spare), array.dtype)
    longer[: len(array)] = array
    return longer
