"""Synthetic order books in Kalshi's wire format: a slow and noisy follower of given odds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

_LEVELS = 3


@dataclass(frozen=True)
class SyntheticEvent:
    """A listing to be made up."""

    ticker: str
    title: str
    conditions: Mapping[str, str]  # on which each contract pays, by its label
    odds: Sequence[tuple[datetime, Mapping[str, float]]]
    exclusive: bool = True


def kalshi_books(event: SyntheticEvent, dice: np.random.Generator) -> Iterator[dict[str, Any]]:
    tickers = {label: f"{event.ticker}-{n}" for n, label in enumerate(event.conditions, 1)}
    markets = [
        {
            "ticker": tickers[label],
            "yes_sub_title": label,
            "rules_primary": f"If {condition}, then the market resolves to Yes.",
        }
        for label, condition in event.conditions.items()
    ]
    listed = {"event_ticker": event.ticker, "title": event.title, "synthetic": True}
    yield {"event": listed | {"mutually_exclusive": event.exclusive, "markets": markets}}
    mids = dict(event.odds[0][1])
    for at, fair in event.odds:
        for label, ticker in tickers.items():
            noise = dice.normal(0, 0.12) * fair[label] * (1 - fair[label])
            mids[label] += 0.6 * (fair[label] + noise - mids[label])
            sides = {
                "yes_dollars": _bids(mids[label], dice),
                "no_dollars": _bids(1 - mids[label], dice),
            }
            yield {"ticker": ticker, "timestamp": int(at.timestamp() * 1000), "orderbook_fp": sides}


def _bids(value: float, dice: np.random.Generator) -> list[list[str]]:
    """In whole cents, best last."""
    best = math.floor(100 * value - 0.5)
    return [
        [f"{(best - depth) / 100:.4f}", f"{dice.integers(20, 300) * (depth + 1):.2f}"]
        for depth in reversed(range(_LEVELS))
        if 0 < best - depth < 100
    ]
