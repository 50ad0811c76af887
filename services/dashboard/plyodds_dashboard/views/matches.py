"""One match at a glance: its teams, score, odds and boards."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Forecast, MatchProjection, State
from plyodds_common.tournament.model import POINTS, Match
from plyodds_dashboard.views.cards import Card, CardBuilder
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState

Conditional = tuple[float | None, float | None, float | None]


class Side(Part):
    """One team in a match: its rating, score and title odds."""

    team: str
    federation: str | None
    rating: int | None
    """The mean of the line-up, or of the squad's first players until that is known."""
    score: float
    p_before: float | None
    """P(win the event) before the round."""
    p_after: float | None
    """After the round, or now if it is being played."""
    p_win_if: Conditional | None
    """In a key match: P(win the event) if this team wins, draws or loses it."""


class MatchCard(Part):
    """One match in brief: its teams, odds and boards."""

    table: int
    top: Side
    """The higher-rated team."""
    bottom: Side
    finished: bool
    forfeit: bool
    odds: Wdl | None
    """That the top team wins, draws or loses the match; null once it is over."""
    boards: list[Card]


class RoundReader:
    """The builder of one round's match cards."""

    def __init__(self, event_state: EventState, number: int) -> None:
        self._event_state, self._number = event_state, number
        self.card_builder = CardBuilder(event_state, number)
        self._boards = (
            event_state.field.rules.boards if event_state.field and event_state.field.rules else 1
        )
        now = event_state.forecast
        ahead = number > event_state.round
        self.before = _p_win(now if ahead else event_state.forecast_after(number - 1))
        current = now and State.parse(now.state).round == number
        self.after = _p_win(
            now if current else None if ahead else event_state.forecast_after(number)
        )

    def card(self, match: Match) -> MatchCard:
        boards = list(filter(None, (self.card_builder.card(b.game, b) for b in match.boards)))
        projected = self._projected.get((match.white, match.black))
        sides = [self._side(match, team, boards, projected) for team in (match.white, match.black)]
        top, bottom = sorted(sides, key=lambda side: -(side.rating or 0))
        odds = None
        if not match.finished and len(boards) == self._boards:
            odds = _match_odds(top.team, bottom.team, boards)
        elif not match.finished and projected:
            odds = _outcomes(
                [(2 * n - 2 * self._boards, p) for n, p in enumerate(projected.p_score)]
            )
            odds = odds if top.team == match.white else odds.mirrored()
        return MatchCard(
            table=match.table,
            top=top,
            bottom=bottom,
            finished=match.finished,
            forfeit=match.forfeit,
            odds=odds,
            boards=boards,
        )

    @cached_property
    def _projected(self) -> dict[tuple[str, str], MatchProjection]:
        projection = (
            self._event_state.projection if self._number >= self._event_state.round else None
        )
        if projection is None or projection.round != self._number:
            return {}
        return {(each.white, each.black): each for each in projection.matches}

    def _side(
        self, match: Match, name: str, boards: list[Card], projected: MatchProjection | None
    ) -> Side:
        team, white_team = self._event_state.teams.get(name), name == match.white
        other = match.black if white_team else match.white
        colours = [(card, _has_white(card, name, other)) for card in boards]
        ratings = [(card.white if white else card.black).rating for card, white in colours]
        if not any(ratings) and team:
            ratings = [player.rating for player in team.squad[: self._boards]]
        score = match.white_gp if white_team else match.black_gp
        if score is None:
            score = sum(POINTS[c.result][not white] for c, white in colours if c.result != "*")
        given = projected.p_win_if.get(name) if projected and not match.finished else None
        return Side(
            team=name,
            federation=team.federation if team else None,
            rating=round(fmean(filter(None, ratings))) if any(ratings) else None,
            score=score,
            p_before=self.before.get(name),
            p_after=self.after.get(name),
            p_win_if=given[::-1] if given and not white_team else given,
        )


def _p_win(forecast: Forecast | None) -> dict[str, float]:
    return {each.team: each.p_win for each in forecast.teams} if forecast else {}


def _has_white(card: Card, team: str, other: str) -> bool:
    white, black = (seat.team or seat.name for seat in (card.white, card.black))
    return white == team or black == other


def _match_odds(team: str, other: str, boards: Sequence[Card]) -> Wdl:
    """From the boards' own odds, taken as independent, so that it moves with them."""
    leads = {0.0: 1.0}
    for card in boards:
        sign = 1 if _has_white(card, team, other) else -1
        if card.odds:
            steps = list(zip((1.0, 0.0, -1.0), card.odds, strict=True))
        else:
            steps = [(POINTS[card.result][0] - POINTS[card.result][1], 1.0)]
        before, leads = leads, {}
        for lead, chance in before.items():
            for step, odds in steps:
                leads[lead + sign * step] = leads.get(lead + sign * step, 0) + chance * odds
    return _outcomes(list(leads.items()))


def _outcomes(leads: Sequence[tuple[float, float]]) -> Wdl:
    return Wdl(
        sum(chance for lead, chance in leads if lead > 0),
        sum(chance for lead, chance in leads if lead == 0),
        sum(chance for lead, chance in leads if lead < 0),
    )
