"""What one game means for the title: what it has changed, and what each result would."""

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Leverage
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.movers import WORTH_TELLING, Change, MoverReader, changes
from plyodds_dashboard.views.race import p_wins


class Stake(Part):
    """One team's title odds, by the result of a game."""

    team: str
    p_win: float
    p_win_if: Wdl
    """If White wins, if it is drawn, and if Black wins."""


class TitleStake(Part):
    """A game's bearing on the title."""

    stakes: list[Stake]
    """Empty once it is over, or if no result would change much."""
    time: float | None
    """The event time at which `p_win_if` was worked out."""
    moved: list[Change]
    """What its moves have done so far."""
    by_ply: dict[int, list[Change]]


def title_stake(
    event_state: EventState, number: int, game: str, leverage: Leverage | None, time: float | None
) -> TitleStake | None:
    """None if the event has no title odds."""
    if event_state.forecast is None:
        return None
    now = p_wins(event_state.forecast)
    reader = MoverReader(event_state, number, game)
    rows = reader.rows
    by_ply = {
        cause.ply: _large(changes(row for row in rows if row.ply == ply))
        for ply in {row.ply for row in rows if abs(row.change) >= WORTH_TELLING}
        if (cause := reader.cause(game, ply))
    }
    stakes = [
        Stake(team=team, p_win=now.get(team, 0), p_win_if=Wdl(*given))
        for team, given in (leverage.p_win_if if leverage else {}).items()
        if max(given) - min(given) >= WORTH_TELLING
    ]
    return TitleStake(
        stakes=stakes, time=time if stakes else None, moved=_large(changes(rows)), by_ply=by_ply
    )


def _large(found: list[Change]) -> list[Change]:
    return [each for each in found if abs(each.change) >= WORTH_TELLING]
