"""Checks rules as a person wrote them, and says where a mistake is."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from scrapeqc.errors import InputError
from scrapeqc.rules import options
from scrapeqc.rules.kinds import CONDITIONS, KINDS
from scrapeqc.rules.mistakes import RulesError, suggestion
from scrapeqc.rules.model import Rule, Rules
from scrapeqc.stored import refuse_newer

MOST_BYTES = 2**20
MOST_RULES, MOST_RULES_FOR_A_FIELD = 1_000, 20

RulesSource = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Mapping[str, Any]] | Rules


def load_rules(source: RulesSource) -> Rules:
    """From a YAML or JSON file, or from the same as a dict or a list."""
    if isinstance(source, Rules):
        return source
    if not isinstance(source, str | os.PathLike):
        return _Loader("rules").rules(source)
    from scrapeqc.reading.encoding import read_small_text

    path = Path(source)
    return parse_rules(read_small_text(path, MOST_BYTES), path.name)


def parse_rules(text: str, name: str = "rules") -> Rules:
    from scrapeqc.rules.yaml_text import read_yaml

    if len(text) > MOST_BYTES:
        raise RulesError(f"{name} is larger than the limit of {MOST_BYTES >> 20} MiB")
    return _Loader(name).rules(read_yaml(text.removeprefix("\ufeff"), name))


def _normal(word: object) -> str:
    return re.sub(r"[\s-]+", "_", str(word).strip().lower())


class _Loader:
    def __init__(self, name: str) -> None:
        self._name = name
        self._position: int | None = None
        self._mapping: Any = None

    def _refuse(self, message: str, option: str | None = None) -> NoReturn:
        lines = {_normal(key): line for key, line in getattr(self._mapping, "lines", {}).items()}
        line = lines.get(option or "") or getattr(self._mapping, "line", None)
        place = [self._name, line and f"line {line}"]
        place.append(self._position is not None and f"rule {self._position + 1}")
        where = ", ".join(str(part) for part in place if part)
        raise RulesError(f"{where}: {message}", self._position, option)

    def _keys(self, mapping: Mapping[Any, Any], known: Sequence[str], of: str) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for written, value in mapping.items():
            if (key := _normal(written)) not in known:
                self._refuse(f"{of} has no {written}; {suggestion(key, known)}", key)
            if key in given:
                self._refuse(f"{key} is given twice; remove one", key)
            given[key] = value
        return {key: value for key, value in given.items() if value is not None}

    def rules(self, data: Any) -> Rules:
        self._mapping = data = {"rules": data} if isinstance(data, list | tuple) else data
        if not isinstance(data, Mapping):
            self._refuse(
                "expected `rules:` with a list below it, such as - {rule: required, field: url}"
            )
        # First, since a newer file may have keys that this release does not know.
        self._check_version(data)
        given = self._keys(data, ("version", "identity", "rules"), "a rules file")
        listed = given.get("rules", [])
        if "rules" not in map(_normal, data) or not isinstance(listed, list | tuple):
            self._refuse("`rules` must be a list, with a - before each rule", "rules")
        if len(listed) > MOST_RULES:
            self._refuse(f"there are more rules than the limit of {MOST_RULES:,}", "rules")
        try:
            result = Rules(identity=list(options.names(given.get("identity", []))))
        except ValueError as error:
            self._refuse(f"identity {error}", "identity")
        for self._position, self._mapping in enumerate(listed):
            result.rules.append(rule := self._rule(self._mapping))
            alike = sum((r.table, r.field) == (rule.table, rule.field) for r in result.rules)
            if rule.field and alike > MOST_RULES_FOR_A_FIELD:
                self._refuse(
                    f"{rule.field} has more rules than the limit of {MOST_RULES_FOR_A_FIELD}"
                )
        return result

    def _check_version(self, data: Mapping[Any, Any]) -> None:
        for version in (v for k, v in data.items() if _normal(k) == "version" and v is not None):
            if type(version) is not int or version < 1:
                self._refuse("version must be a whole number, such as 1", "version")
            try:
                refuse_newer("rules", version, Rules.latest_version())
            except InputError as error:
                self._refuse(f"this is {error}", "version")

    def _rule(self, data: Any) -> Rule:
        written = (
            [v for k, v in data.items() if _normal(k) == "rule"]
            if isinstance(data, Mapping)
            else []
        )
        if not written:
            self._refuse(
                "a rule starts with its kind, such as {rule: required, field: url}", "rule"
            )
        if (name := _normal(written[0])) not in KINDS:
            self._refuse(f"there is no rule {written[0]}; {suggestion(name, KINDS)}", "rule")
        kind = KINDS[name]
        given = self._keys(data, ("rule", *kind.options, "threshold", "table"), f"a {name} rule")
        if "fields" in kind.options and isinstance(given.get("field"), list | tuple):
            given["fields"] = given.pop("field")
        readers = options.READERS | {"threshold": options.THRESHOLD_READERS[kind.unit]}
        values: dict[str, Any] = {"rule": name}
        for key in [key for key in given if key != "rule"]:
            try:
                values[key] = readers[key](given[key])
            except ValueError as error:
                self._refuse(f"{key} {error}", key)
        for key in kind.required:
            if key not in values:
                self._refuse(f"a {name} rule needs a {key}", key)
        self._check_together(rule := Rule(**values))
        return rule

    def _check_together(self, rule: Rule) -> None:
        if rule.rule == "uniqueness" and (rule.field is None) == (not rule.fields):
            self._refuse("a uniqueness rule needs either a field or a list of fields", "field")
        if rule.rule == "custom" and all(getattr(rule, c) in (None, ()) for c in CONDITIONS):
            self._refuse(f"a custom rule needs one of: {', '.join(CONDITIONS)}")
        if rule.format and rule.type not in ("date", "datetime"):
            self._refuse("format is for dates and datetimes; use a custom rule's pattern", "format")
        for low, high in (("min", "max"), ("min_length", "max_length")):
            bounds = getattr(rule, low), getattr(rule, high)
            if None not in bounds and bounds[0] > bounds[1]:
                self._refuse(f"{low} is above {high}; swap them", low)
