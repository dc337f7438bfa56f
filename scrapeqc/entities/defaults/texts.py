"""Placeholders told by how they are written, beside the field's other values."""

import re

from scrapeqc.entities.defaults import words
from scrapeqc.entities.defaults.peers import Peers

_NUMBER = r"[-+]?[\d.,]+"
_NUMBER_OR_DATE = r"\W{0,2}\d[\d\W TZ]*"
_ORIGIN = re.compile(r"(POINT ?)?[(\[]?0(\.0+)?(, |; ?| |,(?=0\.|0[)\]]))0(\.0+)?[)\]]?")


def missing_word(value: str, count: int, peers: Peers) -> str | None:
    text = words.plain(value)
    if not text:
        return _punctuation(value, peers)
    if words.MISSING.fullmatch(text):
        # Initials, and a code among codes, are real.
        is_real = (re.fullmatch(r"\w[. ]+\w\.?", value) and text not in {"n a", "k a"}) or (
            text in {"unk", "tba", "tbc", "tbd", "nvt"} and _among_codes(value, peers)
        )
        return None if is_real else "It is a way to write that data is missing."
    if words.ABBREVIATED.fullmatch(text):
        is_name = value.istitle() and peers.share(r"\D*") > 0.5
        is_real = is_name or _among_codes(value, peers)
        return None if is_real else "It is a way to write that data is missing."
    own_name = set(words.plain(peers.name).split())
    first, *rest = text.split()
    if rest and first in {"unknown", "missing"} and set(rest) <= own_name:
        return "It says that this field is missing."
    if words.NOTHING.fullmatch(text) and peers.distinct >= 30 and peers.single_share >= 0.3:
        return "It means nothing, in a field that is not a list of categories."
    return None


def _among_codes(value: str, peers: Peers) -> bool:
    return value.isupper() and peers.distinct > 3 and peers.share(f"[A-Z]{{{len(value)}}}") > 0.8


def _punctuation(value: str, peers: Peers) -> str | None:
    if not re.fullmatch(r"[-‐-―−?_.…*/\\#,;:'\"()\[\] ]+", value):
        return None
    # Ratings in stars, and plus or minus, are real.
    if "?" not in value and peers.count(r"[\W_]+") > 1 and peers.share(r"[\W_]+") > 0.6:
        return None
    return "It holds only punctuation."


def odd_shape(value: str, count: int, peers: Peers) -> str | None:
    if _ORIGIN.fullmatch(value) and peers.share(r".*\d\.\d{3}.*") > 0.5:
        return "It is the point 0, 0."
    if value == "0,0" and peers.share(r".*\.\d+,-?\d+\..*") > 0.5:
        return "It is the point 0, 0."
    if count < 2 or peers.distinct < 5:
        return None
    if not re.search(r"\d", value):
        numeric = peers.count(_NUMBER_OR_DATE)
        is_alone = peers.count(r"\D*") <= 4 or count >= 0.02 * peers.entities
        if numeric >= max(8, 0.8 * peers.distinct) and is_alone:
            is_real = words.QUANTITY.fullmatch(words.plain(value))
            return None if is_real else "It is text in a field of numbers or dates."
    elif re.fullmatch(r"-1|-?9{2,}|0+", value.removesuffix(".0")):
        others = _NUMBER if value[0] == "-" else r".*\d.*"
        if peers.count(others) <= max(1, 0.02 * peers.distinct):
            return "It is a stock number in a field of text."
        # House and unit numbers (12A, 37-11) are labels, and labels start at 1.
        labels = peers.count(r"\d+ ?[A-FH-J]|\d{2,}-\d+")
        if not value.strip("0") and labels >= max(10, 0.01 * peers.distinct):
            return "It is zero in a field of labels, not of quantities."
    return None


def filler_digits(value: str, count: int, peers: Peers) -> str | None:
    if not re.fullmatch(r"[\d ()+/-]{4,20}", value):
        return None
    digits = re.sub(r"\D", "", value)
    body = digits[-9:] if len(digits) > 10 else digits
    is_repeated = len(set(body)) == 1 and len(body) >= 4
    is_run = len(digits) >= 8 and (digits in "01234567890" or digits in "9876543210")
    if not is_repeated and not is_run:
        return None
    width = f"{len(digits)}" if len(digits) < 8 else f"{len(digits) - 2},{len(digits) + 2}"
    if peers.share(rf"[(+]*(\d[ ()/-]*){{{width}}}") < 0.7:
        return None
    stands_out = count >= 2 and count > (1 if body[0] == "9" else 10) * peers.typical_count
    if len(digits) >= 8 or set(body) == {"0"} or (len(digits) >= 5 and stands_out):
        return "Its digits only fill the space, in a field of codes."
    return None


def recurring(value: str, count: int, peers: Peers) -> str | None:
    if count < 3 or peers.distinct < 15 or peers.single_share < 0.85:
        return None
    text = words.plain(value)
    if words.STAND_IN.search(text) or (" " not in value and words.STAND_IN_LINK.search(text)):
        return "It reads like a stand-in, and recurs in a field that is otherwise unique."
    # Many firms can truly share an address, a phone or a mailbox, but not a picture or a serial.
    serial = r"(?i)\S+\.(jpe?g|png|gif|webp|svg)(\?\S*)?|(?=\S*\d)(?=\S*[a-z])[\w-]{8,}"
    is_alone = count >= max(10 * peers.second_count, 0.01 * peers.entities)
    if is_alone and peers.share(serial) > 0.9:
        return "It recurs in a field that is otherwise unique."
    return None
