"""Playing a game's written moves on a board, cheaply again each time that the game grows."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import chess

from plyodds_common.chess.board import start_board
from plyodds_common.messages import MAX_PLIES
from plyodds_ingest.pgn.piece_letters import EITHER, readings

_FAULTS: dict[type, str] = {
    chess.AmbiguousMoveError: "ambiguous",
    chess.InvalidMoveError: "unreadable",
}


class LegalMoves(NamedTuple):
    """The moves, in UCI, up to the first that cannot be played, and what is wrong with that one."""

    moves: tuple[str, ...]
    fault: str | None


class MoveReader:
    """One game's board, on which only the moves that are new since the last call are played."""

    def __init__(self) -> None:
        self._start_fen: str | None = None
        self._sans: list[str] = []
        self._moves: list[str] = []
        self.board = chess.Board()  # after the last move that could be read

    def read(self, start_fen: str | None, written: Sequence[str]) -> LegalMoves:
        """Where the piece letters fit several languages, the one that plays furthest is meant."""
        written = written[:MAX_PLIES]
        tried = [(self._play(start_fen, sans, written), sans) for sans in readings(written)]
        if len(tried) == 1:
            return tried[0][0]
        best, sans = max(tried, key=lambda each: len(each[0].moves))
        rivals = (legal.moves for legal, _ in tried if len(legal.moves) == len(best.moves))
        agreed = len([*takewhile(lambda ply: len(set(ply)) == 1, zip(*rivals, strict=True))])
        moves, _ = self._play(start_fen, sans[:agreed], written)
        if agreed == len(best.moves):
            return best
        return LegalMoves(moves, self._fault("ambiguous", written[agreed]))

    def _play(self, start_fen: str | None, sans: list[str], written: Sequence[str]) -> LegalMoves:
        if start_fen != self._start_fen or sans[: len(self._sans)] != self._sans:
            self._start_fen, self._sans, self._moves = start_fen, [], []
            self.board = start_board(start_fen)
        board, fault = self.board, None
        for san in sans[len(self._sans) :]:
            try:
                move = _only_legal(board, san) if EITHER in san else board.parse_san(san)
            except ValueError as error:
                fault = self._fault(_FAULTS.get(type(error), "illegal"), written[len(self._sans)])
                break
            self._sans.append(san)
            self._moves.append(board.uci(move))
            board.push(move)
        board.clear_stack()  # it would be most of a running game's memory
        return LegalMoves(tuple(self._moves), fault)

    def _fault(self, kind: str, move: str) -> str:
        return f"{kind} move {self.board.fullmove_number}{'.' if self.board.turn else '...'}{move}"


def _only_legal(board: chess.Board, choices: str) -> chess.Move:
    legal = []
    for san in choices.split(EITHER):
        with suppress(ValueError):
            legal.append(board.parse_san(san))
    if len(legal) != 1:
        raise chess.AmbiguousMoveError if legal else chess.IllegalMoveError
    return legal[0]
