"""The finding about one field: the most specific change that its failed metrics show."""

import numpy as np
from numpy.typing import NDArray

from scrapeqc.profiling.model import FieldProfile
from scrapeqc.profiling.sample import label_of
from scrapeqc.profiling.shapes import count_traits, describe_trait
from scrapeqc.reading.cells import Kind
from scrapeqc.verdicts.diagnosis.case import Case, Symptoms, records
from scrapeqc.verdicts.diagnosis.examples import examples_of, label_at, segment_of
from scrapeqc.verdicts.diagnosis.levels import describe_level
from scrapeqc.verdicts.novelty import far_out, trait_gains
from scrapeqc.verdicts.pairs import Positions
from scrapeqc.verdicts.results import Finding
from scrapeqc.wording import format_number, percent

_NOWHERE = np.empty(0, np.intp)
_TYPES = {"number": "a number", "boolean": "a boolean", "array": "an array", "object": "an object"}
_WHOLESALE = ("other_type", "new_shape", "changed", "leapt", "jumped", "rose", "fell", "shortened")


class FieldDiagnosis:
    def __init__(self, case: Case, name: str, symptoms: Symptoms) -> None:
        table_name = symptoms.failures[0].seen.table
        table = case.profile.table(table_name)
        assert table
        self.name, self.symptoms, self.table = name, symptoms, table
        self.known = case.memory.fields[name]
        self.is_present = name in case.profile.fields
        self.field = case.profile.fields.get(name) or FieldProfile(0, 0, {})
        self.pair = case.pairs.get(table_name)
        self.sample = table.sample

    def finding(self) -> Finding:
        explanations = (
            self._emptied,
            self._out_of_step,
            self._one_value,
            self._other_type,
            self._scaled,
            self._shortened,
            self._reshaped,
            self._changed,
        )
        found = next(filter(None, (explain() for explain in explanations)), None)
        return found or self._finding(*describe_level(self.name, self.symptoms), _NOWHERE)

    def _finding(self, kind: str, message: str, positions: Positions) -> Finding:
        message += segment_of(self.table, positions, but=self.name)
        examples = examples_of(self.sample, positions, self.name, self.pair)
        return Finding(message, kind, self.name, self.symptoms.metrics, examples)

    def _kinds(self) -> NDArray[np.uint8]:
        line = self.sample.lines.get(self.name)
        return np.empty(0, np.uint8) if line is None else self.sample.kinds[line]

    def _event(self, signal: str) -> Positions:
        if not self.pair or self.name not in self.pair.lines:
            return _NOWHERE
        positions: Positions = self.pair.new[self.pair.events[signal][self.pair.lines[self.name]]]
        return positions

    def _emptied(self) -> Finding | None:
        count, emptied = self.symptoms.get("cnt"), self.symptoms.get("emptied")
        if not (count and count.fell):
            if not emptied:
                return None
            message = (
                f"{self.name} has become empty in {records(emptied.share)} ({emptied.usually})"
            )
            return self._finding("emptied", message, self._event("emptied"))
        rows, usual = self.table.rows, 1 - count.usual / self.table.rows
        if not self.is_present:
            message = f"{self.name} is gone; it is usually filled in {records(round(1 - usual, 4))}"
            return self._finding("field_gone", message, np.arange(self.sample.records))
        usually = percent(usual) if usual > 1e-6 else "in none"
        message = (
            f"{self.name} is empty in {records(1 - self.field.filled / rows)} (usually {usually})"
        )
        if count.band.floor and count.seen.value > count.usual - 0.04 * rows:
            before = percent(1 - count.band.value_at(count.band.floor[1], rows) / rows)
            message = f"{self.name} has been emptying slowly: it is empty in"
            message += f" {records(1 - self.field.filled / rows)}, and was in {before} before"
            return self._finding("slow_leak", message, _NOWHERE)
        positions = self._event("emptied")
        if usual < 0.02 or not len(positions):
            positions = np.flatnonzero(self._kinds() == Kind.EMPTY.value)
        return self._finding("emptied", message, positions)

    def _out_of_step(self) -> Finding | None:
        if (
            "out_of_step" not in self.symptoms
            or self.field.distinct < 0.7 * self.known.last.distinct
        ):
            return None
        changed = self.symptoms.get("changed")
        if self.known.last.distinct == 2 and changed and changed.share > 0.9:
            # The opposite of one of two values is also that of any neighbour who differed.
            message = f"{self.name} is the opposite of its last value in {records(changed.share)}"
            return self._finding("changed", message, self._event("changed"))
        message = f"{self.name} is off by one record: records have their neighbour's value"
        return self._finding("out_of_step", message, self._event("changed"))

    def _one_value(self) -> Finding | None:
        """Unless something else touched far more records, as when every value is rewritten."""
        last, changed_to = self.known.last, self._event("converged")
        if not self.field.common or (
            last.type in ("array", "object") and "other_type" in self.symptoms
        ):
            return None
        label = next(iter(self.field.common))
        if self.field.distinct == 1 < last.distinct:
            usual = f"it usually has {format_number(last.distinct)} different values"
            message = f'{self.name} is stuck on "{label}"; {usual}'
            return self._finding("stuck", message, self._holding(label))
        failure = self.symptoms.first("new_value", "converged", "top_share")
        others = [self.symptoms[signal].share for signal in _WHOLESALE if signal in self.symptoms]
        if not failure or failure.share < 0.6 * max(others, default=0) or "drift" in self.symptoms:
            return None
        if failure.seen.signal == "converged":
            label, share = label_at(self.sample, self.name, changed_to[0]) or "", failure.share
            message = f'{self.name} has changed to "{label}" in {records(share)}'
            return self._finding("common_value", message, changed_to)
        label = failure.seen.subject
        if "length" in self.symptoms and any(
            old.startswith(label) and old != label for old in last.common
        ):
            return None
        share = self.field.common[label] / max(self.field.sampled, self.sample.records)
        before = last.common.get(label, 0) / last.sampled
        usual = f"it was in {percent(before)}" if before else "that value was rare or absent"
        message = f'{self.name} is "{label}" in {records(share)} ({usual})'
        return self._finding("common_value", message, self._holding(label))

    def _holding(self, label: str) -> Positions:
        if self.name not in self.sample.lines:
            return _NOWHERE
        texts = self.sample.texts[self.sample.lines[self.name]]
        values = zip(self._kinds().tolist(), texts, strict=True)
        return np.flatnonzero([kind and label_of(kind, text) == label for kind, text in values])

    def _other_type(self) -> Finding | None:
        if not (failure := self.symptoms.get("other_type")):
            return None
        usual = failure.seen.subject
        now = max((t for t in self.field.types if t != usual), key=self.field.types.__getitem__)
        positions = np.flatnonzero(self._kinds() == Kind[now.upper()].value)
        like = (
            f', such as "{label_at(self.sample, self.name, positions[0])}",'
            if len(positions)
            else ""
        )
        message = (
            f"{self.name} is {_TYPES.get(now, now)}{like} in {records(failure.share)};"
            f" it is usually {_TYPES.get(usual, usual)}"
        )
        return self._finding("other_type", message, positions)

    def _scaled(self) -> Finding | None:
        failure = self.symptoms.first("leapt", "jumped", "drift", "rose", "fell")
        if not (failure and self.pair):
            return None
        line, signal = self.pair.lines[self.name], failure.seen.signal
        ratios = self.pair.ratios[line]
        moved = ~np.isnan(ratios) if signal == "drift" else self.pair.events[signal][line]
        factor = float(np.median(ratios[moved]))
        alike = np.abs(ratios - factor) <= 0.15 * abs(factor - 1) * min(
            1, abs(factor)
        ) + 0.03 * abs(factor)
        share = records(float(alike.sum() / np.isfinite(ratios).sum()))
        if alike[moved].mean() >= 0.6 and factor:
            times = format_number(
                float(f"{factor:.2g}" if abs(factor - 1) > 0.15 else f"{factor:.3g}")
            )
            message = f"{self.name} is {times} times its last value in {share}"
            return self._finding("scaled", message, self.pair.new[alike])
        if "borrowed" in self.symptoms:
            return None
        if signal == "drift":
            message = f"{self.name} is typically {percent(failure.share)} of its last value"
        else:
            how = {
                "leapt": "moved thirtyfold or more",
                "jumped": "moved fivefold or more",
                "rose": "rose by over 10%",
                "fell": "fell by over 10%",
            }
            message = f"{self.name} {how[signal]} in {records(failure.share)} ({failure.usually})"
        return self._finding("moved", message, self.pair.new[moved])

    def _shortened(self) -> Finding | None:
        failure = self.symptoms.get("shortened")
        positions = self._event("shortened")
        if not failure or len(positions) < len(self._event("borrowed")):
            return None
        message = f"{self.name} is cut short in {records(failure.share)} ({failure.usually})"
        return self._finding("shortened", message, positions)

    def _reshaped(self) -> Finding | None:
        length = self.symptoms.get("length")
        if "new_shape" not in self.symptoms or (length and length.seen.value < 0.7 * length.usual):
            return None
        gains = trait_gains(self.field, self.known)
        largest = max(gains.values())
        # Of the traits that came together, a sequence such as markup tells the most.
        present, trait = max(
            (change for change, gain in gains.items() if gain >= 0.75 * largest),
            key=lambda change: (
                change[1][0] == "~",
                change[0],
                "$^+#=".find(change[1][0]),
                gains[change],
            ),
        )
        count = self.field.traits.get(trait, 0)
        share = (count if present else self.field.sampled - count) / max(
            self.field.sampled, self.sample.records
        )
        positions = _NOWHERE
        if self.name in self.sample.lines and trait[0] != "#":
            texts = self.sample.texts[self.sample.lines[self.name]]
            positions = np.flatnonzero(
                [t and (trait in count_traits([t])) == present for t in texts]
            )
        like = (
            f', such as "{label_at(self.sample, self.name, positions[0])}"'
            if len(positions)
            else ""
        )
        message = f"{self.name} {describe_trait(trait, present)} in {records(share)}{like}"
        return self._finding("reshaped", message, positions)

    def _changed(self) -> Finding | None:
        if failure := self.symptoms.get("borrowed"):
            message = f"{self.name} holds another record's value in {records(failure.share)}"
            return self._finding("borrowed", message, self._event("borrowed"))
        if failure := self.symptoms.get("changed"):
            message = f"{self.name} has changed in {records(failure.share)} ({failure.usually})"
            return self._finding("changed", message, self._event("changed"))
        if (failure := self.symptoms.get("far_out")) and "median" not in self.symptoms:
            low, *_, high = map(format_number, self.known.last.quantiles)
            message = (
                f"{self.name} is far outside its usual {low} to {high} in {records(failure.share)}"
            )
            positions = np.flatnonzero(far_out(self.name, self.known.last, self.sample))
            return self._finding("far_out", message, positions)
        return None
