"""`plyodds train-players`: the model of individuals, and a twin without each year."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.ratings.draws import DrawTendencies, player_key
from plyodds_common.ratings.model import FittedPlayers, PlayerModel, RatingsModel
from plyodds_lab.data.games import OUTCOMES
from plyodds_lab.training.ratings.players.fit import (
    PRIORS,
    Constants,
    Sample,
    fit_constants,
    player_model,
)
from plyodds_lab.training.ratings.players.history import PastEvent
from plyodds_lab.training.tendencies import fit_tendencies

_FEWEST_GAMES = 200
_SHORTEST_RECORD = 20  # games


def fit_players(
    events: Sequence[PastEvent],
    ratings: RatingsModel,
    progress: Callable[[int], None] = lambda _: None,
) -> FittedPlayers:
    """`progress` is told of the first fit, and of each year's."""
    records = draw_records(events, ratings)
    sample = Sample.of(events, records) if events else None
    if sample is None or sample.counted.sum() < _FEWEST_GAMES:
        raise InputError(
            f"too few games to fit on: {_FEWEST_GAMES} will do, with dates, rounds and ratings"
        )
    years = np.array([event.year for event in events])[sample.events[sample.counted]]

    def fit(kept: Any, start: Constants | None = None) -> Constants:
        found = fit_constants(
            lambda c: sample.losses(ratings, player_model(c))[kept], PRIORS, start
        )
        progress(1)
        return found

    whole = fit(years > 0)
    twins = {year: fit(years != year, whole) for year in sorted({event.year for event in events})}
    return FittedPlayers(
        model=_for_use(whole),
        held_out={year: _for_use(constants) for year, constants in twins.items()},
        draw_records=records,
        fitted_on=f"{len(years):,} games of {years.min()} to {years.max()}",
    )


def draw_records(events: Sequence[PastEvent], ratings: RatingsModel) -> DrawTendencies:
    """For each year, from the classical games of earlier years."""
    results = list(OUTCOMES)
    games = [
        (f"{e.name} {g.round}", Play(white=g.white, black=g.black, year=e.year), results[g.outcome])
        for e in events
        for g in e.games
        if g.kind == "classical"
    ]
    played = Counter(player_key(p.name) for _, play, _ in games for p in (play.white, play.black))
    records = fit_tendencies(games, ratings)
    return {key: steps for key, steps in records.items() if played[key] >= _SHORTEST_RECORD}


def _for_use(constants: Constants) -> PlayerModel:
    """Birth years come from a list that leans to players who later did well.

    So being listed is fitted as a term of its own, which no forecast may use.
    """
    return player_model({name: round(x, 4) for name, x in constants.items()} | {"age_offset": 0})
