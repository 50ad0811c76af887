"""Why a price differs from its anchor, in words that can be read on air.

A group of inputs gets a sentence only if its effect is large, and some fact points the same way.
What is left over is given as one last factor, so that the factors still lead to the price.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from plyodds_common.messages import Factor, NetView, Search
from plyodds_pricer.features.clocks import game_seconds, seconds_left
from plyodds_pricer.features.search import hard_gaps, is_plain_capture
from plyodds_pricer.game.history import GameHistory, advantage
from plyodds_pricer.game.matchup import Matchup

Change = Sequence[float]  # in the odds of a White win, a draw and a Black win
# A result whose odds go up (1) or down (−1).
Effect = tuple[int, int]
Reasons = Iterator[tuple[str, Sequence[Effect]]]  # facts, and what a player would expect of each

OTHER = "other"

_WORTH_SAYING, _WORTH_ADDING = 0.02, 0.01
_DECISIVE_CENTIPAWNS = 400
_OUTCOMES = ("a White win", "a draw", "a Black win")
_DRAWISH, _SHARP = ((1, 1),), ((1, -1),)
_ANY = tuple((outcome, way) for outcome in range(3) for way in (1, -1))


@dataclass(frozen=True)
class Situation:
    """The facts that a price's reasons can draw on."""

    history: GameHistory
    matchup: Matchup
    last_move: str | None
    score: float  # White's, in centipawns, as the model takes it
    thinking: float


def explain(changes: Mapping[str, Change], situation: Situation) -> tuple[Factor, ...]:
    """`changes` is what each group of inputs did to the odds, in turn. Largest first."""
    said, rest = [], [0.0, 0.0, 0.0]
    for name, change in changes.items():
        large = max(map(abs, change)) >= _WORTH_SAYING
        if large and (factor := factor_of(name, change, _REASONS[name](situation))):
            said.append(factor)
        else:
            rest = [sum(pair) for pair in zip(rest, change, strict=True)]
    remainder = factor_of(OTHER, rest, iter([("Other things add up", _ANY)]), _WORTH_ADDING)
    return in_order([*said, remainder])


def explain_ending(others: Sequence[Factor], change: Change, fact: str) -> tuple[Factor, ...]:
    return in_order([*others, factor_of("ending", change, iter([(fact, _ANY)]), _WORTH_ADDING)])


def explain_view(
    others: Sequence[Factor], change: Change, view: NetView, probe: Search, white_to_move: bool
) -> tuple[Factor, ...]:
    assert view.raw
    fact = (
        f"The network puts {view.policy.get(probe.moves[0], 0):.0%} on {_name(white_to_move)}'s "
        f"best move, and has White scoring {view.raw.score:.0%}"
    )
    return in_order([*others, factor_of("network", change, iter([(fact, _ANY)]), _WORTH_ADDING)])


def factor_of(
    name: str, change: Change, reasons: Reasons, least: float = _WORTH_SAYING
) -> Factor | None:
    """From the first reason that accounts for at least half of the change."""
    least = max(least, max(map(abs, change)) / 2)
    for fact, expected in reasons:
        outcome, way = max(expected, key=lambda effect: effect[1] * change[effect[0]])
        if way * change[outcome] >= least:
            points = round(100 * abs(change[outcome]))
            text = (
                f"{fact}, so {_OUTCOMES[outcome]} is {points} point{'s' * (points != 1)} "
                f"{'more' if way > 0 else 'less'} likely."
            )
            white, draw, black = (round(each, 4) for each in change)
            return Factor(name=name, white=white, draw=draw, black=black, text=text)
    return None


def in_order(factors: Sequence[Factor | None]) -> tuple[Factor, ...]:
    def place(factor: Factor) -> tuple[bool, float]:
        return factor.name == OTHER, -max(abs(factor.white), abs(factor.draw), abs(factor.black))

    return tuple(sorted(filter(None, factors), key=place))


def _name(white: bool) -> str:
    return "White" if white else "Black"


def _good_for(white: bool) -> tuple[Effect, Effect]:
    return ((0, 1), (2, -1)) if white else ((2, 1), (0, -1))


def _score(situation: Situation) -> Reasons:
    given, taken = situation.history.score or 0, situation.score
    if abs(advantage(taken) - advantage(given)) > 0.08:
        fact = f"A deeper search is likely to say {taken / 100:+.1f}, not {given / 100:+.1f}"
        yield fact, _good_for(taken > given)
    if abs(taken) > _DECISIVE_CENTIPAWNS:
        yield f"{_name(taken > 0)}'s lead is as good as decisive", _good_for(taken > 0)


def _material(situation: Situation) -> Reasons:
    position, score = situation.history.position, situation.score
    white, black = position.white, position.black
    pieces, pawns = white.pieces + black.pieces, white.pawns + black.pawns
    lead = white.pieces + white.pawns - black.pieces - black.pawns
    if position.opposite_bishops and pieces <= 26:
        yield "The bishops are on opposite colours", _DRAWISH
    if pieces and pieces == 5 * position.rooks:
        yield "It is a rook ending", _DRAWISH
    if pieces <= 26 and pawns <= 8:
        yield f"It is an ending with {pawns or 'no'} pawn{'s' * (pawns != 1)} left", _DRAWISH
    if lead * score > 0 and abs(score) > 50:
        yield f"{_name(lead > 0)}'s lead is in material", _good_for(lead > 0)
    if position.unopposed_files >= 3:
        yield "The pawns are unbalanced", _SHARP
    if position.unopposed_files == 0:
        yield "The pawns face each other on every file", _DRAWISH
    if pieces >= 46:
        yield "Most of the pieces are still on the board", _SHARP
    if white.queens and black.queens:
        yield "The queens are on the board", _SHARP
    if not (white.queens or black.queens):
        yield "The queens are off the board", _DRAWISH


def _repetition(situation: Situation) -> Reasons:
    position = situation.history.position
    if position.occurrences > 1:
        times = ("twice", "three times")[position.occurrences - 2]
        yield f"The position has occurred {times}", _DRAWISH
    if position.quiet_plies >= 10:
        moves = position.quiet_plies // 2
        yield f"Nothing has been taken, and no pawn moved, for {moves} moves", _DRAWISH


def _momentum(situation: Situation) -> Reasons:
    history, now = situation.history, advantage(situation.score)
    leader = now > 0
    if history.repeats > 0.1:
        yield "The players have been repeating moves", _DRAWISH
    if abs(now) > 0.3 and abs(now) - abs(history.slow_mean) > 0.15:
        yield f"{_name(leader)}'s lead is new and may not hold", _good_for(not leader)
    if now * history.slow_mean > 0 and abs(history.slow_mean) > 0.2:
        yield f"{_name(leader)} has been better for some time", _good_for(leader)
    if history.whole_swing > 0.1**2:
        yield "The game has swung back and forth", _SHARP
    if history.scored_plies >= 10 and history.recent_swing < 0.1**2 and abs(now) < 0.3:
        yield "The game has stayed level", _DRAWISH


def _difficulty(situation: Situation) -> Reasons:
    probe, position = situation.history.probe, situation.history.position
    if probe:
        plain = is_plain_capture(probe.moves[0], position.placement, situation.last_move)
        (second, third), mover = hard_gaps(probe, plain), position.white_to_move
        if third > 0.15:
            moves = "one good move" if second > 0.15 else "two good moves"
            yield f"{_name(mover)} has only {moves}", _good_for(not mover)
        if len(probe.scores) > 1 and max(map(abs, probe.scores)) <= 10:
            yield "Each of the best moves keeps it level", _DRAWISH


def _clocks(situation: Situation) -> Reasons:
    clocks, white_to_move = situation.history.clocks, situation.history.position.white_to_move
    left = seconds_left(clocks, white_to_move, situation.thinking)
    if left is None:
        return
    white = (clocks.white.left or 0) - situation.thinking * white_to_move
    black = (clocks.black.left or 0) - situation.thinking * (not white_to_move)
    fact = f"White has {_spoken(white)} left and Black has {_spoken(black)}"
    if max(left) > 1.1 * min(left):
        yield fact, _good_for(left[0] > left[1])
    if min(left) < 0.15 * game_seconds(clocks):
        yield fact, _SHARP
    if min(left) > 0.4 * game_seconds(clocks):
        yield "Both players have plenty of time", _DRAWISH


def _spoken(seconds: float) -> str:
    whole = round(max(seconds, 0))
    return f"{whole} second{'s' * (whole != 1)}" if whole < 100 else f"{seconds / 60:.0f} minutes"


def _players(situation: Situation) -> Reasons:
    if situation.matchup.draw_tendency > 0:
        yield "These two draw more often than most", _DRAWISH
    else:
        yield "These two draw less often than most", _SHARP


_REASONS: dict[str, Callable[[Situation], Reasons]] = {
    "score": _score,
    "material": _material,
    "repetition": _repetition,
    "momentum": _momentum,
    "difficulty": _difficulty,
    "clocks": _clocks,
    "players": _players,
}
