"""Pricing one position that a user has typed."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import chess

from plyodds.tasks.typed_clocks import read_clock, with_last_clocks
from plyodds_common.chess.board import certain_result
from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.messages import PROBE_NODES, Candidate, Continuation, Play, Search
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import Settings
from plyodds_common.tournament.model import Player
from plyodds_common.tournament.notation import read_rating
from plyodds_engine.scheduling.move_choice import shipped_move_choice
from plyodds_engine.stockfish.locate import find_stockfish, stockfish_or_warning
from plyodds_engine.stockfish.pool import Pool
from plyodds_pricer.candidates import price_candidates
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.engine_scales import caveat
from plyodds_pricer.models.full import load_models
from plyodds_pricer.quote import PlyQuote, Quoter

log = logging.getLogger(__name__)
T = TypeVar("T")

_FAULTS = {
    chess.STATUS_MISSING_KING: "a king is missing",
    chess.STATUS_TOO_MANY_KINGS: "there are too many kings",
    chess.STATUS_PAWNS_ON_BACKRANK: "a pawn is on the first or last rank",
    chess.STATUS_OPPOSITE_CHECK: "the side that is not to move is in check",
    chess.STATUS_IMPOSSIBLE_CHECK: "no move gives that check",
    chess.STATUS_INVALID_EP_SQUARE: "no pawn has just passed the en passant square",
    chess.STATUS_TOO_MUCH_MATERIAL: "a side has too many pieces or pawns",
}
_MOST_MOVES = 1_000


@dataclass(frozen=True)
class PositionQuote:
    """One position's odds, and its likely moves if they were asked for."""

    quote: PlyQuote
    candidates: tuple[Candidate, ...]


def typed_position(
    fen: str,
    ratings: Sequence[object] | None,
    clocks: Sequence[object] | None,
    time_control: str | None,
) -> Play:
    """A game that starts at `fen`. Anything that cannot be read is an InputError."""
    white, black = _read_pair("rating", ratings, read_rating)
    play = Play(
        white=Player(name="?", rating=white),
        black=Player(name="?", rating=black),
        start_fen=_read_fen(fen),
    ).with_time_control(time_control)
    if time_control and not play.control:
        raise InputError(
            f"cannot read the time control {time_control!r}; "
            "write it as 180+2, 90+30 or 40/5400+30:1800+30"
        )
    return with_last_clocks(play, _read_pair("clock", clocks, read_clock))


def quote_position(
    play: Play, settings: Settings, model: Path | None, nodes: int, candidates: bool
) -> PositionQuote:
    """`nodes` adds a deeper search, of the position and of each candidate."""
    models, timeline = load_models(settings, model), GameTimeline(play)
    models.tablebase.look_up(play)
    quoter, card = Quoter(models, shipped_ratings().model, timeline), models.light.card
    program = find_stockfish(settings) if candidates else stockfish_or_warning(settings)
    if timeline.positions[0].certain:
        return PositionQuote(quoter.quote(0), ())
    pool = Pool(program, settings.engines, card.search)
    searches, continuations = asyncio.run(_search(pool, play, nodes, candidates))
    if pool.name and (doubt := caveat(pool.name, card.engine)):
        log.warning(doubt)
    for search in filter(None, searches):
        quoter.add_search(0, search, pool.name)
    priced = price_candidates(quoter, timeline, continuations, pool.name)
    return PositionQuote(quoter.quote(0, nodes), priced)


async def _search(
    pool: Pool, play: Play, nodes: int, candidates: bool
) -> tuple[tuple[Search | None, Search | None], list[Continuation]]:
    async def probe_and_deep(*moves: str) -> tuple[Search | None, Search | None]:
        probe = await pool.search(play.start_fen, moves)
        deep = await pool.search(play.start_fen, moves, nodes) if nodes > PROBE_NODES else None
        return probe, deep

    async def continuation(move: str, likelihood: float) -> Continuation:
        board = chess.Board(play.start_fen or chess.STARTING_FEN)
        board.push_uci(move)
        probe, deep = (None, None) if certain_result(board) else await probe_and_deep(move)
        return Continuation(move=move, likelihood=likelihood, probe=probe, deepest=deep)

    async with pool:
        ranking = await pool.rank_moves(play.start_fen, ()) if candidates else ()
        if ranking is None:
            raise UnreachableError(f"{pool.program} does not work, and candidates need it")
        likelihoods = shipped_move_choice().likelihoods(play, ranking) if ranking else {}
        continuations = asyncio.gather(*(continuation(*each) for each in likelihoods.items()))
        return await probe_and_deep(), await continuations


def _read_fen(text: str) -> str | None:
    """None for the usual start. Castling rights that the pieces no longer have are dropped."""
    fields = text.replace("_", " ").split()  # as in a Lichess address
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        raise InputError(f"{text[:100]!r} is not a FEN: {str(error).partition(':')[0]}") from error
    if len(fields) < 2:
        raise InputError("the FEN does not say whose move it is: add w or b after a space")
    status = board.status()
    if fault := next((words for flags, words in _FAULTS.items() if status & flags), None):
        raise InputError(f"the position is impossible: {fault}")
    if max(board.fullmove_number, board.halfmove_clock) > _MOST_MOVES:
        raise InputError(f"the FEN's move counts must be {_MOST_MOVES:,} or less")
    return None if board.fen() == chess.STARTING_FEN else board.fen()


def _read_pair(
    what: str, pair: Sequence[object] | None, read: Callable[[str], T]
) -> tuple[T | None, T | None]:
    def one(side: str, value: object) -> T | None:
        try:
            return None if value is None else read(str(value))
        except ValueError as error:
            raise InputError(f"{side}'s {what} is {value!r}, which {error}") from error

    if pair is not None and (not isinstance(pair, list | tuple) or len(pair) != 2):
        raise InputError(f"give two {what}s, White's and then Black's")
    white, black = pair or (None, None)
    return one("White", white), one("Black", black)
