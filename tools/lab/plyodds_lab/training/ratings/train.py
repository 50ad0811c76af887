"""`plyodds train-ratings`: the ratings model, its held-out twins, and what each part is worth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar

from plyodds_common.chess.names import fold
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.ratings.model import FittedRatings, Floats, RatingsModel, TeamModel, fingerprint
from plyodds_common.tournament.checks import why_unrated
from plyodds_common.tournament.model import Result, Tournament
from plyodds_ingest.event.loader import Event
from plyodds_ingest.tables.squads import PlayerList
from plyodds_lab.data.games import classical_games, heading
from plyodds_lab.training.ratings.fit_fast import (
    FAST_KINDS,
    fast_games,
    fast_losses,
    with_fast_odds,
)
from plyodds_lab.training.ratings.fit_games import Results, fit_game_model, game_losses
from plyodds_lab.training.ratings.fit_teams import (
    fit_team_model,
    match_losses,
    refit_form,
    resting_shares,
    without_line_ups,
)

_FEWEST_GAMES = 200
_POINTS_PER_EDGE = 235  # rating points, at 2400


@dataclass(frozen=True)
class EffectEstimate:
    """One measured effect in the ratings model, with its standard error."""

    question: str
    event: str
    value: float
    se: float
    unit: str


def gather_results(files: Sequence[Path], events: Sequence[Event], ages: PlayerList) -> Results:
    def games() -> Iterator[tuple[str, Play, Result]]:
        for path in files:
            yield from ((path.name, heading(g, ages), g.result) for g in classical_games(path))
        for event in events:
            source = fingerprint(event.required_tournament())
            yield from ((source, heading(g, ages), g.result) for g in event.games if not g.unplayed)

    results = Results.of(games())
    if len(results.outcomes) < _FEWEST_GAMES:
        raise InputError(
            f"{len(results.outcomes)} rated games are too few; {_FEWEST_GAMES} will do"
        )
    return results


def fit_ratings(
    results: Results, events: Sequence[Event], progress: Callable[[int], None] = lambda _: None
) -> FittedRatings:
    """`progress` is told of each of the `len(events) + 1` fits."""
    tournaments = {fingerprint(t): t for t in (event.required_tournament() for event in events)}

    def fit(without: str | None) -> RatingsModel:
        games = fit_game_model(results.where(results.sources != without))
        rated = [t for key, t in tournaments.items() if key != without and not why_unrated(t)]
        model = RatingsModel(games=games, teams=fit_team_model(games, rated))
        progress(1)
        return model

    names = ", ".join(event.name for event in events) or "no team event"
    return FittedRatings(
        model=fit(None),
        held_out={key: fit(key) for key in tournaments},
        fitted_on=f"{len(results.outcomes):,} games, and {names}",
    )


def with_fast_games(
    fitted: FittedRatings, files: Sequence[Path], ages: PlayerList
) -> FittedRatings:
    games = list(fast_games(files, ages))
    return FittedRatings(
        model=with_fast_odds(fitted.model, games),
        held_out=fitted.held_out,
        fitted_on=f"{fitted.fitted_on}; {len(games):,} fast games",
    )


def fast_findings(
    model: RatingsModel, files: Sequence[Path], ages: PlayerList
) -> Iterator[EffectEstimate]:
    """The log loss on fast games with classical odds, and with their own."""
    games = list(fast_games(files, ages))
    classical = RatingsModel(games=model.games, teams=model.teams)
    for kind in ("fast", *FAST_KINDS):
        own = [game for game in games if kind in ("fast", game.kind)]
        for odds, used in (("classical odds", classical), ("own odds", model)) if own else ():
            losses, name = fast_losses(used, own), f"{len(own)} {kind} games"
            se = float(losses.std() / len(own) ** 0.5)
            yield EffectEstimate(odds, name, float(losses.mean()), se, "log loss per game")


def findings(
    fitted: FittedRatings, results: Results, events: Sequence[Event], hosts: Sequence[str]
) -> Iterator[EffectEstimate]:
    """What each part is worth on an event that it was not fitted on."""
    rated = [event for event in events if not why_unrated(event.required_tournament())]
    resting = resting_shares([event.required_tournament() for event in rated])
    for event, host in zip(events, [*hosts, *[""] * len(events)], strict=False):
        tournament = event.required_tournament()
        model = fitted.held_out[fingerprint(tournament)]
        own = results.where(results.sources == fingerprint(tournament))
        if len(own.outcomes):
            saved = game_losses(model.games, own, use_ages=False) - game_losses(model.games, own)
            yield _saving("age", event, saved, "game")
        others = [other.required_tournament() for other in rated if other is not event]
        if event in rated and others:
            yield from _team_findings(model, event, others, resting)
        if event in rated and host:
            yield _home_advantage(model, event, host)


def _team_findings(
    model: RatingsModel, event: Event, others: Sequence[Tournament], resting: tuple[float, ...]
) -> Iterator[EffectEstimate]:
    tournament = event.required_tournament()

    def losses(teams: TeamModel, of: Tournament = tournament) -> Floats:
        return match_losses(model.model_copy(update={"teams": teams}), of)

    full = losses(model.teams)
    certain = refit_form(model, others, ["form_by_level", "match_sd"])
    yield _saving("uncertain form", event, losses(certain) - full, "match")
    independent = refit_form(model, others, ["form_by_level", "form_sd", "form_sd_by_level"])
    yield _saving("boards moving together", event, losses(independent) - full, "match")
    unknown = without_line_ups(tournament)
    strongest, rotated = (
        losses(model.teams.model_copy(update={"resting": shares}), unknown)
        for shares in (TeamModel().resting, resting)
    )
    yield _saving("rotation", event, strongest - rotated, "match")


def _home_advantage(model: RatingsModel, event: Event, host: str) -> EffectEstimate:
    tournament = event.required_tournament()
    at_home = np.array([fold(team.name).startswith(fold(host)) for team in tournament.teams])
    if not at_home.any():
        raise InputError(f"{event.name} has no team named {host}")

    def loss(boost: float) -> float:
        return float(match_losses(model, tournament, boost * at_home).sum())

    best, step = minimize_scalar(loss, bounds=(-1, 1), options={"xatol": 0.005}).x, 0.05
    curvature = (loss(best - step) - 2 * loss(best) + loss(best + step)) / step**2
    value, se = best * _POINTS_PER_EDGE, _POINTS_PER_EDGE / curvature**0.5
    return EffectEstimate("home advantage", event.name, value, se, "rating points")


def _saving(question: str, event: Event, saved: Floats, each: str) -> EffectEstimate:
    se = float(saved.std() / len(saved) ** 0.5)
    return EffectEstimate(
        question, event.name, float(saved.mean()), se, f"log loss saved per {each}"
    )
