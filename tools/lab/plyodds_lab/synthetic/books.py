"""Synthetic order books in Polymarket's wire format: a slow and noisy follower of given odds."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

_LEVELS = 3
_TICK = 0.001
_Levels = dict[tuple[str, str], str]  # sizes by side and price


def synthetic_books(
    teams: Sequence[str],
    odds: Sequence[tuple[datetime, Mapping[str, float]]],
    dice: np.random.Generator,
) -> Iterator[dict[str, Any]]:
    assets = {team: str(1000 + 2 * number) for number, team in enumerate(teams)}
    markets = [
        {
            "groupItemTitle": team,
            "outcomes": '["Yes", "No"]',
            "clobTokenIds": f'["{a}", "{int(a) + 1}"]',
        }
        for team, a in assets.items()
    ]
    yield {"title": "Synthetic Olympiad winner", "synthetic": True, "markets": markets}
    mids = dict(odds[0][1])
    books: dict[str, _Levels] = {}
    for at, fair in odds:
        stamp = {"timestamp": str(int(at.timestamp() * 1000))}
        for team, asset in assets.items():
            mids[team] += 0.5 * (fair[team] * dice.lognormal(0, 0.15) - mids[team])
            old, new = books.get(team), _levels(mids[team], dice)
            books[team] = new
            if old is None:
                sides = {
                    name: [{"price": p, "size": size} for (s, p), size in new.items() if s == side]
                    for name, side in (("bids", "BUY"), ("asks", "SELL"))
                }
                yield {"event_type": "book", "asset_id": asset, **sides, **stamp}
            else:
                changes = [
                    {"asset_id": asset, "side": side, "price": price, "size": size}
                    for (side, price), size in (dict.fromkeys(old, "0") | new).items()
                ]
                yield {"event_type": "price_change", "price_changes": changes, **stamp}


def _levels(mid: float, dice: np.random.Generator) -> _Levels:
    """Best last, as Polymarket sends them."""
    mid = min(max(mid, 0.003), 0.997)
    half_spread = 2 * _TICK + 0.05 * mid * (1 - mid)
    return {
        (side, f"{price:.3f}"): str(dice.integers(20, 400) * depth)
        for side, sign in (("BUY", -1), ("SELL", 1))
        for depth in range(_LEVELS, 0, -1)
        if _TICK <= (price := round(mid + sign * depth * half_spread, 3)) <= 1 - _TICK
    }
