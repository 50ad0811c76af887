"""Comparing our pairings and ranks with the published ones."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.pairing import pair_next_round
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.formats.swiss.table import pair_round


@dataclass(frozen=True)
class PairingCheck:
    """How many of one round's published pairings our rules give."""

    matches: int
    same_opponents: int
    same_colours: int
    same_bye: bool
    differing: tuple[str, ...]  # the published matches that we did not get


def pair_by_the_rules(tournament: Tournament, number: int, present: Collection[str]) -> RoundSheet:
    """A Swiss's round, from those before it: by the Olympiad's rules, or else the Dutch system."""
    if tournament.rules.has_teams:
        return pair_next_round(tournament, number - 1, present)
    return pair_round(tournament, number, present)


def check_pairings(tournament: Tournament, number: int) -> PairingCheck:
    """Pair a round from the rounds before it and the teams that were really there."""
    published = tournament.rounds[number - 1]
    ours = pair_by_the_rules(tournament, number, published.present)
    pairs = {(match.white, match.black) for match in ours.matches}
    differing = tuple(
        f"{m.white} - {m.black}"
        for m in published.matches
        if not {(m.white, m.black), (m.black, m.white)} & pairs
    )
    return PairingCheck(
        matches=len(published.matches),
        same_opponents=len(published.matches) - len(differing),
        same_colours=sum((match.white, match.black) in pairs for match in published.matches),
        same_bye=set(ours.byes) == set(published.byes),
        differing=differing,
    )


def same_ranks(tournament: Tournament, number: int, published: Mapping[str, int]) -> int:
    """How many teams we put in their published place after a round.

    Players whom no tie-break parts are published in some order, and any of those is right.
    """
    ours = standings(tournament.after_round(number))
    level = Counter[int]() if tournament.rules.has_teams else Counter(row.rank for row in ours)
    return sum(0 <= published.get(row.team, 0) - row.rank < max(level[row.rank], 1) for row in ours)
