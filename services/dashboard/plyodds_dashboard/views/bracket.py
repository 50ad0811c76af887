"""A knock-out from its first round to its final, with the likeliest names in rounds to come."""

from collections.abc import Sequence

from plyodds_common.messages import Round
from plyodds_common.tournament.model import Match
from plyodds_common.tournament.stages import Stage
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.labels import bracket_size, knock_out_round

Lines = Sequence[str | None]  # a first round from top to bottom; None is a bye


class Slot(Part):
    """One side of a tie in a bracket."""

    team: str | None
    """Null for a bye, or if nobody is known."""
    score: float | None = None
    out: bool = False
    chance: float | None = None
    """In a round to come: that this player, the likeliest, gets there."""


class Tie(Part):
    """Two neighbours in a bracket."""

    slots: tuple[Slot, Slot]
    game: str | None = None
    """Its latest."""


class BracketRound(Part):
    """One column of a bracket."""

    name: str
    ties: list[Tie]
    """From top to bottom. The winners of each two meet next."""


def bracket(event_state: EventState, stage: Stage, sheets: Sequence[Round]) -> list[BracketRound]:
    projection = event_state.projection
    drawn = projection.bracket if projection else ()
    lines = _lines(sheets, drawn) if sheets else drawn
    # The chances of getting so far are those of the event's own knock-out, not of a play-off.
    teams = projection.teams if projection and stage.entrants != "level" else ()
    p_reach = {each.team: each.p_reach for each in teams}
    rounds = []
    for played in range(max(len(lines).bit_length() - 1, 0)):
        left, width = len(lines) >> played, 1 << played
        blocks = [lines[at : at + width] for at in range(0, len(lines), width)]
        ties = [
            _paired(stage, sheets[played], upper, lower)
            if played < len(sheets)
            else Tie(slots=(_likeliest(upper, p_reach, left), _likeliest(lower, p_reach, left)))
            for upper, lower in zip(blocks[::2], blocks[1::2], strict=True)
        ]
        rounds.append(BracketRound(name=knock_out_round(left), ties=ties))
    if stage.third_place and len(sheets) == len(rounds) and len(sheets[-1].matches) == 2:
        third = max(sheets[-1].matches, key=lambda match: match.table)
        rounds.append(BracketRound(name="Third place", ties=[_tie(stage, third, third.white)]))
    return rounds


def _lines(sheets: Sequence[Round], drawn: Lines) -> Lines:
    """Traced back from the latest pairings, so that it is right even where no draw is known."""
    size, place = bracket_size(sheets[0]), {name: line for line, name in enumerate(drawn)}
    left = size >> (len(sheets) - 1)
    last = sorted(sheets[-1].matches, key=lambda match: match.table)[: left // 2]
    pairs: list[tuple[str, str | None]] = [(match.white, match.black) for match in last]
    pairs += [(name, None) for name in sheets[-1].byes]
    pairs.sort(key=lambda pair: place.get(pair[0], size))
    lines = [name for pair in pairs for name in sorted(pair, key=lambda n: place.get(n, size))]
    for sheet in reversed(sheets[:-1]):
        met: dict[str | None, str] = {match.white: match.black for match in sheet.matches}
        met |= {match.black: match.white for match in sheet.matches}
        lines = [each for name in lines for each in (name, met.get(name))]
    return (lines + [None] * size)[:size]


def _paired(stage: Stage, sheet: Round, upper: Lines, lower: Lines) -> Tie:
    for match in sheet.matches:
        for first, second in ((match.white, match.black), (match.black, match.white)):
            if first in upper and second in lower:
                return _tie(stage, match, first)
    through = (next((name for name in half if name in sheet.byes), None) for half in (upper, lower))
    return Tie(slots=(Slot(team=next(through)), Slot(team=next(through))))


def _tie(stage: Stage, match: Match, first: str) -> Tie:
    white, black = match.tie_states(stage.tie)[-1].points
    if match.finished:
        white, black = match.white_gp or 0, match.black_gp or 0
    slots = (
        Slot(team=match.white, score=white, out=match.finished and white < black),
        Slot(team=match.black, score=black, out=match.finished and black < white),
    )
    return Tie(
        slots=slots if first == match.white else slots[::-1],
        game=match.boards[-1].game if match.boards else None,
    )


def _likeliest(block: Lines, p_reach: dict[str, dict[int, float]], left: int) -> Slot:
    if len(block) == 1:
        return Slot(team=block[0])
    chance, name = max((p_reach.get(name or "", {}).get(left, 0), name or "") for name in block)
    return Slot(team=name, chance=chance) if chance else Slot(team=None)
