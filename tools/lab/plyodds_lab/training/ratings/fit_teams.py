"""Fitting what team events add to the game model, and testing what else they might."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize

from plyodds_common.ratings.model import Floats, GameModel, RatingsModel, TeamModel
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.model.match_odds import Form, PlayedRound, expected_line_ups, played_rounds

_UNRATED_CANDIDATES = range(1200, 1801, 100)
_FORM = ("form_by_level", "form_sd", "form_sd_by_level", "match_sd")


def match_losses(
    model: RatingsModel, tournament: Tournament, boost: Floats | None = None
) -> Floats:
    """The log loss of each match's score, forecast from the rounds before it."""
    line_ups = expected_line_ups(model, tournament)
    form = Form.before_play(model.teams, line_ups)
    if boost is not None:
        form = replace(form, mean=form.mean + boost)
    return _losses(form, played_rounds(model, tournament, line_ups))


def without_line_ups(tournament: Tournament) -> Tournament:
    def bare(sheet: Any) -> Any:
        matches = tuple(match.model_copy(update={"boards": ()}) for match in sheet.matches)
        return sheet.model_copy(update={"matches": matches})

    return replace(tournament, rounds=tuple(map(bare, tournament.rounds)))


def fit_team_model(games: GameModel, events: Sequence[Tournament]) -> TeamModel:
    """By the likelihood of each round given those before it.

    The strongest four are assumed to play, since rotation scored no better.
    """
    teams = TeamModel(form_sd=0.2)
    if not events:
        return TeamModel()

    def loss_if_unrated(rating: int) -> float:
        model = RatingsModel(games=games, teams=teams.model_copy(update={"unrated": rating}))
        return sum(match_losses(model, event).sum() for event in events)

    teams = teams.model_copy(update={"unrated": min(_UNRATED_CANDIDATES, key=loss_if_unrated)})
    return refit_form(RatingsModel(games=games, teams=teams), events)


def refit_form(
    model: RatingsModel, events: Sequence[Tournament], free: Sequence[str] = _FORM
) -> TeamModel:
    """Fit the `free` constants of form, and set the others to zero."""
    line_ups = [expected_line_ups(model, event) for event in events]
    rounds = [played_rounds(model, e, each) for e, each in zip(events, line_ups, strict=True)]

    def candidate(x: Sequence[float]) -> TeamModel:
        return model.teams.model_copy(
            update=dict.fromkeys(_FORM, 0) | dict(zip(free, x, strict=True))
        )

    def loss(x: Sequence[float]) -> float:
        forms = (Form.before_play(candidate(x), each) for each in line_ups)
        return float(np.concatenate(list(map(_losses, forms, rounds))).mean())

    bounds = [(0.001, 1) if name.endswith("_sd") else (-2, 2) for name in free]
    best = minimize(loss, [0.1] * len(free), method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return candidate(np.round(best.x, 3).tolist())


def resting_shares(events: Sequence[Tournament]) -> tuple[float, ...]:
    """How often each of a five-player squad sat out, strongest first; the fifth if unknown."""
    rested = np.zeros(5)
    for event in events:
        squads = {
            team.name: [p.name for p in sorted(team.squad, key=lambda p: -(p.rating or 0))]
            for team in event.teams
        }
        for match in (match for sheet in event.rounds for match in sheet.matches):
            playing = {player.name for b in match.boards for player in (b.white, b.black)}
            for squad in (squads[match.white], squads[match.black]):
                out = [name not in playing for name in squad]
                if len(out) == 5 and sum(out) == 1:
                    rested += out
    return tuple((rested / rested.sum()).round(3).tolist()) if rested.any() else TeamModel().resting


def _losses(form: Form, rounds: Sequence[PlayedRound]) -> Floats:
    losses = []
    for played in rounds:
        odds = form.score_odds(played.pairs, played.odds)
        losses.append(-np.log(odds[np.arange(len(odds)), played.scores]))
        form = form.after(played.pairs, played.odds, played.scores)
    return np.concatenate(losses)
