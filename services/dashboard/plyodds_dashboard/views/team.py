"""One team's prospects."""

from plyodds_common.messages import TeamProjection
from plyodds_common.tournament.model import Player
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.meetings import Meeting, meetings
from plyodds_dashboard.views.names import entrant_named
from plyodds_dashboard.views.race import (
    Standing,
    current_projections,
    is_decided,
    no_odds,
    p_wins,
    standing,
)

_FEWEST_LEADERS, _LEADERS = 4, 12
_OPPONENTS = 10


class Prospect(Part):
    """A possible next opponent."""

    team: str
    chance: float
    """Of being paired with them."""
    p_win: float | None
    """Their P(win the event)."""


class Leader(Part):
    """A leading team and the distribution of its final points."""

    team: str
    p_win: float
    p_mp: tuple[float, ...]


class TeamReport(Document):
    """One team's squad, results and prospects."""

    state: str
    finished: bool
    time: float
    projected_at: float | None
    """The event time of `projection` and `leaders`, which only fresh runs change."""
    standing: Standing
    squad: tuple[Player, ...]
    meetings: list[Meeting]
    points_step: float
    """What one place in `p_mp` and `p_mp_at_least` is worth."""
    projection: TeamProjection | None
    """Null for a moment of which the journal has only the headline odds, and between the end
    of the team's match and the next fresh runs."""
    leaders: list[Leader]
    opponents_round: int | None
    opponents: list[Prospect]
    teams: list[str]
    """Every team, favourites first."""


def team_report(event_state: EventState, name: str | None) -> TeamReport:
    """Of the favourite, unless another is named."""
    forecast, projection = event_state.forecast, event_state.projection
    if forecast is None:
        raise no_odds(event_state)
    odds = {each.team: each for each in forecast.teams}
    name = next(iter(odds)) if name is None else entrant_named(event_state, name)
    projected = current_projections(event_state)
    own = projected.get(name)
    alive = sum(each.p_win > 0 for each in forecast.teams)
    leaders = list(odds)[: min(max(alive, _FEWEST_LEADERS), _LEADERS)]
    leaders += [name] * (name not in leaders)
    return TeamReport(
        **heading(event_state),
        state=forecast.state,
        finished=is_decided(event_state),
        time=forecast.event_time.timestamp(),
        projected_at=projection.event_time.timestamp() if projection else None,
        standing=standing(event_state, odds[name], own),
        squad=event_state.teams[name].squad if name in event_state.teams else (),
        meetings=meetings(event_state, {name})[name],
        points_step=projection.points_step if projection else 1,
        projection=own,
        leaders=[
            Leader(team=team, p_win=odds[team].p_win, p_mp=projected[team].p_mp)
            for team in leaders
            if team in projected
        ],
        opponents_round=projection.opponents_round if projection else None,
        opponents=prospects(own, p_wins(forecast)) if own else [],
        teams=list(odds),
    )


def prospects(projected: TeamProjection, p_win: dict[str, float]) -> list[Prospect]:
    likely = sorted(projected.next_opponents.items(), key=lambda each: -each[1])[:_OPPONENTS]
    return [Prospect(team=team, chance=chance, p_win=p_win.get(team)) for team, chance in likely]
