"""One team's prospects."""

from plyodds_common.chess.names import suggestion
from plyodds_common.messages import TeamProjection
from plyodds_common.tournament.model import Player
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, MissingError
from plyodds_dashboard.views.race import Standing, no_odds, standing

_LEADERS = 12
_OPPONENTS = 10


class Prospect(Part):
    """A possible next opponent."""

    team: str
    chance: float
    """Of being paired with them."""
    p_win: float | None
    """Their P(win the event)."""


class Meeting(Part):
    """One round of a team's event: its opponent and the score."""

    round: int
    opponent: str | None
    """Null for a bye."""
    score: float | None
    """Game points; null until the match is over."""
    conceded: float | None


class Leader(Part):
    """A leading team and the distribution of its final points."""

    team: str
    p_win: float
    p_mp: tuple[float, ...]


class TeamReport(Document):
    """One team's squad, results and prospects."""

    state: str
    standing: Standing
    squad: tuple[Player, ...]
    meetings: list[Meeting]
    points_step: float
    """What one place in `p_mp` and `p_mp_at_least` is worth."""
    projection: TeamProjection | None
    """Null for a moment of which the journal has only the headline odds."""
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
    name = next(iter(odds), "") if name is None else name
    if name not in odds:
        raise MissingError(f"there is no team {name!r}{suggestion(name, odds)}")
    projected = {each.team: each for each in projection.teams} if projection else {}
    own = projected.get(name)
    leaders = list(odds)[:_LEADERS]
    leaders += [name] * (name not in leaders)
    return TeamReport(
        **heading(event_state),
        state=forecast.state,
        standing=standing(event_state, odds[name], own),
        squad=event_state.teams[name].squad if name in event_state.teams else (),
        meetings=_meetings(event_state, name),
        points_step=projection.points_step if projection else 1,
        projection=own,
        leaders=[
            Leader(team=team, p_win=odds[team].p_win, p_mp=projected[team].p_mp)
            for team in leaders
            if team in projected
        ],
        opponents_round=projection.opponents_round if projection else None,
        opponents=prospects(own, {team: each.p_win for team, each in odds.items()}) if own else [],
        teams=list(odds),
    )


def prospects(projected: TeamProjection, p_win: dict[str, float]) -> list[Prospect]:
    likely = sorted(projected.next_opponents.items(), key=lambda each: -each[1])[:_OPPONENTS]
    return [Prospect(team=team, chance=chance, p_win=p_win.get(team)) for team, chance in likely]


def _meetings(event_state: EventState, team: str) -> list[Meeting]:
    meetings = []
    for sheet in filter(None, map(event_state.sheet, range(1, event_state.round + 1))):
        if team in sheet.byes:
            meetings.append(Meeting(round=sheet.round, opponent=None, score=None, conceded=None))
        for match in sheet.matches:
            if team in (match.white, match.black):
                sides = [(match.white, match.white_gp), (match.black, match.black_gp)]
                (_, score), (other, conceded) = sides if team == match.white else sides[::-1]
                meetings.append(
                    Meeting(round=sheet.round, opponent=other, score=score, conceded=conceded)
                )
    return meetings
