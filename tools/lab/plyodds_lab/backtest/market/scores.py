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
_OTHER = "other"  # where several of a listing's contracts may pay, so that each is scored alone
_KINDS = {"game": "games", "win": "winner", "match": "matches"}
_Forecaster = tuple[str, int]


@dataclass(frozen=True)
class ForecasterScore:
    """One forecaster's log loss, beside one venue's."""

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
    venue: str


def scores(record: MarketRecord, seed: int) -> Iterator[ForecasterScore]:
    listings = defaultdict(list)
    for each in record.contracts:
        listings[each.venue, _KINDS.get(each.bet.kind, _OTHER), each.listing].append(each)
    for venue in dict.fromkeys(each.venue for each in record.contracts):
        for kind in (*_KINDS.values(), _OTHER):
            names = ("model", "anchor") if kind == "games" else ("model",)
            forecasters = [_MARKET, *((name, late) for late in LATENESS for name in names)]
            by_contest: defaultdict[str, list[list[float]]] = defaultdict(list)
            for listed in (own for key, own in listings.items() if key[:2] == (venue, kind)):
                for each in listed:
                    rivals = [] if kind == _OTHER else listed
                    by_contest[each.contest] += _losses(record, each, rivals, forecasters)
            if losses := [np.array(rows) for rows in by_contest.values() if rows]:
                yield from _summed(kind, forecasters, losses, record.origin, venue, seed)


def _losses(
    record: MarketRecord,
    contract: ContractRecord,
    rivals: Sequence[ContractRecord],
    forecasters: Sequence[_Forecaster],
) -> Iterator[list[float]]:
    """A row for each instant at which every forecaster had a price.

    Of `rivals`, among which it is, one pays and is scored for all.
    """
    payout, end = contract.payout, contract.decided_at
    if payout is None or end is None or not contract.views.times or (rivals and payout != 1):
        return
    for time in np.arange(contract.views.times[0], end, _STEP_SECONDS):
        chances = [_chance(contract, rivals, name, time - late) for name, late in forecasters]
        if None not in chances and record.covers(time) and record.covers(time - max(LATENESS)):
            yield [_log_loss(chance or 0, payout) for chance in chances]


def _log_loss(chance: float, payout: float) -> float:
    paid, unpaid = (-math.log(max(each, _LEAST)) for each in (chance, 1 - chance))
    return payout * paid + (1 - payout) * unpaid


def _chance(
    contract: ContractRecord, rivals: Sequence[ContractRecord], name: str, time: float
) -> float | None:
    if name != "market":
        view = contract.views.at(time)
        return (view.p if name == "model" else view.anchor) if view else None
    offers = [each.tradable(time) for each in rivals]
    own, total = contract.tradable(time), sum(offer.mid for offer in offers if offer)
    whole = len(rivals) > 1 and contract.bet.kind != "win"
    if own is None or (whole and not all(offers)):
        return None
    # A winner market need not list every team, so its mids are only ever scaled down.
    return own.mid / (total if whole else max(total, 1))


def _summed(
    kind: str,
    forecasters: Sequence[_Forecaster],
    losses: Sequence[np.ndarray],
    origin: str,
    venue: str,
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
            venue=venue,
        )
