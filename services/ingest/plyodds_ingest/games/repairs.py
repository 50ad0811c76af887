"""The known faults of relayed games, each with its name, and those that one game's text shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from pathlib import Path

import chess

from plyodds_common.chess.clocks import CONTROL_MOVE, Clocks
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Result
from plyodds_ingest import metrics
from plyodds_ingest.pgn.game import Parsed, PgnGame
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.pgn.tags import round_numbers
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad

_CENTRE = ("d4", "d5", "e4", "e5")
_KING_TO_CENTRE = re.compile(r"K(?:[a-h][1-8])?[-x]?[de][45]")


class Repair(StrEnum):
    """A kind of fault in a relayed game that is made good or worked around."""

    CORRECTED_MOVE = auto()
    WITHDRAWN_MOVE = auto()
    KINGS_IN_CENTRE = auto()
    ILLEGAL_MOVE = auto()
    TEXT_CUT = auto()
    DROPPED_UPDATE = auto()
    MISSING_CLOCK = auto()
    ZERO_CLOCK = auto()
    FROZEN_CLOCK = auto()
    JUMPING_CLOCK = auto()
    LATE_BONUS = auto()
    ELAPSED_TIME = auto()
    INFERRED_TIME_CONTROL = auto()
    RESULT_BEFORE_LAST_MOVES = auto()
    CHANGED_RESULT = auto()
    MISSING_RESULT = auto()
    FORFEIT = auto()
    DOUBLE_FORFEIT = auto()
    SWAPPED_COLOURS = auto()
    ORPHANED_BOARD = auto()
    MISSING_RATING = auto()
    MISSING_DATE = auto()
    MISSING_ROUND = auto()
    FEDERATION_AS_TEAM = auto()


class RepairCounts:
    """How many games have needed each kind of repair."""

    def __init__(self) -> None:
        self.counts: Counter[Repair] = Counter()
        self._noted: defaultdict[str, set[Repair]] = defaultdict(set)

    def note(self, game: str, repairs: Iterable[Repair]) -> None:
        for repair in repairs:
            if repair not in self._noted[game]:
                self._noted[game].add(repair)
                self.counts[repair] += 1
                metrics.REPAIRS.labels(repair).inc()

    def __str__(self) -> str:
        return ", ".join(f"{kind} {count:,}" for kind, count in self.counts.most_common())


def mend(parsed: Parsed) -> tuple[Play, list[Repair]]:
    """The game as it should be published, and what was done to make it so."""
    play, repairs = parsed.play, [Repair.ELAPSED_TIME] * parsed.elapsed
    changes: dict[str, object] = {}
    if "illegal_move" in play.flags:
        repairs.append(_why_unplayable(parsed))
        if repairs[-1] != Repair.ILLEGAL_MOVE:
            changes["flags"] = ()
    elif parsed.cut:
        repairs.append(Repair.TEXT_CUT)
    if 0 in play.clocks:
        repairs.append(Repair.ZERO_CLOCK)
        changes["clocks"] = tuple(reading or None for reading in play.clocks)
    if not (play.white.rating and play.black.rating):
        repairs.append(Repair.MISSING_RATING)
    return play.model_copy(update=changes) if changes else play, repairs


def _why_unplayable(parsed: Parsed) -> Repair:
    if len(parsed.unread) <= 2 and all(map(_KING_TO_CENTRE.fullmatch, parsed.unread)):
        return Repair.KINGS_IN_CENTRE
    return Repair.TEXT_CUT if parsed.cut and len(parsed.unread) == 1 else Repair.ILLEGAL_MOVE


def first_plies(play: Play, plies: int) -> Play:
    if plies >= len(play.moves):
        return play
    so_far = {"moves": play.moves[:plies], "clocks": play.clocks[:plies], "flags": ()}
    return play.model_copy(update=so_far)


def ends_with_king_in_centre(play: Play) -> bool:
    """Whether the last move could be a king put in the centre, to tell the board the result."""
    if not play.moves or play.moves[-1][2:] not in _CENTRE:
        return False
    board = chess.Board(play.start_fen) if play.start_fen else None
    kings = set(map(chess.square_name, chess.SquareSet(board.kings))) if board else {"e1", "e8"}
    for move in play.moves:
        if move[:2] in kings:
            kings ^= {move[:2], move[2:4]}
    return play.moves[-1][2:] in kings


def ends_with_result_signal(play: Play) -> bool:
    """Nobody presses the clock after putting a king in the centre."""
    return any(play.clocks) and play.clocks[-1] is None and ends_with_king_in_centre(play)


def result_faults(play: Play, result: Result) -> Iterator[Repair]:
    if result == "0-0":
        yield Repair.DOUBLE_FORFEIT
    elif result != "*" and len(play.moves) < 2 and not play.flags:
        yield Repair.FORFEIT


def clock_faults(play: Play) -> set[Repair]:
    """What `Clocks` makes good as it reads them. The readings are published as they came."""
    if not any(play.clocks):
        return {Repair.MISSING_CLOCK} if len(play.moves) > 1 else set()
    found = set() if all(play.clocks) else {Repair.MISSING_CLOCK}
    clocks = Clocks.of(play)
    for ply, reading in enumerate(play.clocks):
        white = ply % 2 == 0  # only alternation matters here
        before = clocks.white if white else clocks.black
        clocks = clocks.after(white, reading)
        side = clocks.white if white else clocks.black
        if side.bonuses and not before.bonuses:
            found |= {Repair.LATE_BONUS} if side.moves > CONTROL_MOVE + 1 else set()
        elif side.doubted:
            found.add(Repair.JUMPING_CLOCK)
        elif reading and side.left is None:
            found.add(Repair.FROZEN_CLOCK)
    if not clocks.control.periods:
        found.add(Repair.INFERRED_TIME_CONTROL)
    return found


def repairs_of(game: PgnGame, team_event: bool) -> set[Repair]:
    """All that a finished file shows to be wrong with one of its games."""
    play, mended = mend(game.parse())
    found, result = set(mended), game.result
    if ends_with_result_signal(play):
        found.add(Repair.KINGS_IN_CENTRE)
        play = first_plies(play, len(play.moves) - 1)
    lacking = {
        Repair.MISSING_RESULT: result == "*",
        Repair.MISSING_DATE: game.day is None,
        Repair.MISSING_ROUND: round_numbers(game.tags)[0] is None,
        Repair.FEDERATION_AS_TEAM: not team_event and bool(game.white.team or game.black.team),
    }
    found |= {repair for repair, applies in lacking.items() if applies}
    return found | clock_faults(play) | set(result_faults(play, result))


def count_repairs(path: Path) -> tuple[int, Counter[str]]:
    """A file's games, and how many need each repair."""
    games = list(read_pgn(path))
    team_event = why_not_an_olympiad(games) is None
    return len(games), Counter(str(r) for game in games for r in repairs_of(game, team_event))
