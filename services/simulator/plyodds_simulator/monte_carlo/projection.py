"""Reading a simulation: distributions, paths, what-ifs by match, and each board's leverage."""

from collections.abc import Iterator

import numpy as np

from plyodds_common.messages import Leverage, MatchProjection, PathPoint, TeamOdds, TeamProjection
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.formats.standings import points_by_round
from plyodds_simulator.model.match_odds import SCORES, add_boards
from plyodds_simulator.model.scenario import RoundOdds, Scenario
from plyodds_simulator.monte_carlo.runs import Estimate, Runs
from plyodds_simulator.monte_carlo.simulate import Simulation

_DIGITS = 6
_BAND = (0.1, 0.9)
_LIKELY_OPPONENT = 0.01
_CONTENDER = 0.001
_FEWEST_RUNS = 30  # to say anything about one outcome of a match


def team_odds(
    tournament: Tournament, estimate: Estimate, errors: Floats | None = None
) -> tuple[TeamOdds, ...]:
    """Favourites first. `errors` are those that come from the games' prices."""
    points = points_by_round(tournament)[-1:].sum(axis=0)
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
        )
        for team in order
    )


def team_projections(simulation: Simulation) -> tuple[TeamProjection, ...]:
    """In starting order."""
    tournament, names = simulation.scenario.tournament, simulation.scenario.names
    step, done = format_of(tournament).points_step, tournament.completed
    path = simulation.path.copy()
    done -= bool(done and path[done - 1].any())  # games that are owed have been played out
    known = (points_by_round(tournament)[:done] / step).astype(int)
    np.put_along_axis(path[:done], known[..., None], 1, axis=2)
    mean = path @ np.arange(path.shape[2]) * step
    low, median, high = (_quantile(path, share) * step for share in (_BAND[0], 0.5, _BAND[1]))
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
        )
        for team, name in enumerate(names)
    )


def match_projections(simulation: Simulation) -> tuple[MatchProjection, ...]:
    scenario = simulation.scenario
    keys = {int(match): key for key, match in enumerate(simulation.runs.key_matches)}
    return tuple(
        MatchProjection(
            white=match.white,
            black=match.black,
            p_score=_rounded(odds[: 2 * scenario.tournament.rules.boards + 1]),
            p_win_if=_title_odds_by_outcome(simulation, keys[index]) if index in keys else {},
        )
        for index, (match, odds) in enumerate(
            zip(scenario.current.matches, simulation.odds.scores, strict=True)
        )
    )


def leverages(simulation: Simulation) -> list[Leverage]:
    """For each undecided board of the key matches, most first."""
    found = []
    parts = simulation.scenario, simulation.odds, simulation.runs, simulation.estimate
    for game, odds, given in _title_odds_by_result(*parts):
        swing = odds @ np.abs(given - odds @ given).sum(axis=1) / 2
        found.append(Leverage(game=game, leverage=round(swing, _DIGITS)))
    return sorted(found, key=lambda board: -board.leverage)


def sensitivities(
    scenario: Scenario, round_odds: RoundOdds, runs: Runs, estimate: Estimate
) -> dict[str, Floats]:
    """By game: how far each team's P(win) moves as probability passes between draw and decision."""
    found = {}
    for game, odds, given in _title_odds_by_result(scenario, round_odds, runs, estimate):
        decided, gains = odds[::2], given[::2] - given[1]
        found[game] = np.sqrt(decided @ gains**2 / decided.sum())
    return found


def _title_odds_by_result(
    scenario: Scenario, round_odds: RoundOdds, runs: Runs, estimate: Estimate
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each undecided game of the key matches, its odds, and P(win) [its result, team]."""
    for key, index in enumerate(runs.key_matches):
        wins = runs.wins_by_score(key, len(scenario.names), estimate.weights)
        title = _conditional(wins, estimate.p_win)
        match = scenario.current.matches[index]
        for board in () if match.finished else match.boards:
            odds = round_odds.boards[index, board.board - 1]
            if odds.max() < 1:
                decided = np.repeat(round_odds.boards[None, index], 3, axis=0)
                decided[:, board.board - 1] = np.eye(3)
                yield board.game, odds, add_boards(decided) @ title


def _title_odds_by_outcome(
    simulation: Simulation, key: int
) -> dict[str, tuple[float | None, float | None, float | None]]:
    runs, estimate, names = simulation.runs, simulation.estimate, simulation.scenario.names
    lead = 2 * np.arange(SCORES) - simulation.odds.totals[runs.key_matches[key]]
    outcomes = np.array([lead > 0, lead == 0, lead < 0])
    wins = outcomes @ runs.wins_by_score(key, len(names), estimate.weights)
    seen = outcomes @ np.bincount(runs.scores[:, key], minlength=SCORES) >= _FEWEST_RUNS
    given = _conditional(wins, estimate.p_win)

    def odds(outcome: int, team: int) -> float | None:
        return round(given[outcome, team], _DIGITS) if seen[outcome] else None

    return {
        names[team]: (odds(0, team), odds(1, team), odds(2, team))
        for team in np.argsort(-estimate.p_win, kind="stable")
        if given[seen, team].max(initial=0) >= _CONTENDER
    }


def _conditional(weights: Floats, otherwise: Floats) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    return np.where(totals > 0, weights / np.maximum(totals, 1e-300), otherwise)


def _quantile(odds: Floats, share: float) -> Floats:
    below: Floats = (odds.cumsum(axis=-1) < share - 1e-9).sum(axis=-1).astype(float)
    return below


def _likely(names: list[str], odds: Floats) -> dict[str, float]:
    likely = np.argsort(-odds, kind="stable")[: (odds >= _LIKELY_OPPONENT).sum()]
    return {names[team]: round(odds[team], _DIGITS) for team in likely}


def _rounded(odds: Floats) -> tuple[float, ...]:
    return tuple(odds.round(_DIGITS).tolist())
