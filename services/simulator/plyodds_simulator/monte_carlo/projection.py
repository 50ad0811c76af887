"""Reading a simulation: distributions, paths, what-ifs by match, and each board's leverage."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plyodds_common.messages import (
    Leverage,
    MatchProjection,
    PathPoint,
    Projection,
    Stamp,
    TeamOdds,
    TeamProjection,
)
from plyodds_common.messages.odds import ThreeWays
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.formats.individual.progress import progress_of
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.formats.standings import points_by_round, standings
from plyodds_simulator.model.match_odds import SCORES, Ints, add_boards
from plyodds_simulator.model.scenario import OpenGame, RoundOdds, Scenario
from plyodds_simulator.monte_carlo.runs import Estimate, Runs
from plyodds_simulator.monte_carlo.simulate import Simulation

_DIGITS = 6
_BAND = (0.1, 0.9)
_LIKELY_OPPONENT = 0.01
_CONTENDER = 0.001
_FEWEST_RUNS = 30  # to say anything about one outcome of a match
_MOST_MOVED = 4  # teams that are named with a game's leverage
_RESULTS = np.array([[1], [0], [-1]])


def projection_of(simulation: Simulation, stamp: Stamp) -> Projection:
    scenario, tournament = simulation.scenario, simulation.scenario.tournament
    form, now = format_of(tournament), tournament.completed + 1
    return Projection(
        **stamp,
        state=str(scenario.state),
        points_step=form.points_step,
        round=now if now <= form.last_round(tournament) else None,
        opponents_round=scenario.opponents_round,
        teams=team_projections(simulation),
        matches=match_projections(simulation),
        p_playoff=round(simulation.playoff, _DIGITS),
        bracket=() if tournament.rules.has_teams else tuple(progress_of(tournament).bracket),
    )


def team_odds(
    tournament: Tournament, estimate: Estimate, errors: Floats | None = None
) -> tuple[TeamOdds, ...]:
    """Favourites first. `errors` are those that come from the games' prices."""
    points = points_by_round(tournament)[-1:].sum(axis=0)
    ranks = {row.team: row.rank for row in standings(tournament)}
    order = np.lexsort((-points, -estimate.p_medal, -estimate.p_win))
    return tuple(
        TeamOdds(
            team=tournament.teams[team].name,
            p_win=estimate.p_win[team],
            p_win_se=estimate.p_win_se[team],
            p_top_shared=estimate.p_top_shared[team],
            p_medal=estimate.p_medal[team],
            points=points[team],
            p_win_error=0 if errors is None else round(errors[team], _DIGITS),
            rank=ranks[tournament.teams[team].name],
        )
        for team in order
    )


def team_projections(simulation: Simulation) -> tuple[TeamProjection, ...]:
    """In starting order."""
    tournament, names = simulation.scenario.tournament, simulation.scenario.names
    step, path = format_of(tournament).points_step, simulation.path.copy()
    done = min(tournament.completed, len(path))
    done -= bool(done and path[done - 1].any())  # games that are owed have been played out
    known = np.rint(points_by_round(tournament)[:done] / step).astype(int)
    np.put_along_axis(path[:done], known[..., None], 1, axis=2)
    mean = path @ np.arange(path.shape[2]) * step
    low, median, high = (_quantile(path, share) * step for share in (_BAND[0], 0.5, _BAND[1]))
    # The columns that can still hold anybody, by the N of "among the last N".
    rounds = [2**n for n in range(np.flatnonzero(simulation.reach.any(axis=0)).max(initial=-1) + 1)]
    reach = np.minimum(simulation.reach.cumsum(axis=1), 1)
    return tuple(
        TeamProjection(
            team=name,
            mean_mp=mean[-1, team],
            median_mp=median[-1, team],
            p_mp=_rounded(path[-1, team]),
            p_mp_at_least=_rounded(path[-1, team, ::-1].cumsum()[::-1]),
            p_rank=_rounded(np.trim_zeros(simulation.ranks[team], "b")),
            path=tuple(
                PathPoint(
                    round=r + 1, mean=round(mean[r, team], 3), low=low[r, team], high=high[r, team]
                )
                for r in range(len(path))
            ),
            next_opponents=_likely(names, simulation.opponents[team]),
            p_reach={last: round(reach[team, n], _DIGITS) for n, last in enumerate(rounds)},
        )
        for team, name in enumerate(names)
    )


def match_projections(simulation: Simulation) -> tuple[MatchProjection, ...]:
    scenario, odds, found = simulation.scenario, simulation.odds, []
    keys = {int(match): key for key, match in enumerate(simulation.runs.key_matches)}
    halves, leads = np.rint(2 * odds.points[..., 0]).astype(int), odds.leads
    for index, match in enumerate(scenario.current.matches):
        results = leads[index] == _RESULTS
        games = () if scenario.tournament.rules.has_teams else scenario.open_games(odds, index)
        found.append(
            MatchProjection(
                white=match.white,
                black=match.black,
                p_score=_rounded(np.bincount(halves[index], odds.scores[index], halves.max() + 1)),
                p_win_if=_title_odds_by_outcome(simulation, keys[index]) if index in keys else {},
                p_result=_three_ways(results @ odds.scores[index]),
                p_boards_alone=_from_boards_alone(scenario, odds, index),
                p_result_if={
                    game.game: (_three_ways(won), _three_ways(drawn), _three_ways(lost))
                    for game in games
                    for won, drawn, lost in [game.scores @ results.T]
                },
            )
        )
    return tuple(found)


def _from_boards_alone(scenario: Scenario, odds: RoundOdds, match: int) -> ThreeWays | None:
    boards = scenario.tournament.rules.boards
    if len(scenario.current.matches[match].boards) != boards:
        return None
    leads = np.sign(2 * np.arange(SCORES) - odds.halves[match, :boards].sum())
    return _three_ways((leads == _RESULTS) @ add_boards(odds.boards[match, :boards]))


def leverages(simulation: Simulation) -> list[Leverage]:
    """For each undecided board of the key matches, most first."""
    found, scenario = [], simulation.scenario
    parts = scenario, simulation.odds, simulation.runs, simulation.estimate
    for game, pair, given in _title_odds_by_result(*parts):
        change = given - game.odds @ given
        swings = game.odds @ np.abs(change)
        moved = swings.sum()
        if not scenario.tournament.rules.has_teams:
            # The others count as one, or their Monte Carlo noise would add up to leverage.
            moved = swings[pair].sum() + game.odds @ np.abs(change[:, pair].sum(axis=1))
        most = np.argsort(-swings, kind="stable")[:_MOST_MOVED]
        odds = {
            scenario.names[team]: _three_ways(given[:, team])
            for team in most
            if min(swings[team], moved) >= _CONTENDER
        }
        found.append(Leverage(game=game.game, leverage=round(moved / 2, _DIGITS), p_win_if=odds))
    return sorted(found, key=lambda board: -board.leverage)


def sensitivities(
    scenario: Scenario, round_odds: RoundOdds, runs: Runs, estimate: Estimate
) -> dict[str, Floats]:
    """By game: how far each team's P(win) moves as probability passes between draw and decision."""
    found = {}
    for game, _, given in _title_odds_by_result(scenario, round_odds, runs, estimate):
        decided, gains = game.odds[::2], given[::2] - given[1]
        found[game.game] = np.sqrt(decided @ gains**2 / decided.sum())
    return found


def _title_odds_by_result(
    scenario: Scenario, round_odds: RoundOdds, runs: Runs, estimate: Estimate
) -> Iterator[tuple[OpenGame, Ints, Floats]]:
    """Each undecided game of the key matches, its two sides, and P(win) [its result, team]."""
    for key, index in enumerate(runs.key_matches):
        wins = runs.wins_by_score(key, len(scenario.names), estimate.weights)
        title = _conditional(wins, estimate.p_win)
        for game in scenario.open_games(round_odds, index):
            yield game, scenario.pairs[index], game.scores @ title


def _title_odds_by_outcome(
    simulation: Simulation, key: int
) -> dict[str, tuple[float | None, float | None, float | None]]:
    runs, estimate, names = simulation.runs, simulation.estimate, simulation.scenario.names
    outcomes = simulation.odds.leads[runs.key_matches[key]] == _RESULTS
    wins = outcomes @ runs.wins_by_score(key, len(names), estimate.weights)
    seen = outcomes @ np.bincount(runs.scores[:, key], minlength=outcomes.shape[1]) >= _FEWEST_RUNS
    given = _conditional(wins, estimate.p_win)

    def odds(outcome: int, team: int) -> float | None:
        return round(given[outcome, team], _DIGITS) if seen[outcome] else None

    contends = given[seen].max(axis=0, initial=0) >= _CONTENDER
    return {
        names[team]: (odds(0, team), odds(1, team), odds(2, team))
        for team in np.argsort(-estimate.p_win, kind="stable")
        if contends[team]
    }


def _three_ways(odds: Floats) -> ThreeWays:
    win, draw, loss = _rounded(odds)
    return win, draw, loss


def _conditional(weights: Floats, otherwise: Floats) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    return np.where(totals > 0, weights / np.maximum(totals, 1e-300), otherwise)


def _quantile(odds: Floats, share: float) -> Floats:
    below: Floats = (odds.cumsum(axis=-1) < share - 1e-9).sum(axis=-1).astype(float)
    return below


def _likely(names: list[str], odds: Floats) -> dict[str, float]:
    likely = np.argsort(-odds, kind="stable")[: (odds >= _LIKELY_OPPONENT).sum()]
    return {names[team]: round(odds[team], _DIGITS) for team in likely}


def _rounded(odds: NDArray[Any]) -> tuple[float, ...]:
    return tuple(odds.round(_DIGITS).tolist())
