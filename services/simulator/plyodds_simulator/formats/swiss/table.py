"""A Swiss as it stands: its points, its ranking and its next round."""

from collections.abc import Collection

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Match, RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.swiss.exact import NoLegalPairing, pair_exactly
from plyodds_simulator.formats.swiss.fast import pair_quickly
from plyodds_simulator.formats.swiss.history import (
    excused,
    finished_rounds,
    results_of,
    swiss_length,
    top_seed_has_white,
)
from plyodds_simulator.formats.tiebreaks.ordering import Ranked
from plyodds_simulator.formats.tiebreaks.ranker import Ranker
from plyodds_simulator.formats.tiebreaks.results import NO_OPPONENT

_GONE_AFTER = 2  # rounds missed in a row


def ranker_of(tournament: Tournament) -> Ranker:
    rules, stage = tournament.rules, tournament.rules.plan[0]
    kind = stage.tie[0].kind(rules.speed)
    ratings = [team.squad[0].rating_for(kind) if team.squad else None for team in tournament.teams]
    return Ranker(stage.tiebreaks, ratings, swiss=True, year=stage.tiebreak_edition or rules.year)


def score(tournament: Tournament, points: Floats) -> None:
    """Fill in the points [round, player] of the Swiss's byes and finished games."""
    sheets = tournament.rounds[: swiss_length(tournament)]
    points[: len(sheets)] = results_of(tournament, sheets).halves[0] / 2


def rank(tournament: Tournament) -> tuple[Ranked, Floats, dict[str, Floats]]:
    """After its finished rounds: the ranking as one run, the points, and the tie-breaks' values."""
    results, ranker = results_of(tournament, finished_rounds(tournament)), ranker_of(tournament)
    halves = results.halves.sum(axis=1)
    return ranker.rank(results, halves), halves[0] / 2, ranker.values(results)


def expected_players(tournament: Tournament) -> set[str]:
    """Those who will be paired from now on: all but the ones who seem to have left."""
    recent = [s for s in tournament.rounds[: swiss_length(tournament)] if s.matches][-_GONE_AFTER:]
    staying = {team.name for team in tournament.teams} - tournament.withdrawn
    if len(recent) < _GONE_AFTER:
        return staying
    return staying & set().union(*map(_took_part, recent))


def _took_part(sheet: RoundSheet) -> set[str]:
    """One who lost by forfeit did not, and one who asked for a bye with points did."""
    points = sheet.points()
    forfeits = {name for m in sheet.matches if m.forfeit for name in (m.white, m.black)}
    return {name for name in points if points[name] or name not in forfeits}


def pair(tournament: Tournament) -> RoundSheet:
    """The first unfinished round. Where the rules give no pairing, it is the runs' own."""
    done = tournament.completed
    announced = next(iter(tournament.rounds[done:]), RoundSheet())
    present = expected_players(tournament) - excused(announced)
    try:
        sheet = pair_round(tournament, done + 1, present)
    except NoLegalPairing:
        sheet = pair_round(tournament, done + 1, present, exact=False)
    return announced.model_copy(update={"matches": sheet.matches, "byes": sheet.byes})


def pair_round(
    tournament: Tournament, number: int, present: Collection[str], exact: bool = True
) -> RoundSheet:
    """Pair a round from those before it, by the rules or else as runs do."""
    if len(present) < 2:
        raise InputError(f"round {number} cannot be paired: fewer than two players are left")
    index, rounds = team_index(tournament), swiss_length(tournament)
    past = results_of(tournament, tournament.rounds[: number - 1])
    there = {index[name] for name in present}
    if exact:
        pairs = pair_exactly(past, there, rounds, top_seed_has_white(tournament))
    else:
        pairs = pair_quickly(past, there, rounds)
    names = list(index)
    games = [(names[white], names[black]) for white, black in pairs if black != NO_OPPONENT]
    return RoundSheet(
        matches=tuple(Match(table=at, white=w, black=b) for at, (w, b) in enumerate(games, 1)),
        byes=tuple(names[white] for white, black in pairs if black == NO_OPPONENT),
    )
