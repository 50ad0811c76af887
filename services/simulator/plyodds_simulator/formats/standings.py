"""The official ranking."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.formats.individual.progress import progress_of
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.formats.remembered import remembered


@dataclass(frozen=True)
class RankedTeam:
    """One row of the standings."""

    rank: int  # shared by teams that are level on every tie-break
    team: str
    mp: float
    sb: float
    gp: float
    opp_mp: float
    tiebreaks: Mapping[str, float]  # those that a Swiss of individuals lists, by name


@remembered
def standings(tournament: Tournament) -> list[RankedTeam]:
    """After the finished rounds. For individuals, `mp` is their points, the same as `gp`."""
    keys, columns = format_of(tournament).rank(tournament)
    listed = {} if tournament.rules.has_teams else progress_of(tournament).tiebreaks
    rows = []
    for at, team in enumerate(tournament.teams):
        rank = 1 + int((keys > keys[at]).sum())
        mp, sb, gp, opp_mp = (column[at].item() for column in columns)
        own = {name: values[at].item() for name, values in listed.items()}
        rows.append(RankedTeam(rank, team.name, mp, sb, gp, opp_mp, own))
    return sorted(rows, key=lambda row: row.rank)


@remembered
def points_by_round(tournament: Tournament) -> Floats:
    """The points [round, team] after each round, counting the finished matches of the last."""
    gained = np.zeros((len(tournament.rounds), len(tournament.teams)))
    format_of(tournament).score(tournament, gained)
    return gained.cumsum(axis=0)
