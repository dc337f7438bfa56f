"""Takes JSON records apart in SQL."""

import json
from collections.abc import Callable

from scrapeqc.reading.fields import Field, KeyPath
from scrapeqc.reading.query import Query, literal
from scrapeqc.reading.shape import Shape

# Looking keys up by path takes time by the square of their number.
MOST_KEYS_BY_PATH = 100


def struct_names(keys: list[str]) -> list[str]:
    """Those that DuckDB takes as names, which must differ in more than case and not be empty."""
    return list({key.lower(): key for key in keys if key and key.isprintable()}.values())


class KeyedQuery(Query):
    """DuckDB takes the records apart as it reads them, which saves a second parse."""

    def __init__(self, read_keys: Callable[[list[str]], str]) -> None:
        """`read_keys` gives a source with a column for each of the keys."""
        super().__init__("")
        self._read_keys = read_keys
        self._columns: dict[str, str] = {}

    def token(self, key: str) -> str:
        column = self._columns.setdefault(key, f"c{len(self._columns)}")
        return self.define(f"{column}::VARCHAR")

    def select(self, outputs: list[str]) -> str:
        columns = ", ".join(self._columns.values())
        self._source = f"{self._read_keys(list(self._columns))} AS record({columns})"
        return super().select(outputs)


class Tokens:
    """The values at each path as compact JSON. Each object is taken apart once."""

    def __init__(
        self, query: Query, shapes: dict[KeyPath, Shape | None], fields: list[Field]
    ) -> None:
        self._query = query
        # The same fields give the same expressions, which the query then computes once.
        together = query.fields if set(fields) <= set(query.fields) else fields
        self._wanted = {f.path[: end + 1] for f in together for end in range(len(f.path))}
        self._shapes = shapes
        self._tokens: dict[KeyPath, str] = {(): "json"}

    def at(self, path: KeyPath) -> str:
        if path not in self._tokens:
            parent = path[:-1]
            if path[-1] is None:
                self._tokens[path] = self._elements(self.at(parent))
            elif not parent and isinstance(self._query, KeyedQuery):
                self._tokens[path] = self._query.token(path[-1])
            else:
                self._tokens |= {(*parent, key): token for key, token in self._members(parent)}
        return self._tokens[path]

    def _elements(self, array: str) -> str:
        """A record with no elements keeps one row, so that rows can still be counted off."""
        define = self._query.define
        found = define(f"json_extract({array}, '$[*]')::VARCHAR[]", array)
        elements = define(f"CASE WHEN len({found}) > 0 THEN {found} ELSE [NULL] END", found)
        position = define(f"generate_subscripts({elements}, 1)", elements)
        self._query.record_starts.append(f"{position} = 1")
        return define(f"unnest({elements})", elements)

    def _members(self, path: KeyPath) -> list[tuple[str, str]]:
        define, token, shape = self._query.define, self.at(path), self._shapes[path]
        assert shape
        if path:
            token = define(f"CASE WHEN prefix({token}, '{{') THEN {token} END", token)
        keys, members = list(shape.keys), []
        is_wide = len(keys) > MOST_KEYS_BY_PATH
        finds_new = self._query.finds_new_fields_in == path.count(None)
        if is_wide or not finds_new:
            keys = [key for key in keys if (*path, key) in self._wanted]
        if is_wide:
            plain = dict.fromkeys(struct_names(keys))
            keys = [key for key in keys if key not in plain]
            structure = literal(json.dumps(dict.fromkeys(plain, "JSON")))
            struct = define(f"json_transform({token}, {structure})", token) if plain else ""
            members = [
                (key, define(f"struct_extract_at({struct}, {at})::VARCHAR", struct))
                for at, key in enumerate(plain, 1)
            ]
        if keys:
            pointers = (literal("/" + k.replace("~", "~0").replace("/", "~1")) for k in keys)
            values = define(f"json_extract({token}, [{', '.join(pointers)}])", token)
            other_keys = define(f"len(json_keys({token})) != list_count({values})", values)
            if finds_new:
                self._query.surprises.append(other_keys)
            members += [
                (key, define(f"{values}[{at}]::VARCHAR", values)) for at, key in enumerate(keys, 1)
            ]
        return members
