"""How likely a player is to play each of the engine's best few moves.

It is a conditional logit over those moves and one more choice, "any other move".
"""

import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import chess
import numpy as np

from plyodds_common.chess.board import start_board
from plyodds_common.messages import Play
from plyodds_common.tournament.base import FrozenModel
from plyodds_engine.uci.parse import RankedMove

Values = dict[str, float]

_USUAL_RATING = 2500
_SHORT_OF_TIME_SECONDS = 300


class MoveChoice(FrozenModel):
    """The fitted weight of each thing that makes a move more or less likely."""

    weights: Values
    fitted_on: str

    def likelihoods(self, play: Play, ranking: Sequence[RankedMove]) -> dict[str, float]:
        """By move in UCI, likeliest first. What they lack of 1 is the chance of another move."""
        logits = np.array(
            [
                sum(self.weights[name] * value for name, value in choice.items())
                for choice in describe_choices(play, ranking)
            ]
        )
        odds = np.exp(logits - logits.max())
        shares = zip(ranking, (odds / odds.sum()).tolist(), strict=False)
        return {ranked.move: share for ranked, share in sorted(shares, key=lambda s: -s[1])}


@cache
def shipped_move_choice() -> MoveChoice:
    content = (files("plyodds_engine") / "scheduling" / "move_choice.json").read_bytes()
    return MoveChoice.model_validate_json(content)


def describe_choices(play: Play, ranking: Sequence[RankedMove]) -> list[Values]:
    """The features of each ranked move after `play`, and then, if there is one, of any other."""
    board = start_board(play.start_fen)
    for move in play.moves:
        board.push(chess.Move.from_uci(move))
    player, best = _player(play, board.turn), ranking[0].score
    choices = [
        _cost(best, ranked.score, player)
        | _appearance(board, chess.Move.from_uci(ranked.move))
        | {"share_best": ranked.share_best, "share_listed": ranked.share_listed}
        for ranked in ranking
    ]
    if (others := board.legal_moves.count() - len(ranking)) > 0:
        other = {"other": 1, "other_count": math.log(others), "other_early": 0.9 ** board.ply()}
        other |= {f"other_{name}": value for name, value in player.items()}
        choices.append(_cost(best, ranking[-1].score, player) | other)
    return choices


def _player(play: Play, white: bool) -> Values:
    rating = (play.white if white else play.black).rating or _USUAL_RATING
    seconds = play.clocks[-2] if len(play.clocks) > 1 else None
    return {
        "strength": (min(max(rating, 1800), 2900) - _USUAL_RATING) / 300,
        "hurry": 0 if seconds is None else math.exp(-max(seconds, 0) / _SHORT_OF_TIME_SECONDS),
    }


def _cost(best: int, score: int, player: Values) -> Values:
    """What a move gives up, on the scale of results and, for games already decided, in pawns."""
    loss = math.tanh(best / 200) - math.tanh(score / 200)
    values = {"loss": loss, "loss_in_pawns": math.log1p(min(best - score, 1000) / 50)}
    return values | {f"loss_by_{name}": math.sqrt(loss) * value for name, value in player.items()}


def _appearance(board: chess.Board, move: chess.Move) -> Values:
    """What draws the eye to a move."""
    ranks_forward = chess.square_rank(move.to_square) - chess.square_rank(move.from_square)
    stack = board.move_stack
    return {
        "capture": board.is_capture(move),
        "takes_last_mover": bool(stack) and stack[-1].to_square == move.to_square,
        "check": board.gives_check(move),
        "castling": board.is_castling(move),
        "retreat": ranks_forward * (1 if board.turn else -1) < 0,
        "pawn": board.piece_type_at(move.from_square) == chess.PAWN,
        "threatened": board.is_attacked_by(not board.turn, move.from_square),
    }
