"""The broadcast's games as they now stand, from a stream and exports that race each other."""

import math
from collections.abc import Container
from dataclasses import dataclass, field, replace

from plyodds_common.messages import Play
from plyodds_ingest.games.repairs import Repair, first_plies, mend
from plyodds_ingest.lichess.rounds import FollowedRound
from plyodds_ingest.lichess.wire import round_and_id
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.move_reader import MoveReader

_STREAM_LAG_SECONDS = 30  # for so long after an export, a shorter game is the stream catching up


@dataclass
class Relayed:
    """One game of a broadcast: its latest text, and its moves once they are mended."""

    id: str  # Lichess's
    round_id: str
    round: int
    regular: bool
    game: PgnGame
    play: Play | None = None  # None if its round is not being priced
    repairs: list[Repair] = field(default_factory=list)
    fault: str | None = None
    streamed_at: float = -math.inf  # in monotonic seconds
    exported_at: float = -math.inf  # when an export last brought news
    reader: MoveReader = field(default_factory=MoveReader)


@dataclass(frozen=True)
class GameChange:
    """How a game differs from its last text."""

    relayed: Relayed
    same_players: bool  # so its board stays as it was
    moves_only: bool  # and so does its match's score
    fault: str | None  # if it is new


class BroadcastState:
    """The latest state of each game of a broadcast, by Lichess's id."""

    def __init__(self) -> None:
        self.games: dict[str, Relayed] = {}

    def take(
        self, followed: FollowedRound, game: PgnGame, asked_at: float | None, now: float
    ) -> GameChange | None:
        """`asked_at` is when its export was asked for, or None if it was streamed."""
        if game.placeholder:
            return None
        of = followed.round
        named = round_and_id(game)
        name = named[1] if named else f"{of.wire.id}-{game.white.name}-{game.black.name}"
        known = self.games.get(name)
        if known and asked_at is not None and known.streamed_at >= asked_at:
            return None
        game = of.placed(game)
        if not followed.priced:
            game = game.without_moves()
        if known and (known.game.headers, known.game.movetext) == (game.headers, game.movetext):
            return None
        new = (
            replace(known, game=game)
            if known
            else Relayed(name, of.wire.id, of.number, of.regular, game)
        )
        if followed.priced and not _read_moves(new, known, asked_at is None, now):
            return None
        self.games[name] = new
        if known and _compared_fields(known) == _compared_fields(new):
            return None
        if asked_at is None:
            new.streamed_at = now
        else:
            new.exported_at = now
            missed = known is not None and followed.streaming
            new.repairs += [Repair.DROPPED_UPDATE] * missed
        before, after = _compared_fields(known) if known else (), _compared_fields(new)
        fault = None if known and known.fault == new.fault else new.fault
        return GameChange(new, before[2:] == after[2:], before[1:] == after[1:], fault)

    def retire(self, followed_rounds: set[str]) -> bool:
        """Keep only the results of other rounds. Returns whether there were any to cut down."""
        old = [e for e in self.games.values() if e.play and e.round_id not in followed_rounds]
        for each in old:
            each.game, each.play, each.reader = each.game.without_moves(), None, MoveReader()
        return bool(old)

    def forget(self, rounds: Container[int], but: Container[str]) -> None:
        """Drop the retired games of these regular rounds, unless their ids are listed."""
        self.games = {
            name: each
            for name, each in self.games.items()
            if each.play or not each.regular or each.round not in rounds or name in but
        }


def _read_moves(new: Relayed, known: Relayed | None, streamed: bool, now: float) -> bool:
    """False if the text knows less than we do, and that is no take-back."""
    parsed = new.game.parse(new.reader)
    new.play, new.repairs = mend(parsed)
    new.fault = parsed.fault if new.play.flags else None
    if parsed.cut and not parsed.unread:  # O-O may be the start of O-O-O
        new.play = first_plies(new.play, len(new.play.moves) - 1)
    if not (known and known.play):
        return True
    moves, old = new.play.moves, known.play.moves
    lagging = streamed and now - known.exported_at < _STREAM_LAG_SECONDS
    behind = len(moves) < len(old) or (new.game.result == "*" != known.game.result)
    return not (old[: len(moves)] == moves and (parsed.cut or (lagging and behind)))


def _compared_fields(relayed: Relayed) -> tuple[object, ...]:
    game = relayed.game
    return relayed.play, game.result, game.white, game.black, game.tags.get("board")
