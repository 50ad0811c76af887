"""How the market moved after each signal to trade. A move is positive if it went our way."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plyodds_common.messages import Signal
from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord, written
from plyodds_lab.evaluation.measures import resampled_ratios

MINUTES = (1, 5, 30)


@dataclass(frozen=True)
class SignalMove:
    """One signal, and how far the mid had moved from then, in dollars a share."""

    time: str
    outcome: str
    venue: str
    side: str
    model: float
    mid: float | None
    edge: float | None
    stake: float | None
    move_1m: float | None
    move_5m: float | None
    move_30m: float | None
    origin: str


@dataclass(frozen=True)
class MeanMove:
    """The moves of all signals, so many minutes on."""

    minutes: int
    signals: int  # of which the market's price is known both then and later
    move: float | None
    low: float | None  # 95%, resampling games
    high: float | None
    our_way: float | None  # the share of signals, as is the next
    against: float | None
    origin: str


def signal_moves(record: MarketRecord) -> Iterator[SignalMove]:
    for signal, _, (soon, later, last) in _followed(record):
        side = signal.actionable or ""
        yield SignalMove(
            *(written(signal.event_time.timestamp()), signal.outcome, signal.venue, side),
            model=signal.model,
            mid=signal.mid,
            edge=signal.buy_edge if side == "buy" else signal.sell_edge,
            stake=signal.stake,
            move_1m=soon,
            move_5m=later,
            move_30m=last,
            origin=record.origin,
        )


def mean_moves(record: MarketRecord, seed: int) -> Iterator[MeanMove]:
    followed = list(_followed(record))
    for column, minutes in enumerate(MINUTES):
        known = [(c.contest, own[column]) for _, c, own in followed if own[column] is not None]
        contests, moves = [name for name, _ in known], np.array([move for _, move in known], float)
        low = high = None
        if len(set(contests)) > 1:
            means = resampled_ratios(contests, moves, np.ones(len(moves)), seed)
            low, high = np.quantile(means, [0.025, 0.975]).tolist()
        mean, ours, against = (
            float(each.mean()) if known else None for each in (moves, moves > 0, moves < 0)
        )
        yield MeanMove(minutes, len(known), mean, low, high, ours, against, record.origin)


def _followed(record: MarketRecord) -> Iterator[tuple[Signal, ContractRecord, list[float | None]]]:
    contracts = {each.name: each for each in record.contracts}
    for signal in record.calls:
        contract, start = contracts[signal.outcome], signal.event_time.timestamp()
        offer, sign = contract.offers.at(start), 1 if signal.actionable == "buy" else -1
        if offer and offer.assumed:  # a past price may be a minute old, and gone by then
            start = contract.offers.next_time(start) or np.inf
        first, *later = (_price(record, contract, start + 60 * n) for n in (0, *MINUTES))
        moves = [None if first is None or p is None else sign * (p - first) for p in later]
        yield signal, contract, [move and round(move, 8) + 0.0 for move in moves]


def _price(record: MarketRecord, contract: ContractRecord, time: float) -> float | None:
    """A result counts as the price: leaving out what has been settled would bias the mean."""
    if contract.is_decided(time):
        return contract.payout
    offer = contract.offers.at(time)
    return offer.mid if offer and time <= record.end and record.covers(time) else None
