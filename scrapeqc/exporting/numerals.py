"""Which numbers survive being stored as binary numbers."""

from decimal import Decimal

# What a double always keeps, and all that a spreadsheet shows.
SAFE_DIGITS = 15


def is_whole(numeral: str) -> bool:
    return numeral.lstrip("-").isdigit()


def fits_double(numeral: str) -> bool:
    """A long whole number never does: it is an id, and would be shown with an exponent."""
    if is_whole(numeral):
        return len(numeral.lstrip("-")) <= SAFE_DIGITS
    shortest = repr(float(numeral))
    try:
        return shortest == numeral or Decimal(shortest) == Decimal(numeral)
    except ArithmeticError:
        return False
