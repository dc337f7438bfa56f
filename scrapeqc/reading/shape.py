"""Which keys JSON records have, at every depth."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scrapeqc.reading import limits
from scrapeqc.reading.fields import Field, KeyPath

# Numbers, dates and times, UUIDs, hashes, URLs and email addresses.
_DATA_KEY = re.compile(
    r"[\W_]*\d[\d\W_TZ]*|(?=.*\d)[0-9a-f-]{16,}|https?://.*|\S+@\S+\.\S+", re.IGNORECASE
)
_CODE_KEY = re.compile(r"\d\D*\d\D*\d")
_CONTAINERS = frozenset({dict, list})
_MOST_LAYOUTS = 64


class TooDeepError(Exception):
    pass


class Shape:
    """The objects seen at one path."""

    def __init__(self) -> None:
        self.objects = 0
        self.width = 0
        self._keys: Counter[str] = Counter()
        # Objects with the same keys are counted together: how many are not yet in `_keys`.
        self._layouts: dict[tuple[str, ...], int] = {}
        self.within: dict[str, Shape] = {}
        self.elements: dict[str, Shape] = {}
        self._overflowed = False

    @property
    def keys(self) -> Counter[str]:
        self._settle()
        return self._keys

    def _settle(self) -> None:
        for layout, repeats in self._layouts.items():
            for key in layout if repeats else ():
                self._keys[key] += repeats
        self._layouts.clear()

    def add(self, record: dict[str, Any], depth: int = 1) -> None:
        if self._overflowed:
            _check_depth(record, depth)
            return
        if depth > limits.NESTING:
            raise TooDeepError
        self.objects += bool(record)
        layout = tuple(record)
        if (repeats := self._layouts.get(layout)) is not None:
            self._layouts[layout] = repeats + 1
        else:
            if len(self._layouts) == _MOST_LAYOUTS:
                self._settle()
            self._layouts[layout] = 0
            self._keys.update(layout)
            self.width = len(self._keys)
        if depth > 1 and self.width > limits.FIELDS:
            self._overflowed, self.within, self.elements = True, {}, {}
        elif not _CONTAINERS.isdisjoint(map(type, record.values())):
            for key, value in record.items():
                if type(value) in _CONTAINERS:
                    self.add_inside(key, [value], depth + 1)

    def add_inside(self, key: str, values: Iterable[Any], depth: int = 2) -> None:
        """The objects in some values of a key that is known already."""
        for value in values:
            if type(value) is dict:
                _shape_at(self.within, key).add(value, depth)
            elif type(value) is list:
                _check_depth([], depth)
                for element in value:
                    if type(element) is dict:
                        _shape_at(self.elements, key).add(element, depth + 1)
                    elif type(element) is list:
                        _check_depth(element, depth + 1)

    @property
    def keys_are_data(self) -> bool:
        """Ids and dates give themselves away by their look; other data, by seldom recurring."""
        if not (distinct := len(self.keys)):
            return False
        if self._overflowed or self._most_keys(_DATA_KEY.fullmatch):
            return True
        presence = self.keys.total() / (distinct * self.objects)
        return (
            (presence <= 0.5 and self.keys_are_codes)
            or (distinct >= 50 and presence * self.objects < 2 and self.objects >= 10)
            or (distinct >= 200 and presence < 0.02)
        )

    @property
    def keys_are_codes(self) -> bool:
        return len(self.keys) >= 3 and self._most_keys(_CODE_KEY.search)

    def _most_keys(self, test: Callable[[str], object]) -> bool:
        return sum(1 for key in self.keys if test(key)) >= 0.8 * len(self.keys)

    def objects_by_path(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, "Shape | None"]]:
        """Every path at which objects were seen. None stands for objects whose keys are data."""
        if path and self.keys_are_data:
            yield path, None
            return
        yield path, self
        for key, shape in self.within.items():
            yield from shape.objects_by_path((*path, key))
        for key, shape in self.elements.items():
            yield from shape.objects_by_path((*path, key, None))


def fields_of(shapes: dict[KeyPath, Shape | None], path: KeyPath = ()) -> Iterator[Field]:
    """In the order of first appearance, each followed by the fields inside it."""
    shape = shapes.get(path)
    for key in shape.keys if shape else ():
        yield Field((*path, key))
        yield from fields_of(shapes, (*path, key))
        yield from fields_of(shapes, (*path, key, None))


def _shape_at(shapes: dict[str, Shape], key: str) -> Shape:
    if key not in shapes:
        shapes[key] = Shape()
    return shapes[key]


def _check_depth(container: dict[str, Any] | list[Any], depth: int) -> None:
    if depth > limits.NESTING:
        raise TooDeepError
    for value in container.values() if isinstance(container, dict) else container:
        if type(value) in _CONTAINERS:
            _check_depth(value, depth + 1)
