"""What is at stake in a game: who must win it, and for whom a draw is enough.

It follows from the standings when the round was paired, and from the earlier games of a tie.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from plyodds_common.tournament.base import FrozenModel
from plyodds_common.tournament.model import Match, Tournament
from plyodds_common.tournament.plan import stage_length
from plyodds_common.tournament.stages import Series, TieGame, TieState

Need = Literal["must-win", "draw-is-enough"]
Endings = Collection[tuple[float, float]]  # the points that two players may take from their tie

_FLAGS = {"must-win": "must_win", "draw-is-enough": "draw_is_enough"}
STAKES_FLAGS = frozenset(_FLAGS.values())

_WORDS = {"must-win": "must win", "draw-is-enough": "needs only a draw"}


class Stakes(FrozenModel):
    """What each player needs from a game, where one of them needs something."""

    white: Need | None = None
    black: Need | None = None
    reason: str  # the same, in words

    @property
    def flags(self) -> tuple[str, ...]:
        """Those of the game's prices."""
        return tuple(flag for need, flag in _FLAGS.items() if need in (self.white, self.black))


def game_stakes(tournament: Tournament) -> dict[str, Stakes]:
    """By game id, for the last round that is paired."""
    if tournament.rules.has_teams or not tournament.rounds:
        return {}
    sheet, found = tournament.rounds[-1], {}
    tie = tournament.rules.plan[sheet.stage].tie
    race = _Race(tournament)
    for match in sheet.matches:
        for board, state in zip(match.boards, match.tie_states(tie), strict=False):
            if state.series is None or tie[state.series].draw_odds:  # which has odds of its own
                continue
            needs = race.needs(match, state)
            white, black = needs if board.white.team == match.white else needs[::-1]
            if white or black:
                said = _in_words((board.white.name, white), (board.black.name, black))
                reason = f"{said}, with {race.prize} at stake"
                found[board.game] = Stakes(white=white, black=black, reason=reason)
    return found


def needs_in_a_duel(lead: float, still_to_win: float) -> tuple[Need | None, Need | None]:
    """For two who play only each other: one's lead, and the most that later games can change it."""
    if abs(lead) <= still_to_win:
        return None, None
    return ("draw-is-enough", "must-win") if lead > 0 else ("must-win", "draw-is-enough")


def need_in_a_last_round(
    points: Mapping[str, float],
    others: Mapping[tuple[str, str], Endings],
    pair: tuple[str, str],
    endings: Sequence[Endings],
    places: int = 1,
) -> Need | None:
    """What the first of `pair` needs to be among the first `places`, whatever the `others` do.

    `endings` are the pair's own, after that player's win, draw and loss.
    """
    best = points[pair[0]] + max(own for own, _ in endings[0])
    if sum(total > best for total in points.values()) >= places:  # as is most of a Swiss
        return None
    playing = {name for names in (pair, *others) for name in names}
    idle = [total for name, total in points.items() if name not in playing]

    def ahead(ending: tuple[float, float], at_worst: bool) -> int:
        """At worst the most are ahead, and those level count; at best, the fewest."""
        own = points[pair[0]] + ending[0]

        def count(*totals: float) -> int:
            return sum(total >= own if at_worst else total > own for total in totals)

        return count(points[pair[1]] + ending[1], *idle) + sum(
            (max if at_worst else min)(count(points[a] + x, points[b] + y) for x, y in possible)
            for (a, b), possible in others.items()
        )

    def may(after: Endings) -> bool:
        return any(ahead(ending, at_worst=False) < places for ending in after)

    def will(after: Endings) -> bool:
        return all(ahead(ending, at_worst=True) < places for ending in after)

    win, draw, loss = endings
    if may(win) and not may(draw):
        return "must-win"
    return "draw-is-enough" if will(draw) and not will(loss) else None


def _in_words(*sides: tuple[str, Need | None]) -> str:
    if sides[0][1] == sides[1][1]:
        return "Both must win" if sides[0][1] == "must-win" else "Both need only a draw"
    return " and ".join(f"{name} {_WORDS[need]}" for name, need in sides if need)


class _Race:
    """What the last round paired is played for, and the points with which it began."""

    def __init__(self, tournament: Tournament) -> None:
        plan, sheet = tournament.rules.plan, tournament.rounds[-1]
        self._stage, self._matches = plan[sheet.stage], sheet.matches
        following = next((s for s in plan[sheet.stage + 1 :] if s.entrants != "level"), None)
        self._places = (following.top if following else None) or 1
        self._points = _points_before(tournament)
        played = sum(each.stage == sheet.stage for each in tournament.rounds)
        rounds = stage_length(self._stage, len(self._points))
        if self._stage.kind == "swiss":
            rounds = self._stage.rounds or tournament.rules.rounds
        goes_on = following is not None and following.entrants == "all"
        self._rounds_left = None if goes_on else rounds - played

    @property
    def prize(self) -> str:
        if self._stage.kind == "knock-out" or len(self._points) == 2:
            return "the match"
        return "first place" if self._places == 1 else f"a place in the top {self._places}"

    def needs(self, match: Match, state: TieState) -> tuple[Need | None, Need | None]:
        """Of the tie's next game, for `match.white` and `match.black`."""
        tie, points = self._stage.tie, self._points
        assert state.series is not None
        series = tie[state.series]
        a_game = series.points[0] - series.points[2]
        lead = state.points[0] - state.points[1]
        to_win = (series.games - state.played - 1) * a_game
        if self._stage.kind == "knock-out":
            return needs_in_a_duel(lead, to_win)
        if self._rounds_left is None:
            return None, None
        if len(points) == 2:
            lead += points[match.white] - points[match.black]
            to_win += self._rounds_left * series.games * a_game
            return needs_in_a_duel(lead, to_win) if abs(lead) <= to_win + a_game else (None, None)
        if self._rounds_left:
            return None, None
        pair, unplayed = (match.white, match.black), _endings(tie, TieState())
        others = {(m.white, m.black): unplayed for m in self._matches if m is not match}
        own = [_endings(tie, after) for after in _after_each_result(tie, state)]
        mirrored = [{(y, x) for x, y in endings} for endings in reversed(own)]
        return (
            need_in_a_last_round(points, others, pair, own, self._places),
            need_in_a_last_round(
                points, others, (match.black, match.white), mirrored, self._places
            ),
        )


def _points_before(tournament: Tournament) -> dict[str, float]:
    """Of the last round's stage, with any stages that it adds to, and with that round's byes."""
    plan, last = tournament.rules.plan, tournament.rounds[-1]
    first = last.stage
    while first and plan[first].entrants == "all":
        first -= 1
    points, annulled = defaultdict[str, float](float), tournament.annulled
    for sheet in (each for each in tournament.rounds if each.stage >= first):
        for match in sheet.matches:
            counts = sheet is not last and annulled.isdisjoint((match.white, match.black))
            points[match.white] += (match.white_gp or 0) * counts
            points[match.black] += (match.black_gp or 0) * counts
        win, draw, _ = plan[sheet.stage].tie[0].points
        for name in (*sheet.byes, *sheet.full_point_byes):
            points[name] += win * (plan[sheet.stage].kind == "swiss")
        for name in sheet.half_point_byes:
            points[name] += draw
    return points


def _after_each_result(tie: Sequence[Series], state: TieState) -> Iterator[TieState]:
    """Colours matter only to a drawn Armageddon, which ends as another result does."""
    return (state.after(tie, TieGame(own, 1 - own, True)) for own in (1, 0.5, 0))


def _endings(tie: Sequence[Series], state: TieState) -> Endings:
    """A series that may go on for ever is followed through one repeat."""
    states, ended = {state}, set()
    for _ in range(sum(series.games for series in tie) + tie[-1].games + 1):
        ended |= {each.points for each in states if each.series is None}
        running = (each for each in states if each.series is not None)
        states = {after for each in running for after in _after_each_result(tie, each)}
    return ended
