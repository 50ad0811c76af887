"""Many events' forecasts summed up, beside those from ratings alone and other forecasters'.

An event's forecasts share one winner, so intervals resample whole events.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from plyodds_common.tournament.model import Tournament
from plyodds_lab.backtest.tournament.forecasts import Scored
from plyodds_lab.evaluation.measures import mean_and_interval

_ELITE = 2650
_BINS = (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, 1)


@dataclass(frozen=True)
class ScoredEvent:
    """An event's forecasts by round: ours, and those with no form or draw rates."""

    name: str
    tournament: Tournament
    ours: Sequence[Scored]
    plain: Sequence[Scored]

    @property
    def groups(self) -> list[str]:
        rules = self.tournament.rules
        if rules.has_teams:
            return ["teams"]
        ratings = [p.rating for team in self.tournament.teams for p in team.squad if p.rating]
        kind = "match" if len(self.tournament.teams) == 2 else rules.plan[0].kind
        elite = [f"rated {_ELITE}+"] if fmean(ratings or [0]) >= _ELITE else []
        return ["individuals", kind, *elite]


@dataclass(frozen=True)
class Comparison:
    """Our mean log loss beside another's. `saved` is theirs less ours, with a 95% interval."""

    scope: str
    loss_on: str
    against: str
    events: int
    forecasts: int
    ours: float
    theirs: float
    saved: float
    saved_low: float | None  # None for a single event
    saved_high: float | None


@dataclass(frozen=True)
class CalibrationBin:
    """The title odds within one range, and how often they came true, with a 95% interval."""

    odds_from: float
    odds_to: float
    forecasts: int
    said: float
    won: float
    won_low: float | None
    won_high: float | None


def by_event(events: Sequence[ScoredEvent], seed: int) -> Iterator[Comparison]:
    return (_against_plain(event.name, "winner", [event], seed) for event in events)


def by_group(events: Sequence[ScoredEvent], seed: int) -> Iterator[Comparison]:
    groups = dict.fromkeys(group for event in events for group in event.groups)
    for loss_on in ("winner", "points"):
        for group in groups:
            yield _against_plain(group, loss_on, [e for e in events if group in e.groups], seed)


def by_peer(events: Sequence[ScoredEvent], seed: int) -> Iterator[Comparison]:
    """Over the forecasts in which the peer gave the winner a chance."""
    peers = dict.fromkeys(name for e in events for each in e.ours for name in each.peer_losses)
    for peer in peers:
        losses = [
            (number, each.log_loss, each.peer_losses[peer])
            for number, event in enumerate(events)
            for each in event.ours
            if peer in each.peer_losses
        ]
        numbers = dict.fromkeys(number for number, _, _ in losses)
        for number in numbers:
            own = [row for row in losses if row[0] == number]
            yield _compared(events[number].name, "winner", peer, own, seed)
        if len(numbers) > 1:
            yield _compared("all", "winner", peer, losses, seed)


def calibration(events: Sequence[ScoredEvent], seed: int) -> Iterator[CalibrationBin]:
    """Over every entrant's odds before every round."""
    numbers, said, won = np.concatenate(
        [
            [np.full(len(each.won), number), each.p_win, each.won]
            for number, event in enumerate(events)
            for each in event.ours
        ],
        axis=1,
    )
    bins = np.searchsorted(_BINS[1:-1], said, side="right")
    for number, (low, high) in enumerate(pairwise(_BINS)):
        if (own := bins == number).any():
            seen = mean_and_interval(numbers[own], won[own], seed)
            yield CalibrationBin(low, high, int(own.sum()), float(said[own].mean()), *seen)


def _against_plain(
    scope: str, loss_on: str, events: Sequence[ScoredEvent], seed: int
) -> Comparison:
    def loss(each: Scored) -> float:
        return each.log_loss if loss_on == "winner" else each.points_loss

    losses = [
        (number, loss(ours), loss(plain))
        for number, event in enumerate(events)
        for ours, plain in zip(event.ours, event.plain, strict=True)
    ]
    return _compared(scope, loss_on, "ratings alone", losses, seed)


def _compared(
    scope: str, loss_on: str, against: str, losses: Sequence[tuple[int, float, float]], seed: int
) -> Comparison:
    events, ours, theirs = np.transpose(losses)
    counts, means = (len(set(events)), len(events)), (float(ours.mean()), float(theirs.mean()))
    saved, low, high = mean_and_interval(events, theirs - ours, seed)
    return Comparison(scope, loss_on, against, *counts, *means, saved, low, high)
