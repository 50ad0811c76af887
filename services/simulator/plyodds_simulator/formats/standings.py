"""The official ranking."""

from dataclasses import dataclass

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.formats.fixed.crosstable import Crosstable
from plyodds_simulator.formats.fixed.schedule import whole_schedule
from plyodds_simulator.formats.olympiad.state import BYE_POINTS, swiss_after, team_index
from plyodds_simulator.formats.olympiad.tiebreaks import compute_tiebreaks


@dataclass(frozen=True)
class RankedTeam:
    """One row of the standings."""

    rank: int  # shared by teams that are level on every tie-break
    team: str
    mp: float
    sb: float
    gp: float
    opp_mp: float


def standings(tournament: Tournament) -> list[RankedTeam]:
    """After the finished rounds. For individuals, `mp` is their points, the same as `gp`."""
    teams = len(tournament.teams)
    if tournament.rules.has_teams:
        s = swiss_after(tournament, tournament.completed)[0]
        compute_tiebreaks(s)
        keys = s["rank_key"][:teams]
        columns = [s["points"], s["sonneborn"] / 2, s["game_halves"] / 2, s["opponents_points"]]
    else:
        table = Crosstable(tournament, runs=1)
        for matches in whole_schedule(tournament)[: tournament.last_finished]:
            table.add_finished(matches)
        keys, points = table.rank_keys(None)[0], table.points[0] / 2
        games = (table.against[0] + table.against[0].T) / 2
        columns = [points, table.sonneborn()[0] / 4, points, games @ points]
    rows = [
        RankedTeam(1 + int((keys > keys[i]).sum()), team.name, *(c[i].item() for c in columns))
        for i, team in enumerate(tournament.teams)
    ]
    return sorted(rows, key=lambda row: row.rank)


def points_step(tournament: Tournament) -> float:
    """What one unit of the simulator's points is worth: a match point, or half a game point."""
    return 1 if tournament.rules.has_teams else 0.5


def points_by_round(tournament: Tournament) -> Floats:
    """The points [round, team] after each round, counting the finished matches of the last."""
    index = team_index(tournament)
    gained = np.zeros((len(tournament.rounds), len(index)))
    if not tournament.rules.has_teams:
        for points, games in zip(gained, whole_schedule(tournament), strict=False):
            for game in games:
                points[index[game.white]] += game.white_gp or 0
                points[index[game.black]] += game.black_gp or 0
        return gained.cumsum(axis=0)
    for points, sheet in zip(gained, tournament.rounds, strict=True):
        for match in sheet.matches:
            white, black = match.white_gp or 0, match.black_gp or 0
            for team, own, other in ((match.white, white, black), (match.black, black, white)):
                points[index[team]] = (own > other) + (own >= other and own > 0)
        points[[index[team] for team in sheet.byes]] = BYE_POINTS
    return gained.cumsum(axis=0)
