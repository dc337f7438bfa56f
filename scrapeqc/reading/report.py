"""What reading a file skipped, assumed or found damaged."""

from dataclasses import dataclass, field

from scrapeqc.wording import counted, listed

PLACES_KEPT = 10


@dataclass
class Lines:
    """A count of lines, with the first few of their numbers."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if len(self.first) < PLACES_KEPT:
            self.first.append(line)

    def __str__(self) -> str:
        numbers = listed([str(line) for line in self.first], PLACES_KEPT, self.count)
        return f"line{'' if self.count == 1 else 's'} {numbers}"


@dataclass
class Report:
    _notes: dict[str, None] = field(default_factory=dict)
    _skipped: dict[str, Lines] = field(default_factory=dict)
    damage: dict[str, Lines] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self._notes[text] = None

    def skip(self, what: str, line: int) -> None:
        self._skipped.setdefault(what, Lines()).add(line)

    def damaged(self, why: str, line: int) -> None:
        self.damage.setdefault(why, Lines()).add(line)

    @property
    def notes(self) -> list[str]:
        skipped = (
            f"skipped {counted(lines.count, what)} ({lines})"
            for what, lines in self._skipped.items()
        )
        return [*self._notes, *skipped]
