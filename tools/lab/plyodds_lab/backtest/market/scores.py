"""Model, anchor and market, scored on what happened, at the same instants."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord
from plyodds_lab.evaluation.measures import resampled_ratios

LATENESS = (0, 3, 60, 900)  # seconds

_STEP_SECONDS = 20
_LEAST = 1e-4  # of a probability, so that one instant cannot cost everything
_MARKET = ("market", 0)
_Forecaster = tuple[str, int]


@dataclass(frozen=True)
class ForecasterScore:
    """One forecaster's log loss, beside the market's."""

    markets: str
    forecaster: str
    late_seconds: int
    games: int
    instants: int
    log_loss: float
    minus_market: float
    low: float | None  # of the difference: 95%, resampling games
    high: float | None
    better_in: float  # the share of games; the market's is where it beat the prompt model
    origin: str


def scores(record: MarketRecord, seed: int) -> Iterator[ForecasterScore]:
    contests = defaultdict(list)
    for contract in record.contracts:
        contests[contract.contest].append(contract)
    for kind, on_game in (("games", True), ("winner", False)):
        names = ("model", "anchor") if on_game else ("model",)
        forecasters = [_MARKET, *((name, late) for late in LATENESS for name in names)]
        own = (each for each in contests.values() if each[0].on_game == on_game)
        losses = [found for each in own if len(found := _losses(record, each, forecasters))]
        if losses:
            yield from _summed(kind, forecasters, losses, record.origin, seed)


def _losses(
    record: MarketRecord, contracts: Sequence[ContractRecord], forecasters: Sequence[_Forecaster]
) -> np.ndarray:
    """A row for each instant at which every forecaster had a price."""
    winner = next((each for each in contracts if each.payout == 1), None)
    if winner is None or winner.decided_at is None or not winner.views.times:
        return np.empty(0)
    rows = []
    for time in np.arange(winner.views.times[0], winner.decided_at, _STEP_SECONDS):
        chances = [_chance(winner, contracts, name, time - late) for name, late in forecasters]
        if None not in chances and record.covers(time) and record.covers(time - max(LATENESS)):
            rows.append([-math.log(max(chance or 0, _LEAST)) for chance in chances])
    return np.array(rows)


def _chance(
    winner: ContractRecord, contracts: Sequence[ContractRecord], name: str, time: float
) -> float | None:
    if name != "market":
        view = winner.views.at(time)
        return (view.p if name == "model" else view.anchor) if view else None
    offers = [each.offers.at(time) for each in contracts]
    own, total = winner.offers.at(time), sum(offer.mid for offer in offers if offer)
    if own is None or (winner.on_game and not all(offers)):
        return None
    # A winner market need not list every team, so its mids are only ever scaled down.
    return own.mid / (total if winner.on_game else max(total, 1))


def _summed(
    kind: str,
    forecasters: Sequence[_Forecaster],
    losses: Sequence[np.ndarray],
    origin: str,
    seed: int,
) -> Iterator[ForecasterScore]:
    sums, counts = np.array([each.sum(axis=0) for each in losses]), np.array([*map(len, losses)])
    for column, (name, late) in enumerate(forecasters):
        excess = sums[:, column] - sums[:, 0]
        low = high = None
        if column and len(losses) > 1:
            ratios = resampled_ratios(np.arange(len(losses)), excess, counts, seed)
            low, high = np.quantile(ratios, [0.025, 0.975]).tolist()
        yield ForecasterScore(
            *(kind, name, late, len(losses), int(counts.sum())),
            log_loss=float(sums[:, column].sum() / counts.sum()),
            minus_market=float(excess.sum() / counts.sum()),
            low=low,
            high=high,
            better_in=float(np.mean(excess < 0 if column else sums[:, 0] < sums[:, 1])),
            origin=origin,
        )
