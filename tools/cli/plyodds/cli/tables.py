"""A simulation as flat tables."""

from collections.abc import Callable, Sequence
from typing import Any

from plyodds_common.errors import InputError
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.monte_carlo.projection import (
    leverages,
    match_projections,
    team_odds,
    team_projections,
)
from plyodds_simulator.monte_carlo.simulate import Simulation

Table = tuple[list[str], list[Sequence[Any]]]


def _teams(simulation: Simulation) -> Table:
    projections = {team.team: team for team in team_projections(simulation)}
    rows: list[Sequence[Any]] = [
        (o.team, o.p_win, o.p_win_se, o.p_top_shared, o.p_medal, p.mean_mp, p.median_mp)
        for o in team_odds(simulation.scenario.tournament, simulation.estimate)
        for p in [projections[o.team]]
    ]
    rows.sort(key=lambda row: (-row[1], -row[4], -row[5]))
    return ["team", "p_win", "p_win_se", "p_top_shared", "p_medal", "mean_mp", "median_mp"], rows


def _points(simulation: Simulation) -> Table:
    step = format_of(simulation.scenario.tournament).points_step
    return ["team", "points", "p", "p_at_least"], [
        (team.team, index * step, p, team.p_mp_at_least[index])
        for team in team_projections(simulation)
        for index, p in enumerate(team.p_mp)
        if p
    ]


def _ranks(simulation: Simulation) -> Table:
    return ["team", "rank", "p"], [
        (team.team, rank, p)
        for team in team_projections(simulation)
        for rank, p in enumerate(team.p_rank, start=1)
        if p
    ]


def _paths(simulation: Simulation) -> Table:
    return ["team", "round", "mean_mp", "low", "high"], [
        (team.team, point.round, point.mean, point.low, point.high)
        for team in team_projections(simulation)
        for point in team.path
    ]


def _opponents(simulation: Simulation) -> Table:
    number = simulation.scenario.opponents_round
    return ["team", "round", "opponent", "p"], [
        (team.team, number, opponent, p)
        for team in team_projections(simulation)
        for opponent, p in team.next_opponents.items()
    ]


def _matches(simulation: Simulation) -> Table:
    matches, boards = match_projections(simulation), simulation.scenario.tournament.rules.boards
    scores = range(len(matches[0].p_score) if matches else 2 * boards + 1)
    return ["white", "black", *(f"p_{halves / 2:g}" for halves in scores)], [
        (match.white, match.black, *match.p_score) for match in matches
    ]


def _reach(simulation: Simulation) -> Table:
    teams = sorted(team_projections(simulation), key=lambda t: [*t.p_reach.values()], reverse=True)
    if not (sizes := sorted(teams[0].p_reach, reverse=True)):
        raise InputError("--show reach: this event has no knock-out")
    return ["team", *(f"p_last_{size}" for size in sizes)], [
        (team.team, *(team.p_reach[size] for size in sizes)) for team in teams
    ]


def _what_if(simulation: Simulation) -> Table:
    return ["white", "black", "team", "p_if_white_wins", "p_if_drawn", "p_if_black_wins"], [
        (match.white, match.black, team, *odds)
        for match in match_projections(simulation)
        for team, odds in match.p_win_if.items()
    ]


def _leverage(simulation: Simulation) -> Table:
    boards = {b.game: b for match in simulation.scenario.current.matches for b in match.boards}
    return ["game", "white", "black", "leverage"], [
        (each.game, boards[each.game].white.name, boards[each.game].black.name, each.leverage)
        for each in leverages(simulation)
    ]


VIEWS: dict[str, Callable[[Simulation], Table]] = {
    "teams": _teams,
    "points": _points,
    "ranks": _ranks,
    "paths": _paths,
    "opponents": _opponents,
    "matches": _matches,
    "reach": _reach,
    "what-if": _what_if,
    "leverage": _leverage,
}
