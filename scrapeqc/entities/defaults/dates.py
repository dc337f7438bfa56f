"""Dates that programs and people write when they have none."""

import re

from scrapeqc.entities.defaults.peers import Peers

_MIDNIGHT = re.compile(r"[t ]+(0?0|12(?=.*am))(:00)+(\.0+)?( ?am)? ?(z|utc|[+-][\d:]+)?$")
_FIRST_YEARS = "0001|1000|1753|1800|1900|1901|1904|1970|2100|3000|9999"
_LAST_YEARS = "1899|1969|2099|2999|4712|9999"
_JANUARY, _DECEMBER = r"(0?1|jan\w*)", r"(12|dec\w*)"
_STOCK = re.compile(
    rf"""(?P<a>{_FIRST_YEARS})(\W0?1\W0?1|0101)|{_JANUARY}\W{_JANUARY}\W+(?P<b>{_FIRST_YEARS})
    |(?P<c>{_LAST_YEARS})(\W12\W3[01]|123[01])
    |(3[01]\W{_DECEMBER}|{_DECEMBER}\W3[01])\W+(?P<d>{_LAST_YEARS})
    |(?P<e>0000)\W00\W00|00\W00\W(?P<f>0000)|(?P<g>9999)\W99\W99|99\W99\W(?P<h>9999)""",
    re.VERBOSE,
)


def stock_date(value: str, count: int, peers: Peers) -> str | None:
    match = _STOCK.fullmatch(_MIDNIGHT.sub("", value.lower()))
    if not match:
        return None
    year = int(next(filter(None, match.groupdict().values())))
    if value.isdigit() and peers.share(r"\d{4}[01]\d[0-3]\d") < 0.9:
        return None
    reason = "It is a stock date that stands apart from the field's other dates."
    if not 1753 <= year <= 2100:
        return reason
    # The epoch is also a birthday, so it must lie further from the rest.
    reach, least = (8, 0) if year in (1969, 1970) else (2, 2)
    years = "|".join(map(str, range(year - reach, year + reach + 1)))
    near = peers.count(rf"(?!{re.escape(value)}$)(.*\D)?({years})(\D.*|\d{{4}})?")
    is_spike = count >= 3 * peers.typical_count + 2 and count > peers.second_count
    return (
        reason
        if near <= least or is_spike or (least and count > 1 == peers.typical_count)
        else None
    )
