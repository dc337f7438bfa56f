"""Rules as YAML, read so that no value changes on the way."""

import re
from typing import Any

import yaml

from scrapeqc.rules.mistakes import RulesError

_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_DEEPEST = 8


class Placed(dict[str, Any]):
    """A mapping that knows the line of itself and of each key."""

    line: int
    lines: dict[str, int]


def read_yaml(text: str, name: str) -> Any:
    """YAML 1.1 would read NO as false, 007 as 7 and 1:30 as 90, so scalars are read here."""
    try:
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST:
                raise RulesError(f"{name} is nested deeper than the limit of {_DEEPEST} levels")
        node = yaml.compose(text, yaml.CSafeLoader)
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or "it has a character that is not allowed"
        raise RulesError(
            f"{place}: not valid YAML: {problem}. Indent with spaces, and put a value"
            " with brackets, commas or colons in single quotes."
        ) from None
    return _Reader(name, len(text)).value(node, 0) if node else None


class _Reader:
    def __init__(self, name: str, size: int) -> None:
        self._name = name
        # Aliases may repeat parts of the file, but not multiply it.
        self._values_left = 10 * size + 100

    def value(self, node: Any, depth: int) -> Any:
        self._values_left -= 1
        if self._values_left < 0 or depth > _DEEPEST:
            raise RulesError(f"{self._name} has aliases that expand too far")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(element, depth + 1) for element in node.value]
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else plain_value(node.value)
        mapping = Placed()
        mapping.line, mapping.lines = node.start_mark.line + 1, {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in mapping:
                raise RulesError(f"{self._name}, line {line}: {name} is given twice; remove one")
            mapping[name], mapping.lines[name] = self.value(value, depth + 1), line
        return mapping


def plain_value(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None if plain_value(text) == text else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def write_yaml(data: dict[str, Any]) -> str:
    return yaml.dump(
        data,
        Dumper=_Dumper,
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
        width=200,
    )
