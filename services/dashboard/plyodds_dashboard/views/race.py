"""The table of all teams: their odds, beside the market's."""

import math

from plyodds_common.messages import Forecast, State, TeamOdds, TeamProjection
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
    rank: int | None
    """In the official standings so far."""
    p_win: float
    p_before: float | None
    """P(win) before the latest round."""
    p_win_se: float
    p_top_shared: float
    p_medal: float
    points: float
    final: FinalPoints | None
    """Null, too, between the end of its match and the next fresh runs."""
    quote: Quote | None


class Race(Document):
    """Every team's title odds, beside the market's."""

    state: str
    finished: bool
    time: float
    projected_at: float | None
    """The event time of `final`, which only fresh runs change."""
    p_playoff: float | None
    runs: int
    effective_runs: float
    teams: list[Standing]
    """Favourites first, and then by rank."""
    overround: float | None
    """The winner market's asks, summed, less 1."""
    other_quotes: list[Quote]
    """Contracts on the title that pay on no one team, such as "another country"."""
    unmatched: tuple[str, ...]


def race(event_state: EventState) -> Race:
    forecast = event_state.forecast
    if forecast is None:
        raise no_odds(event_state)
    market = WinnerMarket(event_state)
    signals = (each for each in market.signals if not each.bet or each.bet.startswith("win:"))
    # Of two venues' contracts on a team, the last is kept: one with an order, or else the chart's.
    ordered = sorted(signals, key=lambda each: (bool(each.actionable), -len(each.outcome)))
    quotes = [(market.team_of(signal.outcome), quote(signal)) for signal in ordered]
    by_team = dict(quotes)
    projection, projected = event_state.projection, current_projections(event_state)
    ranked = sorted(forecast.teams, key=lambda t: (-t.p_win, -t.p_medal, t.rank or math.inf))
    if finished := is_decided(event_state):
        ranked.sort(key=lambda t: (-t.p_win, t.rank or math.inf))
    number = State.parse(forecast.state).round
    before = p_wins(event_state.forecast_after(number - 1) if number else None)
    return Race(
        **heading(event_state),
        state=forecast.state,
        finished=finished,
        time=forecast.event_time.timestamp(),
        projected_at=projection.event_time.timestamp() if projection else None,
        p_playoff=projection.p_playoff if projection else None,
        runs=forecast.runs,
        effective_runs=forecast.effective_runs,
        teams=[
            standing(event_state, t, projected.get(t.team), by_team.get(t.team), before.get(t.team))
            for t in ranked
        ],
        overround=market.state.overround if market.state else None,
        other_quotes=[each for team, each in quotes if team is None],
        unmatched=market.state.unmatched if market.state else (),
    )


def p_wins(forecast: Forecast | None) -> dict[str, float]:
    return {each.team: each.p_win for each in forecast.teams} if forecast else {}


def is_decided(event_state: EventState) -> bool:
    """Whether nothing is left to play, not even a play-off."""
    forecast, rules = event_state.forecast, event_state.rules
    if forecast is None or (state := State.parse(forecast.state)).live:
        return False
    certain = not any(each.p_win_se for each in forecast.teams)
    if rules.is_match and certain:
        best, *rest = sorted((each.points for each in forecast.teams), reverse=True)
        return best - max(rest) > rules.rounds - state.round or state.round > rules.rounds
    return certain and state.round >= rules.rounds


def current_projections(event_state: EventState) -> dict[str, TeamProjection]:
    """By team, without those whose match has ended since the runs were drawn."""
    forecast, projection = event_state.forecast, event_state.projection
    if forecast is None or projection is None:
        return {}
    state = State.parse(forecast.state)
    sheet = event_state.sheet(state.round) if state.live else None
    done = {n for m in (sheet.matches if sheet else ()) if m.finished for n in (m.white, m.black)}
    points = {each.team: each.points for each in forecast.teams}

    def outdated(own: TeamProjection) -> bool:
        expected = [point.mean for point in own.path if point.round == state.round]
        ended = own.team in done and any(abs(each - points[own.team]) > 0.01 for each in expected)
        return ended or own.mean_mp < points[own.team] - 0.01

    return {own.team: own for own in projection.teams if own.team in points and not outdated(own)}


def standing(
    event_state: EventState,
    odds: TeamOdds,
    projected: TeamProjection | None = None,
    quoted: Quote | None = None,
    p_before: float | None = None,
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
        p_before=p_before,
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
