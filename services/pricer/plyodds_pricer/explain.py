"""Why a price differs from its anchor, in words that can be read on air."""

from collections.abc import Callable, Iterable, Sequence

from plyodds_common.messages import Factor, NetView, Search
from plyodds_common.ratings.model import Floats
from plyodds_pricer.features.light import DECISIVE, GROUPS, coarse_score
from plyodds_pricer.game.history import GameHistory, advantage, move_gaps
from plyodds_pricer.game.matchup import Matchup

_WORTH_SAYING = 0.01
_LASTING = 0.85  # of advantage, at the ply before
_OUTCOMES = ("a White win", "a draw", "a Black win")


def explain(
    changes: Floats, history: GameHistory, matchup: Matchup, thinking: float
) -> tuple[Factor, ...]:
    """`changes` is what each group after the anchor's did to the odds. Largest first."""
    causes = {
        "material": lambda: _material(history),
        "repetition": lambda: _repetition(history),
        "momentum": lambda: _momentum(history),
        "difficulty": lambda: _difficulty(history),
        "clocks": lambda: _clocks(history, thinking),
        "players": lambda: _players(matchup),
    }
    by_group = dict(zip(list(GROUPS)[1:], changes, strict=True))
    if abs(coarse_score(history.score or 0)) > DECISIVE:
        # The first step then holds the doubt about the score.
        by_group["momentum"] = by_group["momentum"] + by_group.pop("material")
        causes["momentum"] = lambda: _rout(history, by_group["momentum"])
    return _largest_first(_factor(name, by_group[name].tolist(), causes[name]) for name in by_group)


def explain_view(
    others: Sequence[Factor], change: Floats, view: NetView, probe: Search, white_to_move: bool
) -> tuple[Factor, ...]:
    def cause() -> str:
        assert view.raw
        mover, chance = "White" if white_to_move else "Black", view.policy.get(probe.moves[0], 0)
        return (
            f"The network puts {chance:.0%} on {mover}'s best move, and has White scoring "
            f"{view.raw[0] + view.raw[1] / 2:.0%}"
        )

    return _largest_first([*others, _factor("network", change.tolist(), cause)])


def _factor(name: str, change: list[float], cause: Callable[[], str]) -> Factor | None:
    most = max(change, key=abs)
    if abs(most) < _WORTH_SAYING:
        return None
    points = round(100 * abs(most))
    text = (
        f"{cause()}, so {_OUTCOMES[change.index(most)]} is {points} point{'s' * (points != 1)} "
        f"{'more' if most > 0 else 'less'} likely."
    )
    white, draw, black = (round(each, 4) for each in change)
    return Factor(name=name, white=white, draw=draw, black=black, text=text)


def _largest_first(factors: Iterable[Factor | None]) -> tuple[Factor, ...]:
    said = filter(None, factors)
    return tuple(sorted(said, key=lambda f: -max(abs(f.white), abs(f.draw), abs(f.black))))


def _material(history: GameHistory) -> str:
    position = history.position
    white, black = position.white, position.black
    pieces = white.pieces + black.pieces
    if position.opposite_bishops and pieces <= 26:
        return "The bishops are on opposite colours"
    if pieces and pieces == 5 * position.rooks:
        return "It is a rook ending"
    if pieces <= 26 and not (white.queens or black.queens):
        return f"It is an ending with {white.pawns + black.pawns} pawns left"
    if lead := white.pieces + white.pawns - black.pieces - black.pawns:
        return f"{'White' if lead > 0 else 'Black'} has more material"
    if pieces >= 50:
        return "Most of the pieces are still on the board"
    return f"The queens are {'on' if white.queens else 'off'} the board"


def _repetition(history: GameHistory) -> str:
    position = history.position
    if position.occurrences > 1:
        return f"The position has occurred {('twice', 'three times')[position.occurrences - 2]}"
    if history.repeats > 0.1:
        return "The players have been repeating moves"
    if position.quiet_plies >= 10:
        return f"Nothing has been taken, and no pawn moved, for {position.quiet_plies // 2} moves"
    return "Nobody is repeating moves"


def _momentum(history: GameHistory) -> str:
    trend = advantage(history.score or 0) - history.slow_mean
    if abs(trend) > 0.15:
        return f"The engine has only lately swung {'White' if trend > 0 else 'Black'}'s way"
    if history.whole_swing > 0.1**2:
        return "The game has swung back and forth"
    return "The engine's score has been steady"


def _rout(history: GameHistory, change: Floats) -> str:
    score = history.score or 0
    leader, gain = ("White", change[0]) if score > 0 else ("Black", change[2])
    if gain > 0:
        return f"{leader}'s lead is as good as decisive"
    if history.previous * advantage(score) < _LASTING:
        return f"{leader}'s winning score is new and may not hold"
    return f"{leader} still has to convert the lead"


def _difficulty(history: GameHistory) -> str:
    mover = "White" if history.position.white_to_move else "Black"
    second, third = move_gaps(history.probe) if history.probe else (0, 0)
    if second > 0.15:
        return f"{mover} has only one good move"
    return f"{mover} has {'two' if third > 0.15 else 'several'} good moves"


def _clocks(history: GameHistory, thinking: float) -> str:
    white_to_move = history.position.white_to_move
    white = (history.clocks.white.left or 0) - thinking * white_to_move
    black = (history.clocks.black.left or 0) - thinking * (not white_to_move)
    return f"White has {_spoken(white)} left and Black has {_spoken(black)}"


def _spoken(seconds: float) -> str:
    return f"{max(seconds, 0):.0f} seconds" if seconds < 100 else f"{seconds / 60:.0f} minutes"


def _players(matchup: Matchup) -> str:
    return f"These two draw {'more' if matchup.draw_tendency > 0 else 'less'} often than most"
