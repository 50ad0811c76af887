"""The table of all teams: their odds, beside the market's."""

from plyodds_common.messages import TeamOdds, TeamProjection
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, MissingError
from plyodds_dashboard.views.quotes import Quote, WinnerMarket, quote


class FinalPoints(Part):
    """A summary of the distribution of a team's final points."""

    mean: float
    median: float
    low: float
    """The 10th percentile."""
    high: float
    """The 90th percentile."""


class Standing(Part):
    """One team's row in the title race."""

    team: str
    federation: str | None
    number: int
    """The starting number."""
    p_win: float
    p_win_se: float
    p_top_shared: float
    p_medal: float
    points: float
    final: FinalPoints | None
    quote: Quote | None


class Race(Document):
    """Every team's title odds, beside the market's."""

    state: str
    time: float
    runs: int
    effective_runs: float
    teams: list[Standing]
    """Favourites first."""
    overround: float | None
    """The winner market's asks, summed, less 1."""
    other_quotes: list[Quote]
    """Contracts that pay on no one team, such as "another country"."""
    unmatched: tuple[str, ...]


def race(event_state: EventState) -> Race:
    forecast = event_state.forecast
    if forecast is None:
        raise no_odds(event_state)
    market = WinnerMarket(event_state)
    quotes = [(market.team_of(signal.outcome), quote(signal)) for signal in market.signals]
    by_team = dict(quotes)
    projected = (
        {each.team: each for each in event_state.projection.teams} if event_state.projection else {}
    )
    return Race(
        **heading(event_state),
        state=forecast.state,
        time=forecast.event_time.timestamp(),
        runs=forecast.runs,
        effective_runs=forecast.effective_runs,
        teams=[
            standing(event_state, odds, projected.get(odds.team), by_team.get(odds.team))
            for odds in forecast.teams
        ],
        overround=market.state.overround if market.state else None,
        other_quotes=[each for team, each in quotes if team is None],
        unmatched=market.state.unmatched if market.state else (),
    )


def standing(
    event_state: EventState,
    odds: TeamOdds,
    projected: TeamProjection | None = None,
    quoted: Quote | None = None,
) -> Standing:
    team, final = event_state.teams.get(odds.team), None
    if projected and projected.path:
        end = projected.path[-1]
        final = FinalPoints(
            mean=projected.mean_mp, median=projected.median_mp, low=end.low, high=end.high
        )
    return Standing(
        **odds.__dict__,
        federation=team.federation if team else None,
        number=team.number if team else 0,
        final=final,
        quote=quoted,
    )


def no_odds(event_state: EventState) -> MissingError:
    if event_state.status and event_state.status.no_title_odds:
        return MissingError(f"this event has no title odds: {event_state.status.no_title_odds}")
    return MissingError("the title odds are not worked out yet")


def race_rows(table: Race) -> tuple[list[str], list[list[object]]]:
    """The table as flat columns and rows."""
    own = ["team", "p_win", "p_win_se", "p_top_shared", "p_medal", "points"]
    final, market = ["mean", "median"], ["bid", "ask", "mid", "gap", "buy_edge", "sell_edge"]
    columns = [*own, *(f"{name}_mp" for name in final), *market, "market_origin", "state", "origin"]
    return columns, [
        [
            *(getattr(row, name) for name in own),
            *(getattr(row.final, name, None) for name in final),
            *(getattr(row.quote, name, None) for name in (*market, "origin")),
            table.state,
            table.origin,
        ]
        for row in table.teams
    ]
