"""Reading a positions file: a table of the shares that a trader holds."""

import re
from pathlib import Path

from plyodds_common.tournament.notation import read_number
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.row import Row
from plyodds_market.portfolio.positions import PositionLine

MOST_POSITIONS = 10_000

_OUTCOME, _SHARES = "outcome|contract", "shares|quantity|qty|size"
_COST, _PRICE = "cost|stake", "price|avg_price|average_price"
_LONG, _SHORT = ("buy", "bought", "long", "yes"), ("sell", "sold", "short", "no")
_DOLLARS = re.compile(r"(?:US)?\$|USDC?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def read_positions(path: Path) -> list[PositionLine]:
    optional = ("venue", "side", _COST, _PRICE)
    rows = read_table(path, (_OUTCOME, _SHARES), optional, MOST_POSITIONS, "positions")
    return [_position(row) for row in rows]


def _position(row: Row) -> PositionLine:
    shares, side = row.read(_SHARES, _read_amount), (row.text("side") or "").lower()
    if shares is None:
        raise row.error("shares is blank")
    if side and side not in (*_LONG, *_SHORT):
        raise row.error(f"side is {side!r}; write buy or sell, or yes or no")
    if shares < 0 and side in (*_LONG, "no"):
        raise row.error(f"shares is below 0, which means sold, and yet side is {side!r}")
    shares = -abs(shares) if side in _SHORT else shares
    cost, price = row.read(_COST, _read_amount), row.read(_PRICE, _read_price)
    if cost is not None and not 0 <= cost <= 1.1 * abs(shares):
        raise row.error(f"{abs(shares):g} shares, which pay $1 at most, cannot cost ${cost:g}")
    if cost is None and price is not None:
        cost = abs(shares) * (1 - price if shares < 0 and side != "no" else price)
    return PositionLine(row.place, row.required_text(_OUTCOME), row.text("venue"), shares, cost)


def _read_amount(text: str) -> float | None:
    """`1200.5`, `$1,200.50` or `1.200,50`."""
    plain = _DOLLARS.sub("", text).strip()
    if (grouped := _GROUPED.fullmatch(plain)) and not re.fullmatch(r"[-+]?\d+\.\d{3}", plain):
        if re.fullmatch(r"[-+]?\d+,\d{3}", plain):
            raise ValueError("could be thousands or a decimal; write it without the comma")
        plain = plain.replace(grouped[1], "")
    return read_number(plain)


def _read_price(text: str) -> float | None:
    """Dollars, or cents if it is marked so."""
    number = text.rstrip("¢c%")
    price = _read_amount(number)
    if price is not None and number != text:
        price /= 100
    if price is not None and not 0 <= price <= 1:
        raise ValueError("is not from 0 to 1; write 45 cents as 0.45 or 45c")
    return price
