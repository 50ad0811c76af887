"""The official standings, and the results behind them: each stage's crosstable or bracket."""

import math

from plyodds_common.messages import TeamOdds
from plyodds_common.tournament.model import Team
from plyodds_common.tournament.stages import StageKind
from plyodds_dashboard.views.bracket import BracketRound, bracket
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.labels import stage_name, stages_so_far
from plyodds_dashboard.views.meetings import Meeting, meetings
from plyodds_dashboard.views.race import is_decided, no_odds

_LEADERS = 32


class Entry(Part):
    """One row of the standings."""

    team: str
    rank: int | None
    """By the event's own tie-breaks, and shared by those whom they do not part."""
    federation: str | None
    title: str | None
    rating: int | None
    """A player's, as is the title."""
    points: float
    p_win: float
    meetings: list[Meeting]


class StageResults(Part):
    """A stage that has begun."""

    name: str
    kind: StageKind
    rounds: list[int]
    adds_up: bool
    """Whether it is for everybody, and its points count towards `Entry.points`."""
    bracket: list[BracketRound]
    """Of a knock-out."""


class Standings(Document):
    """Where everybody stands, and the results so far."""

    state: str
    finished: bool
    entries: list[Entry]
    """In the order of their ranks."""
    hidden: int
    """How many entries `all` would add."""
    stages: list[StageResults]


def standings(event_state: EventState, everything: bool = False) -> Standings:
    forecast = event_state.forecast
    if forecast is None:
        raise no_odds(event_state)
    ranked = sorted(forecast.teams, key=lambda odds: (odds.rank or math.inf, -odds.points))
    shown = ranked if everything else ranked[:_LEADERS]
    met = meetings(event_state, {odds.team for odds in shown})
    return Standings(
        **heading(event_state),
        state=forecast.state,
        finished=is_decided(event_state),
        entries=[_entry(event_state, odds, met[odds.team]) for odds in shown],
        hidden=len(ranked) - len(shown),
        stages=[
            StageResults(
                name=stage_name(stage),
                kind=stage.kind,
                rounds=[sheet.round for sheet in sheets],
                adds_up=stage.entrants == "all" and stage.kind != "knock-out",
                bracket=bracket(event_state, stage, sheets) if stage.kind == "knock-out" else [],
            )
            for stage, sheets in stages_so_far(event_state) or [(event_state.rules.plan[0], [])]
        ],
    )


def _entry(event_state: EventState, odds: TeamOdds, met: list[Meeting]) -> Entry:
    team = event_state.teams.get(odds.team) or Team(name=odds.team, number=0)
    player = team.squad[0] if team.squad and not event_state.rules.has_teams else None
    return Entry(
        team=team.name,
        rank=odds.rank,
        federation=team.federation,
        title=player.title if player else None,
        rating=player.rating_for(event_state.rules.speed) if player else None,
        points=odds.points,
        p_win=odds.p_win,
        meetings=met,
    )
