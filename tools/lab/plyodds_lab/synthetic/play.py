"""Synthetic games: a shallow Stockfish that errs more for weaker players, and made-up clocks."""

import math
import random
from dataclasses import dataclass

import chess

from plyodds_common.chess.clocks import CONTROL_MOVE
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Player, Result
from plyodds_engine.stockfish.pool import Pool

TIME_CONTROL = "40/5400+30:1800+30"

_NODES = 1500
_RESIGN_AT = 450  # centipawns
_LONGEST = 150  # plies


@dataclass(frozen=True)
class SyntheticGame:
    """A generated game, with its result and the engine's scores."""

    play: Play
    result: Result
    scores: list[int]  # for White, before each move


async def synthetic_game(pool: Pool, white: Player, black: Player, seed: str) -> SyntheticGame:
    dice, board = random.Random(seed), chess.Board()
    left = {chess.WHITE: 5400.0, chess.BLACK: 5400.0}
    moves: list[str] = []
    clocks: list[float] = []
    scores: list[int] = []
    while (result := _ending(board, scores, dice)) is None:
        search = await pool.search(None, moves, _NODES)
        assert search
        mover = board.turn
        rating = (white if mover else black).rating or 1500
        sloppiness = 2 + (2850 - rating) / 60 + 20 * (left[mover] < 180) + 15 * (len(moves) < 8)
        weights = [math.exp((score - search.scores[0]) / sloppiness) for score in search.scores]
        (move,) = dice.choices(search.moves, weights)
        left[mover] += 30 - _think(left[mover], board.fullmove_number, dice)
        left[mover] += 1800 * (board.fullmove_number == CONTROL_MOVE)
        scores.append(search.scores[0] * (1 if mover else -1))
        moves.append(move)
        clocks.append(left[mover])
        board.push_uci(move)
    play = Play(white=white, black=black, moves=tuple(moves), clocks=tuple(clocks))
    return SyntheticGame(play, result, scores)


def _think(left: float, move: int, dice: random.Random) -> int:
    share = left / (CONTROL_MOVE + 3 - move if move <= CONTROL_MOVE else 14) + 25
    wanted = share * dice.lognormvariate(-0.35, 0.9) * min(move / 12, 1) ** 2
    return round(min(2 + wanted, 0.5 * left))


def _ending(board: chess.Board, scores: list[int], dice: random.Random) -> Result | None:
    if board.is_checkmate():
        return "0-1" if board.turn else "1-0"
    if board.is_game_over() or board.is_repetition():
        return "1/2-1/2"
    recent = scores[-4:]
    enough = _RESIGN_AT if len(scores) < _LONGEST else _RESIGN_AT // 2
    if len(recent) == 4 and (min(recent) > enough or max(recent) < -enough):
        return "1-0" if recent[0] > 0 else "0-1"
    level = len(scores) > 50 and max(map(abs, recent)) < 70
    return "1/2-1/2" if len(scores) >= _LONGEST or (level and dice.random() < 0.12) else None
