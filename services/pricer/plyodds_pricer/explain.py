"""Why a price differs from its anchor, in words that can be read on air.

A group of inputs gets a sentence only if its effect is large, and some fact points the same way.
What is left over is given as one last factor, so that the factors still lead to the price.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Factor, NetView, Play
from plyodds_common.messages.pricing import REMAINDER
from plyodds_pricer.features.clocks import game_seconds, seconds_left
from plyodds_pricer.features.search import hard_gaps, is_plain_capture
from plyodds_pricer.game.history import GameHistory, advantage
from plyodds_pricer.game.matchup import Matchup

Change = Sequence[float]  # in the odds of a White win, a draw and a Black win
# A result whose odds go up (1) or down (−1).
Effect = tuple[int, int]

_WORTH_SAYING, _WORTH_ADDING = 0.05, 0.01
_SLIGHT = 0.1  # the most that is put down to a fact that holds in a great many positions
_DECISIVE_CENTIPAWNS, _MATE_CENTIPAWNS = 400, 30_000
_LEAST_CORRECTION = 30  # centipawns
_MOST_PER_CENTIPAWN = 0.005
_LEAST_RATING_GAP = 25
_CLEARLY_MORE_TIME = 1.3  # times the opponent's
_SHORT_OF_TIME, _AT_EASE = 0.08, 0.4  # shares of a whole game's time
_OUTCOMES = ("a White win", "a draw", "a Black win")
_DRAWISH, _SHARP = ((1, 1),), ((1, -1),)
_ANY = tuple((outcome, way) for outcome in range(3) for way in (1, -1))


class Reason(NamedTuple):
    """A fact, and what a player would expect of it."""

    fact: str
    expected: Sequence[Effect]
    most: float = 1  # the largest change that it could account for


Reasons = Iterator[Reason]


@dataclass(frozen=True)
class Situation:
    """The facts that a price's reasons can draw on."""

    play: Play
    history: GameHistory
    matchup: Matchup
    last_move: str | None
    score: float  # White's, in centipawns, as the model takes it
    thinking: float
    odds: Wdl  # the price
    ending: str | None = None  # what theory says of it
    view: NetView | None = None


def explain(
    changes: Mapping[str, Change], situation: Situation, from_ratings: Change | None = None
) -> tuple[Factor, ...]:
    """Largest first. `changes` is what each group of inputs did to the odds, in turn.

    `from_ratings` is the price less that of equal players. The anchor has the ratings in it, so
    their factor has its words and adds nothing.
    """
    said, rest = [], Wdl(0, 0, 0)
    for name, change in changes.items():
        if text := _sentence(change, _REASONS[name](situation), situation.odds):
            said.append((_size(change), _factor(name, change, text)))
        else:
            rest = Wdl(*map(sum, zip(rest, change, strict=True)))
    if from_ratings and (text := _sentence(from_ratings, _ratings(situation), situation.odds)):
        said.append((_size(from_ratings), _factor("ratings", (0, 0, 0), text)))
    factors = [factor for _, factor in sorted(said, key=lambda each: -each[0])]
    if _size(rest) >= _WORTH_ADDING:
        text = f"With all else allowed for, {_effect(rest, _largest(rest, _ANY))}."
        factors.append(_factor(REMAINDER, rest, text))
    return tuple(factors)


def rating_gap_matters(situation: Situation) -> bool:
    """Whether the ratings' part could get a sentence, and so is worth working out."""
    return any(_ratings(situation))


def _sentence(change: Change, reasons: Iterable[Reason], odds: Wdl) -> str | None:
    """From the first reason that accounts for at least half of a large change.

    A change that later groups have undone gets none: no result gains more than its whole chance.
    """
    if _size(change) < _WORTH_SAYING:
        return None
    for fact, expected, most in reasons:
        outcome, way = effect = _largest(change, expected)
        fits = max(_WORTH_SAYING, _size(change) / 2) <= way * change[outcome] <= most
        if fits and 0 <= odds[outcome] - change[outcome] <= 1:
            return f"{fact}, so {_effect(change, effect)}."
    return None


def _largest(change: Change, effects: Sequence[Effect]) -> Effect:
    return max(effects, key=lambda effect: effect[1] * change[effect[0]])


def _effect(change: Change, effect: Effect) -> str:
    outcome, way = effect
    points = round(100 * abs(change[outcome]))
    size = f"{points} point{'s' * (points != 1)}"
    return f"{_OUTCOMES[outcome]} is {size} {'more' if way > 0 else 'less'} likely"


def _size(change: Change) -> float:
    return max(map(abs, change))


def _factor(name: str, change: Change, text: str) -> Factor:
    white, draw, black = (round(each, 4) for each in change)
    return Factor(name=name, white=white, draw=draw, black=black, text=text)


def _name(white: bool) -> str:
    return "White" if white else "Black"


def _good_for(white: bool) -> tuple[Effect, Effect]:
    return ((0, 1), (2, -1)) if white else ((2, 1), (0, -1))


def _ratings(situation: Situation) -> Reasons:
    play, kind = situation.play, situation.history.clocks.kind
    white, black = play.white.rating_for(kind), play.black.rating_for(kind)
    if white and black and abs(white - black) >= _LEAST_RATING_GAP:
        yield Reason(f"White is rated {white} and Black {black}", _good_for(white > black))


def _score(situation: Situation) -> Reasons:
    given, taken = situation.history.score or 0, situation.score
    correction = abs(taken - given)
    tells = correction >= _LEAST_CORRECTION and abs(advantage(taken) - advantage(given)) > 0.08
    if tells and abs(given) < _MATE_CENTIPAWNS:
        fact = f"A deeper search is likely to say {taken / 100:+z.1f}, not {given / 100:+z.1f}"
        yield Reason(fact, _good_for(taken > given), correction * _MOST_PER_CENTIPAWN)
    if abs(taken) > _DECISIVE_CENTIPAWNS:
        yield Reason(f"{_name(taken > 0)}'s lead is as good as decisive", _good_for(taken > 0))


def _material(situation: Situation) -> Reasons:
    position, score = situation.history.position, situation.score
    white, black = position.white, position.black
    pieces, pawns = white.pieces + black.pieces, white.pawns + black.pawns
    lead = white.pieces + white.pawns - black.pieces - black.pawns
    if position.opposite_bishops and pieces <= 26:
        yield Reason("The bishops are on opposite colours", _DRAWISH)
    if pieces and pieces == 5 * position.rooks:
        yield Reason("It is a rook ending", _DRAWISH)
    if pieces <= 26 and pawns <= 8:
        yield Reason(
            f"It is an ending with {pawns or 'no'} pawn{'s' * (pawns != 1)} left", _DRAWISH
        )
    if lead * score > 0 and abs(score) > 50:
        yield Reason(f"{_name(lead > 0)}'s lead is in material", _good_for(lead > 0))
    if position.unopposed_files >= 3:
        yield Reason("The pawns are unbalanced", _SHARP, 2 * _SLIGHT)
    if position.unopposed_files == 0:
        yield Reason("The pawns face each other on every file", _DRAWISH)
    if pieces >= 46:
        yield Reason("Most of the pieces are still on the board", _SHARP, _SLIGHT)
    if white.queens and black.queens:
        yield Reason("The queens are on the board", _SHARP, _SLIGHT)
    if not (white.queens or black.queens):
        yield Reason("The queens are off the board", _DRAWISH, 2 * _SLIGHT)


def _repetition(situation: Situation) -> Reasons:
    position = situation.history.position
    if position.occurrences > 1:
        times = ("twice", "three times")[position.occurrences - 2]
        yield Reason(f"The position has occurred {times}", _DRAWISH)
    if position.quiet_plies >= 10:
        moves = position.quiet_plies // 2
        yield Reason(f"Nothing has been taken, and no pawn moved, for {moves} moves", _DRAWISH)


def _momentum(situation: Situation) -> Reasons:
    history, now = situation.history, advantage(situation.score)
    leader = now > 0
    if history.repeats > 0.1:
        yield Reason("The players have been repeating moves", _DRAWISH)
    if abs(now) > 0.3 and abs(now) - abs(history.slow_mean) > 0.15:
        yield Reason(f"{_name(leader)}'s lead is new and may not hold", _good_for(not leader))
    if now * history.slow_mean > 0 and abs(history.slow_mean) > 0.2:
        yield Reason(f"{_name(leader)} has been better for some time", _good_for(leader))
    if history.whole_swing > 0.1**2:
        yield Reason("The game has swung back and forth", _SHARP)
    if history.scored_plies >= 10 and history.recent_swing < 0.1**2 and abs(now) < 0.2:
        yield Reason("The game has stayed level", _DRAWISH, _SLIGHT)


def _difficulty(situation: Situation) -> Reasons:
    probe, position = situation.history.probe, situation.history.position
    if probe:
        plain = is_plain_capture(probe.moves[0], position.placement, situation.last_move)
        (second, _), mover = hard_gaps(probe, plain), position.white_to_move
        if second > 0.15:
            yield Reason(f"{_name(mover)} has only one good move", _good_for(not mover))
        if len(probe.scores) > 1 and max(map(abs, probe.scores)) <= 10:
            yield Reason("Each of the best moves keeps it level", _DRAWISH)


def _clocks(situation: Situation) -> Reasons:
    clocks, white_to_move = situation.history.clocks, situation.history.position.white_to_move
    left = seconds_left(clocks, white_to_move, situation.thinking)
    if left is None:
        return
    white = (clocks.white.left or 0) - situation.thinking * white_to_move
    black = (clocks.black.left or 0) - situation.thinking * (not white_to_move)
    fact = f"White has {_spoken(white)} left and Black has {_spoken(black)}"
    at_ease = min(left) > _AT_EASE * game_seconds(clocks)
    # The words give the clocks as they are shown, which may lack a bonus that has been earned.
    for side, shown, real in ((True, (white, black), left), (False, (black, white), left[::-1])):
        if all(own > _CLEARLY_MORE_TIME * max(other, 1) for own, other in (shown, real)):
            yield Reason(fact, _good_for(side), _SLIGHT if at_ease else 1)
    if max(left) < _SHORT_OF_TIME * game_seconds(clocks):
        yield Reason("Both players are short of time", _SHARP)
    elif min(left) < _SHORT_OF_TIME * game_seconds(clocks):
        yield Reason(f"{_name(left[0] < left[1])} is short of time", _SHARP)
    if at_ease:
        yield Reason("Both players have plenty of time", _DRAWISH, _SLIGHT)


def _spoken(seconds: float) -> str:
    whole = round(max(seconds, 0))
    return f"{whole} second{'s' * (whole != 1)}" if whole < 100 else f"{seconds / 60:.0f} minutes"


def _players(situation: Situation) -> Reasons:
    if situation.matchup.draw_tendency > 0:
        yield Reason("These two draw more often than most", _DRAWISH)
    if situation.matchup.draw_tendency < 0:
        yield Reason("These two draw less often than most", _SHARP)


def _ending(situation: Situation) -> Reasons:
    if situation.ending:
        yield Reason(situation.ending, _ANY)


def _network(situation: Situation) -> Reasons:
    view, probe = situation.view, situation.history.probe
    if view and view.raw and probe:
        mover, found = situation.history.position.white_to_move, view.policy.get(probe.moves[0], 0)
        if found < 0.2:
            yield Reason(f"{_name(mover)}'s best move is hard to find", _good_for(not mover))
        if abs(view.raw.score - 0.5) > 0.05:
            leader = view.raw.score > 0.5
            yield Reason(f"The network prefers {_name(leader)}'s position", _good_for(leader))
        level = view.raw.draw > 0.5
        yield Reason(
            f"The network sees a {'quiet' if level else 'sharp'} position",
            _DRAWISH if level else _SHARP,
        )


_REASONS: dict[str, Callable[[Situation], Reasons]] = {
    "score": _score,
    "material": _material,
    "repetition": _repetition,
    "momentum": _momentum,
    "difficulty": _difficulty,
    "clocks": _clocks,
    "players": _players,
    "ending": _ending,
    "network": _network,
}
