"""The games that the lab learns from, and which of them can be trusted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import chess

from plyodds_common.chess.time_control import SHORTEST_CLASSICAL_SECONDS
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Result
from plyodds_ingest.pgn.game import Parsed, PgnGame
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.squads import PlayerList

OUTCOMES: dict[Result, int] = {"1-0": 0, "1/2-1/2": 1, "0-1": 2}

_PLAUSIBLE_RATINGS = range(1000, 2900)
_PLAUSIBLE_SITE_RATINGS = range(1000, 3500)
_CENTRE = ("d4", "d5", "e4", "e5")


def pgn_files(paths: Sequence[Path]) -> list[Path]:
    """The files given, and the PGN files in the folders given."""
    files = []
    for path in paths:
        found = sorted(path.rglob("*.[pP][gG][nN]*")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no PGN files")
        files += found
    return files


def year_in_name(path: Path) -> int | None:
    """For a file whose games have no dates."""
    found = re.search(r"(?:19|20)\d\d", path.name)
    return int(found[0]) if found else None


def listed_games(path: Path) -> list[tuple[str, int]]:
    """From a table: the end of each game's file's path, and its number in the file."""
    rows = read_table(path, ["file", "game"])
    return [(row.required_text("file"), row.required_whole("game")) for row in rows]


def finished_games(path: Path) -> Iterator[PgnGame]:
    """Those between rated people, at any speed."""
    for game in read_pgn(path):
        players = game.white, game.black
        rated = all(p.rating in _PLAUSIBLE_SITE_RATINGS and p.title != "BOT" for p in players)
        if rated and game.result in OUTCOMES and not game.unplayed:
            yield game


def classical_games(path: Path) -> Iterator[PgnGame]:
    return filter(is_classical, finished_games(path))


def is_classical(game: PgnGame) -> bool:
    """And with FIDE's ratings. A game with no clocks is taken to be classical."""
    clock = re.search(r"%clk\s+(\d+):(\d+):", game.movetext)
    slow = clock is None or 3600 * int(clock[1]) + 60 * int(clock[2]) >= SHORTEST_CLASSICAL_SECONDS
    return slow and plausibly_rated(heading(game, None))


def least_rating(game: PgnGame) -> int:
    return min(game.white.rating or 0, game.black.rating or 0)


def plausibly_rated(play: Play) -> bool:
    return play.white.rating in _PLAUSIBLE_RATINGS and play.black.rating in _PLAUSIBLE_RATINGS


def heading(game: PgnGame, birth_years: PlayerList | None) -> Play:
    """A game's players and year, without the cost of reading its moves."""
    play = Play(white=game.white, black=game.black, year=game.year)
    return birth_years.with_ages(play) if birth_years else play


def without_result_signal(parsed: Parsed) -> Parsed:
    """Drop the last moves if they are kings put in the centre, which tells a board the result."""
    play, plies = parsed.play, len(parsed.play.moves)
    if not any(play.clocks):
        return parsed
    while plies and play.clocks[plies - 1] is None and _king_to_centre(play, plies):
        plies -= 1
    kept = play.model_copy(update={"moves": play.moves[:plies], "clocks": play.clocks[:plies]})
    return replace(parsed, play=kept, evals=parsed.evals[:plies])


def _king_to_centre(play: Play, ply: int) -> bool:
    if play.moves[ply - 1][2:4] not in _CENTRE:
        return False
    board = chess.Board(play.start_fen or chess.STARTING_FEN)
    for move in play.moves[:ply]:
        board.push(chess.Move.from_uci(move))
    return board.piece_type_at(board.peek().to_square) == chess.KING
