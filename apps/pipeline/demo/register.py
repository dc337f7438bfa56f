"""An imaginary company register whose duplicates are known. The demo and a benchmark use it."""

from collections.abc import Iterator
from datetime import date
from itertools import count, islice
from random import Random
from typing import TypeVar

Company = dict[str, str]
Choice = TypeVar("Choice")

DEFAULT_DATE = "01/01/1900"
AGENT = {"address": "20 Charter Row", "city": "London", "postcode": "EC1V 2NX"}

_STARTS = "b br c ch cl d f g gr h k l m n p r s sh st t th v w".split()  # noqa: SIM905
_MIDDLES = "a e i o u ar el en er in or ol am".split()  # noqa: SIM905
_ENDS = ["ton", "ley", "ford", "wick", "by", "field", "well", "son", "den", "more", "ham", "x"]
_TRADES = ["Services", "Holdings", "Consulting", "Properties", "Trading", "Construction", "Foods"]
_TRADES += ["Engineering", "Logistics", "Media", "Motors", "Design", "Care", "Energy", "Textiles"]
_SUFFIXES = [("Ltd", "Limited"), ("Ltd", "Ltd."), ("PLC", "P.L.C."), ("& Co", "and Company")]
_WAYS = {"Road": "Rd", "Street": "St", "Lane": "Ln", "Avenue": "Ave", "Close": "Cl"}
_LETTERS = "ABDEFGHJLNPQRSTUWXYZ"
_FIRST_DAY = date(1965, 1, 1).toordinal()


def register(size: int, seed: int = 0) -> Iterator[tuple[int, Company]]:
    """`size` records in no order, each with the number of the firm that it stands for."""
    firms = _Firms(size, Random(seed))
    # Tuples take a third of the room while they wait to be shuffled.
    rows = [(firm, tuple(record.values())) for firm, record in islice(firms.records(), size)]
    Random(seed).shuffle(rows)
    fields = list(firms.invent(0))
    return ((firm, dict(zip(fields, values, strict=True))) for firm, values in rows)


class _Firms:
    def __init__(self, size: int, random: Random) -> None:
        self.random = random
        # As in real text, the vocabulary grows more slowly than the table.
        self.words = [self._new_word() for _ in range(200 + int(12 * size**0.7))]
        self.cities = ["London", *(self._new_word() for _ in range(8 + int(size**0.5)))]

    def records(self) -> Iterator[tuple[int, Company]]:
        name = ""
        for firm in count():
            record = self.invent(firm)
            if name and self.random.random() < 0.01:
                record["name"] = name  # a namesake, which is another firm
            name = record["name"]
            yield firm, record
            if self.random.random() < 0.15:
                for _ in range(self.random.choice([1, 1, 1, 2, 3])):
                    yield firm, self._retyped(record)

    def invent(self, firm: int) -> Company:
        random, city = self.random, self._skewed(self.cities)
        words = [self._skewed(self.words) for _ in range(random.choice([1, 2, 2]))]
        street = f"{self._skewed(self.words)} {random.choice(list(_WAYS))}"
        if random.random() < 0.06:
            street = "High Street"
        district = f"{city[:2].upper()}{random.randint(1, 30)}"
        day = date.fromordinal(_FIRST_DAY + random.randrange(22_000))
        record = {
            "company_number": f"C{(firm * 7_368_787 + 1_234_567) % 10**8:08}",
            "name": " ".join([*words, self._skewed(_TRADES), self._skewed(_SUFFIXES)[0]]),
            "address": f"{1 + int(200 * random.random() ** 2)} {street}",
            "city": city,
            "postcode": f"{district} {random.randint(1, 9)}{''.join(random.sample(_LETTERS, 2))}",
            "incorporated": DEFAULT_DATE if random.random() < 0.08 else f"{day:%d/%m/%Y}",
            "phone": "N/A" if random.random() < 0.12 else f"0{random.randrange(10**9, 2 * 10**9)}",
            "status": "Active" if random.random() < 0.5 else self._skewed(["Dissolved", "Dormant"]),
        }
        return record | AGENT if random.random() < 0.04 else record

    def _retyped(self, original: Company) -> Company:
        record, chance = dict(original), self.random.random
        name = record["name"]
        short, long = self.random.choice([s for s in _SUFFIXES if name.endswith(s[0])])
        words = name.removesuffix(short).split()
        if chance() < 0.4:
            words[0] = self._misspelt(words[0])
        if chance() < 0.2:
            words.append(words.pop(0))
        name = " ".join([*words, self.random.choice([short, long, ""])]).strip()
        record["name"] = name.upper() if chance() < 0.2 else name
        front, _, way = record["address"].rpartition(" ")
        if chance() < 0.4:
            record["address"] = f"{front} {_WAYS.get(way, way)}"
        if chance() < 0.15:
            record["address"] = self._misspelt(record["address"])
        if chance() < 0.3:
            record["company_number"] = f"C{self.random.randrange(10**8):08}"
        if chance() < 0.1:
            record["incorporated"] = DEFAULT_DATE
        for field in ("company_number", "address", "postcode", "incorporated", "phone"):
            if chance() < 0.12:
                record[field] = ""
        return record

    def _misspelt(self, text: str) -> str:
        at = self.random.randrange(1, len(text) - 1)
        pair = text[at : at + 2]
        slip = self.random.choice([pair[::-1], pair[1], pair[0] + pair, "e" + pair[1]])
        return text[:at] + slip + text[at + 2 :]

    def _new_word(self) -> str:
        pick = self.random.choice
        syllables = [pick(_STARTS) + pick(_MIDDLES) for _ in range(pick([1, 2, 2]))]
        return "".join([*syllables, pick(_ENDS)]).title()

    def _skewed(self, choices: list[Choice]) -> Choice:
        """The first are far commoner than the last."""
        return choices[int(len(choices) * self.random.random() ** 2.5)]
