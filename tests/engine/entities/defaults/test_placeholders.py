from datetime import date, timedelta

import numpy as np
import pytest

from scrapeqc.entities.defaults.finding import find_defaults

N = 600
random = np.random.default_rng(6)


def normal(mean, spread, decimals=0):
    return [f"{n + 0:.{decimals}f}" for n in random.normal(mean, spread, N).round(decimals)]


def pick(*values):
    return random.choice(values, N).tolist()


def between(low, high, form="{}"):
    return [form.format(n) for n in random.integers(low, high, N)]


def days(year, years, form="%Y-%m-%d"):
    steps = random.integers(0, 365 * years, N).tolist()
    return [(date(year, 1, 2) + timedelta(step)).strftime(form) for step in steps]


def amounts(spread):
    return [f"{n:.2f}" for n in random.lognormal(4, spread, N)]


# The field's real values, the value mixed into them, and how many times.
PLACEHOLDERS = {
    "cholesterol": (normal(240, 50), "0", 120),
    "vessels": (pick(0, 1, 2, 3), "?", 4),
    "slope": (pick(1, 2, 3), "-9", 90),
    "stalk root": (pick("b", "c", "e", "r"), "?", 200),
    "temperature": (normal(15, 9, 1), "-200", 25),
    "sensor": (normal(1100, 200), "-200", 500),
    "days since contact": (between(1, 400), "-1", 490),
    "days since call": (between(0, 27), "999", 570),
    "job": (pick("admin.", "technician", "retired"), "unknown", 9),
    "gender": (pick("Female", "Male"), "Unknown/Invalid", 1),
    "pulse": (normal(70, 20), "?", 40),
    "age": (between(18, 90), "999", 2),
    "survey answer": (pick(1, 2, 3, 4, 5), "9", 20),
    "wind": (amounts(0.3), "999.9", 30),
    "delay": (normal(5, 30), "NA", 20),
    "year built": (between(1900, 2020), "0", 60),
    "price": (amounts(1), "Call for price", 30),
    "phone": (between(2000000, 9999999, "(212) {}"), "(000) 0000000", 2),
    "mobile": (between(2120000000, 9170000000), "9999999999", 5),
    "postcode": (between(10001, 99000), "99999", 6),
    "padded postcode": (between(1001, 99000, "{:05}"), "00000", 6),
    "founded": (days(1950, 70, "%d/%m/%Y"), "01/01/1900", 2),
    "born": (days(1940, 60), "1970-01-01", 30),
    "seen": (days(2020, 3, "%m/%d/%Y 09:30:00 AM"), "01/01/1900 12:00:00 AM", 3),
    "ends": (days(2020, 9), "9999-12-31", 400),
    "place": (between(1000, 9999, "(41.{0}, -87.{0})"), "(0.0, 0.0)", 9),
    "picture": (between(0, 10**9, "https://example.com/{}.jpg"), "https://example.com/a.jpg", 40),
    "email": (between(0, 10**9, "shop{}@example.com"), "noemail@example.com", 8),
    "owner": (between(0, 10**9, "Firm {}"), "None", 8),
    "sector": (pick("Retail", "Energy", "Media", "Health", "Law"), "-1", 50),
    "stadt": (pick("Köln", "Bonn"), "keine Angabe", 8),
    "município": (pick("Recife", "Natal"), "NÃO INFORMADO", 8),
    "borough": (pick("QUEENS", "BRONX"), "Unspecified", 8),
    "house": (between(1, 900)[:560] + between(1, 90, "{}A")[:40], "0", 20),
}
REAL = {
    "children": (random.poisson(1.5, N).tolist(), "0", 200),
    "visits": (random.geometric(0.1, N).tolist(), "0", 300),
    "tip": (amounts(1), "0", 200),
    "refund": (amounts(0.3), "0", 550),
    "balance": (normal(900, 1500), "0", 60),
    "delay": (normal(5, 30), "-1", 30),
    "frost": (between(3, 15)[:590] + [0, 1, 2, 1, 2] * 2, "-1", 2),
    "sentiment": (pick(0, 1), "-1", 200),
    "rating": (between(1, 9), "9", 200),
    "percent": (between(0, 99), "99", 40),
    "price": (pick(9, 19, 29, 49, 59, 79, 99, 149, 199), "999", 9),
    "fee": (amounts(1), "Free", 50),
    "doors": (pick(2, 3, 4), "5more", 100),
    "glucose test": (pick(">200", ">300", "Norm"), "None", 500),
    "race": (pick("White", "Black", "Asian"), "Other", 30),
    "country": (pick("US", "DE", "ZA", "FR", "LT"), "NA", 9),
    "state": (pick("Ohio", "Fla.", "N.Y."), "N.C.", 30),
    "film": (between(0, 10**9, "Film {}"), "The Missing", 4),
    "cost": (pick("$$", "$$$"), "$", 100),
    "sign": (pick("+"), "-", 300),
    "city": (between(0, 10**9, "Town {}"), "New York", 200),
    "album": (between(0, 10**9, "Album {}"), "Unknown Pleasures", 1),
    "born": (days(1940, 60), "1970-01-01", 1),
    "opened": (days(1990, 30), "2000-01-01", 4),
    "postcode": (between(20001, 24000), "22222", 3),
    "serial": (list(range(9500, 9500 + N)), "9999", 1),
}


def placeholders(load, **fields):
    columns = load(**fields)
    found = find_defaults(columns, np.arange(len(columns[0].codes)))
    return {(default.field, default.value) for default in found if default.kind == "placeholder"}


def mixed(cases):
    return {name: [*real[times:], *[value] * times] for name, (real, value, times) in cases.items()}


def test_placeholders_are_found_and_nothing_beside_them(load):
    expected = {(name, value) for name, (_, value, _) in PLACEHOLDERS.items()}
    assert placeholders(load, **mixed(PLACEHOLDERS)) == expected


def test_real_values_that_look_like_placeholders_are_left_alone(load):
    assert placeholders(load, **mixed(REAL)) == set()


def test_the_point_zero_zero_is_a_placeholder_among_places_all_over_the_world(load):
    fields = mixed({"y": (normal(0, 25, 5), "0", 9), "x": (normal(0, 45, 5), "0", 9)})
    assert placeholders(load, **fields) == {("x", "0"), ("y", "0")}


@pytest.mark.parametrize("entities", [[1, 1, 2, 3], [1, 2, 3, 4]])
def test_a_stock_date_is_a_placeholder_when_only_two_firms_share_it(load, entities):
    founded = ["01/01/1900", "01/01/1900", "12/03/1998", "30/06/1901"]
    (found,) = find_defaults(load(name=list("AABC"), founded=founded), np.array(entities))
    assert (found.value, found.kind, found.count) == ("01/01/1900", "placeholder", 2)
