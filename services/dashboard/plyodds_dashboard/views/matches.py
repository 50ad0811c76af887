"""One match at a glance: its teams, score, odds and boards."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import MatchProjection, State
from plyodds_common.tournament.model import POINTS, Match
from plyodds_dashboard.views.cards import Card, CardBuilder
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.race import p_wins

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
    series: bool
    """Whether it is a tie of individuals that may take several games."""
    boards: list[Card]


class RoundReader:
    """The builder of one round's match cards."""

    def __init__(self, event_state: EventState, number: int) -> None:
        self._event_state, self._number = event_state, number
        self.card_builder = CardBuilder(event_state, number)
        self._rules = event_state.rules
        now = event_state.forecast
        ahead = number > event_state.round
        self.before = p_wins(now if ahead else event_state.forecast_after(number - 1))
        current = now and State.parse(now.state).round == number
        self.after = p_wins(
            now if current else None if ahead else event_state.forecast_after(number)
        )

    def card(self, match: Match) -> MatchCard:
        boards = list(filter(None, (self.card_builder.card(b.game) for b in match.boards)))
        projected = self._projected.get((match.white, match.black))
        sides = [self._side(match, team, boards, projected) for team in (match.white, match.black)]
        top, bottom = sorted(sides, key=lambda side: -(side.rating or 0))
        odds = None if match.finished else self._odds(match, boards, projected)
        return MatchCard(
            table=match.table,
            top=top,
            bottom=bottom,
            finished=match.finished,
            forfeit=match.forfeit,
            odds=odds.mirrored() if odds and top.team != match.white else odds,
            series=self._is_series,
            boards=boards,
        )

    @property
    def _is_series(self) -> bool:
        first, *later = self.card_builder.stage.tie
        return bool(later) or first.games > 1 or first.until_decided

    def _odds(
        self, match: Match, boards: list[Card], projected: MatchProjection | None
    ) -> Wdl | None:
        """For the match's white side. They move with the boards, and not only with fresh runs."""
        if not self._is_series and len(boards) == self._rules.boards:
            return _with_form(_match_odds(match.white, match.black, boards), projected)
        if projected is None:
            return None
        if playing := next((card for card in boards if card.odds), None):
            # Runs that were drawn before this game began say nothing of the tie as it stands.
            given = projected.p_result_if.get(playing.game)
            return Wdl(*np.dot(playing.odds or (), given).tolist()) if given else None
        if projected.p_result:
            return Wdl(*projected.p_result)
        return _outcomes([(n - self._rules.boards, p) for n, p in enumerate(projected.p_score)])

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
            ratings = [player.rating for player in team.squad[: self._rules.boards]]
        score = match.white_gp if white_team else match.black_gp
        if score is None and not self._rules.has_teams:
            score = match.tie_states(self.card_builder.stage.tie)[-1].points[not white_team]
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


def _with_form(odds: Wdl, projected: MatchProjection | None) -> Wdl:
    """Shifted as the last fresh runs shifted theirs, so that it agrees with the simulation."""
    if not (projected and projected.p_result and projected.p_boards_alone):
        return odds
    shifted = [
        now * (simulated / then if then and simulated else 1)
        for now, simulated, then in zip(
            odds, projected.p_result, projected.p_boards_alone, strict=True
        )
    ]
    return Wdl(*(each / sum(shifted) for each in shifted))


def _outcomes(leads: Sequence[tuple[float, float]]) -> Wdl:
    return Wdl(
        sum(chance for lead, chance in leads if lead > 0),
        sum(chance for lead, chance in leads if lead == 0),
        sum(chance for lead, chance in leads if lead < 0),
    )
