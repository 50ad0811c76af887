"""Reading Syzygy and Gaviota tables. This is I/O, so it is done before a game is priced."""

import logging
import lzma
import os
import struct
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import chess
import chess.gaviota
import chess.syzygy

from plyodds_common.chess.board import start_board
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.settings import Settings
from plyodds_pricer.endings.theory import MOST_MEN, Verdict

log = logging.getLogger(__name__)

DEBIAN_GAVIOTA = Path("/usr/share/gaviotatb/gtb4")
_KEPT_VERDICTS = 100_000
_FEWEST_PLIES = 50  # no real game is down to so few men sooner


class Tablebase:
    """The tables on this machine, and the verdicts that have been read from them."""

    def __init__(self, syzygy: Sequence[Path] = (), gaviota: Sequence[Path] = ()) -> None:
        self.verdicts: dict[str, Verdict] = {}  # by EPD
        self._syzygy, self._gaviota = chess.syzygy.Tablebase(), chess.gaviota.PythonTablebase()
        self._lock = threading.Lock()
        self.counts = {
            "Syzygy": sum(_count(folder, "*.rtbw", "SYZYGY") for folder in syzygy),
            "Gaviota": sum(_count(folder, "*.gtb.cp4", "GAVIOTA") for folder in gaviota),
        }
        for folder in syzygy:
            self._syzygy.add_directory(str(folder))
        for folder in gaviota:
            self._gaviota.add_directory(str(folder))

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Debian's Gaviota tables are used unless the setting names others, or is empty."""
        installed = [DEBIAN_GAVIOTA] * DEBIAN_GAVIOTA.is_dir()
        gaviota = installed if settings.gaviota is None else _folders(settings.gaviota)
        return cls(_folders(settings.syzygy or ""), gaviota)

    @classmethod
    def or_empty(cls, settings: Settings) -> Self:
        """Services share their settings, and a folder may be mounted for the engines alone."""
        try:
            return cls.of(settings)
        except InputError as error:
            log.warning("%s, so endings are priced without tables", error)
            return cls()

    def concerns(self, play: Play) -> bool:
        """A quick test of whether `look_up` could have anything to do."""
        return any(self.counts.values()) and bool(play.start_fen or len(play.moves) > _FEWEST_PLIES)

    def look_up(self, play: Play) -> None:
        """Add to `verdicts` the game's positions, and those that its next move could reach."""
        if not self.concerns(play):
            return
        with self._lock:
            for board in _positions(play):
                if board.occupied.bit_count() <= MOST_MEN and board.epd() not in self.verdicts:
                    self._keep(board)

    def probe(self, board: chess.Board) -> Verdict | None:
        """None if the position's table is missing."""
        try:
            if (result := self._syzygy.get_wdl(board)) is not None:
                # A win that the fifty-move rule spoils is a draw.
                result = result if abs(result) == 2 else 0
                plies = self._syzygy.get_dtz(board) if result else None
            elif (result := self._gaviota.get_wdl(board)) is not None:
                # It counts to mate, which is the same only where there is nothing to take.
                bare = min(side.bit_count() for side in board.occupied_co) == 1
                plies = self._gaviota.get_dtm(board) if bare and not board.pawns else None
            else:
                return None
        except (OSError, EOFError, ValueError, IndexError, lzma.LZMAError, struct.error) as error:
            raise InputError(f"a table for {board.epd()} is damaged: {error}") from error
        return Verdict(board.turn == (result > 0) if result else None, abs(plies or 0) or None)

    def _keep(self, board: chess.Board) -> None:
        try:
            verdict = self.probe(board)
        except InputError as error:
            log.error("No tablebase is used from now on: %s", error)
            self.counts, verdict = {}, None
            self._syzygy, self._gaviota = chess.syzygy.Tablebase(), chess.gaviota.PythonTablebase()
        if verdict:
            self.verdicts[board.epd()] = verdict
            if len(self.verdicts) > _KEPT_VERDICTS:
                del self.verdicts[next(iter(self.verdicts))]


def _positions(play: Play) -> Iterator[chess.Board]:
    """As far as the game is legal. It is one board, which moves on."""
    board = start_board(play.start_fen)
    yield board
    for move in map(chess.Move.from_uci, play.moves):
        if not board.is_legal(move):
            return
        board.push(move)
        yield board
    for move in list(board.legal_moves) if board.occupied.bit_count() <= MOST_MEN + 1 else ():
        board.push(move)
        yield board
        board.pop()


def _folders(setting: str) -> list[Path]:
    return [Path(folder).expanduser() for folder in setting.split(os.pathsep) if folder]


def _count(folder: Path, pattern: str, setting: str) -> int:
    count = len(list(folder.glob(pattern)))
    if not count and not (setting == "SYZYGY" and any(folder.glob("*.rtbz"))):
        raise InputError(
            f"PLYODDS_{setting}: {folder} holds no {setting.title()} tables ({pattern})"
        )
    return count
