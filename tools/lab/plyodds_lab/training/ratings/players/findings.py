"""What each part of the model of individuals is worth, and whether stakes shift results.

Every game is forecast by a model that never saw its year. Intervals resample events.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from plyodds_common.ratings.model import FittedPlayers, Floats, PlayerModel, RatingsModel
from plyodds_lab.evaluation.measures import mean_and_interval
from plyodds_lab.training.ratings.players.fit import Constants, Sample, fit_constants, log_losses
from plyodds_lab.training.ratings.players.history import PastEvent
from plyodds_lab.training.ratings.players.situations import Setting, situations

_SAVED = "log loss saved"
_ELITE = 2650
_PARTS = {
    "form": {"form": PlayerModel.model_fields["form"].default},
    "players' records of draws": {"draw_record": 0},
    "the event's own draws": {"draw_sd_player": 0, "draw_sd_event": 0},
}
# Shifts in `draw` for a need on either side, and in `edge` toward one who must win.
_STAKES = dict.fromkeys(("must-win", "draw-is-enough", "edge"), (0, 0.3))


@dataclass(frozen=True)
class Finding:
    """One measure's mean over some games, with a 95% interval."""

    question: str
    measure: str
    games: int
    value: float
    low: float | None
    high: float | None


def findings(
    fitted: FittedPlayers,
    ratings: RatingsModel,
    events: Sequence[PastEvent],
    later: Sequence[PastEvent],
    seed: int,
) -> Iterator[Finding]:
    """`later` are events that nothing was fitted on, or chosen by."""
    everything = [*events, *later]
    sample = Sample.of(everything, fitted.draw_records)
    years, games = np.array([event.year for event in everything])[sample.events], sample.games

    def odds(of: Sample = sample, **changes: Any) -> Floats:
        found = np.zeros((len(years), 3))
        for year in np.unique(years).tolist():
            model = fitted.without(year).model_copy(update=changes)
            found[years == year] = of.odds(ratings, model)[years == year]
        return found

    def saving(question: str, worse: Floats, among: Any = True) -> Finding:
        own = sample.counted & among
        saved = log_losses(worse, games.outcomes) - log_losses(ours, games.outcomes)
        return _finding(question, _SAVED, sample.events[own], saved[own], seed)

    ours, plain = odds(), sample.odds(ratings, PlayerModel(games=ratings.games))
    level = sample.entrants.ratings[[games.white, games.black], 0].mean(axis=0)
    scopes = {"all": True, f"{_ELITE}+": level >= _ELITE, "test": sample.events >= len(events)}
    for scope, among in scopes.items():
        if (sample.counted & among).any():
            yield saving(f"the whole model: {scope}", plain, among)
    ageless = replace(sample.entrants, ages=np.full_like(sample.entrants.ages, np.nan))
    yield saving("ages", odds(replace(sample, entrants=ageless)))
    for part, without in _PARTS.items():
        yield saving(part, odds(**without))
    starts = np.cumsum([0, *(len(event.games) for event in everything)])
    found = [
        (start + place, *rest)
        for start, event in zip(starts, everything, strict=False)
        for place, *rest in situations(event)
    ]
    for setting in get_args(Setting):
        if rows := [row for row in found if row[1] == setting]:
            own, needs = np.array([row[0] for row in rows]), np.array([row[2:] for row in rows])
            columns = ours[own], games.outcomes[own], sample.events[own], years[own]
            yield from _stakes(setting, needs, *columns, seed)


def _stakes(
    setting: str, needs: Any, odds: Floats, outcomes: Any, events: Any, years: Any, seed: int
) -> Iterator[Finding]:
    """Each year's games are forecast with the shifts that the years before it showed."""
    must_win, question = needs == "must-win", f"stakes: {setting}"
    side = must_win @ np.array([1, -1])

    def losses(shifts: Constants) -> Floats:
        draw = sum(shifts[n] * (needs == n).any(axis=1) for n in ("must-win", "draw-is-enough"))
        shifted = odds * np.exp(np.transpose([shifts["edge"] * side, draw, -shifts["edge"] * side]))
        return log_losses(shifted / shifted.sum(axis=1, keepdims=True), outcomes)

    def shifts_from(kept: Any) -> Constants:
        return fit_constants(lambda shifts: losses(shifts)[kept], _STAKES)

    yield _finding(question, "more draws than said", events, (outcomes == 1) - odds[:, 1], seed)
    if (one := side != 0).any():
        gained = side * (1 - outcomes - odds[:, 0] + odds[:, 2]) / 2
        yield _finding(question, "more points if must win", events[one], gained[one], seed)
    saved, judged = log_losses(odds, outcomes), years > years.min()
    for year in np.unique(years[judged]):
        saved -= losses(shifts_from(years < year)) * (years == year)
    if judged.any():
        yield _finding(question, _SAVED, events[judged], saved[judged], seed)


def _finding(question: str, measure: str, events: Any, values: Floats, seed: int) -> Finding:
    return Finding(question, measure, len(values), *mean_and_interval(events, values, seed))
