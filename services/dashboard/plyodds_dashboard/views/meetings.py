"""Whom each team or player has met, and how it went."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Literal

from plyodds_common.messages import Round
from plyodds_common.tournament.model import POINTS, Match
from plyodds_common.tournament.stages import Stage
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.labels import game_label, stages_so_far

Unplayed = Literal["bye", "half-point bye", "full-point bye", "absent", "forfeit"]


class OwnGame(Part):
    """One game of a tie, from one player's side."""

    game: str
    label: str
    white: bool
    score: float | None
    """1, ½ or 0; null until it is over."""


class Meeting(Part):
    """One round of a team's event: its opponent and the score."""

    round: int
    opponent: str | None
    """Null for a bye."""
    score: float | None
    """Game points, or a tie's points in the event's own scoring; null until it is over."""
    conceded: float | None
    unplayed: Unplayed | None = None
    games: tuple[OwnGame, ...] = ()
    """Only where individuals play."""


def meetings(event_state: EventState, names: Collection[str]) -> dict[str, list[Meeting]]:
    """For each of those names, in the order of the rounds."""
    found: dict[str, list[Meeting]] = defaultdict(list)
    for stage, sheets in stages_so_far(event_state):
        for sheet in sheets:
            for name, why in _without_opponent(sheet):
                if name in names:
                    found[name].append(
                        Meeting(
                            round=sheet.round,
                            opponent=None,
                            score=None,
                            conceded=None,
                            unplayed=why,
                        )
                    )
            for match in sheet.matches:
                for name in (match.white, match.black):
                    if name in names:
                        found[name].append(_meeting(event_state, stage, sheet.round, match, name))
    return found


def _without_opponent(sheet: Round) -> Iterator[tuple[str, Unplayed]]:
    lists: dict[Unplayed, tuple[str, ...]] = {
        "bye": sheet.byes,
        "half-point bye": sheet.half_point_byes,
        "full-point bye": sheet.full_point_byes,
        "absent": sheet.unpaired,
    }
    return ((name, why) for why, names in lists.items() for name in names)


def _meeting(
    event_state: EventState, stage: Stage, number: int, match: Match, name: str
) -> Meeting:
    rules, sides = event_state.rules, [(match.white, match.white_gp), (match.black, match.black_gp)]
    (_, score), (other, conceded) = sides if name == match.white else sides[::-1]
    games = [
        OwnGame(
            game=board.game,
            label=game_label(rules, stage, match, board),
            white=board.white.team == name,
            score=None if board.result == "*" else POINTS[board.result][board.white.team != name],
        )
        for board in (() if rules.has_teams else match.boards)
    ]
    return Meeting(
        round=number,
        opponent=other,
        score=score,
        conceded=conceded,
        unplayed="forfeit" if match.forfeit else None,
        games=tuple(games),
    )
