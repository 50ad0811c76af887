"""One game of a PGN. Its tags are read at once, and its moves only on demand."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import chess

from plyodds_common.chess.clocks import Clocks
from plyodds_common.chess.time_control import Speed, TimeControl
from plyodds_common.messages import MAX_PLIES, Play
from plyodds_common.tournament.model import Player, Result
from plyodds_common.tournament.notation import WrittenResult, read_result
from plyodds_ingest.pgn import tags as tagged
from plyodds_ingest.pgn.elapsed import clocks_from_elapsed
from plyodds_ingest.pgn.move_reader import MoveReader
from plyodds_ingest.pgn.movetext import RESULT, MainLine, main_line, without_comments

_RESULT_AT_END = re.compile(rf"(?<![^\s)])({RESULT})$")
_RESULT_ALONE = re.compile(r"0-0|[-+][-:/ ]{0,3}[-+]")  # after moves, castling or an assessment
_NAMING_TAGS = ("event", "round", "stage", "chaptername", "broadcasturl")
_STANDARD_VARIANTS = {"", "standard", "chess", "normal", "classical", "from position"}


@dataclass(frozen=True)
class Parsed:
    """A game once its moves have been read."""

    play: Play
    evals: tuple[int | None, ...]  # the file's %eval after each move, in centipawns for White
    fault: str | None  # why the moves stop early
    unread: tuple[str, ...] = ()  # the moves from there on, as written
    cut: bool = False  # the text breaks off, with no result or `*`
    elapsed: bool = False  # the clocks were worked out from %emt


@dataclass(frozen=True)
class PgnGame:
    """One game's tags and text."""

    number: int  # in its file, from 1
    headers: dict[str, str]
    movetext: str
    place: str = field(default="", compare=False)  # its file and line, for messages
    part: int = 0  # which of an event's files or tours it is from; each may count rounds anew

    @cached_property
    def tags(self) -> dict[str, str]:
        """The headers, with their names in lower case."""
        return {sys.intern(name.lower()): value for name, value in self.headers.items()}

    @property
    def label(self) -> str:
        return f"{self.brief} at {self.place}" if self.place else self.brief

    @property
    def brief(self) -> str:
        return f"game {self.number} ({self.white.name} - {self.black.name})"

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset((self.white.name, self.black.name))

    @cached_property
    def white(self) -> Player:
        return tagged.player(self.tags, "white")

    @cached_property
    def black(self) -> Player:
        return tagged.player(self.tags, "black")

    @property
    def result(self) -> Result:
        return self._written_result.result

    @property
    def forfeited(self) -> bool:
        """Whether its result or its Termination tag says so. Having no moves is not enough."""
        return self._written_result.forfeit and self.result != "*"

    @cached_property
    def _written_result(self) -> WrittenResult:
        in_tags = tagged.result(self.tags)
        if in_tags.result != "*":
            return in_tags
        in_text = _closing_result(self._bare_movetext())
        return WrittenResult(in_text.result, in_text.forfeit or in_tags.forfeit)

    @property
    def doubts(self) -> list[str]:
        """What is wrong in its tags, and what is made of it."""
        found = [f"{fault}; it is taken as unknown" for fault in tagged.unreadable(self.tags)]
        last_word = self.movetext[-9:].rpartition(" ")[2]
        if last_word in ("1-0", "0-1", "1/2-1/2") and last_word != self.result:
            found.append(f"its moves end in {last_word}, but its Result tag counts: {self.result}")
        return found

    @property
    def unplayed(self) -> bool:
        """Whether Black never moved, as in a forfeit."""
        return self.length < 2

    @property
    def awaited(self) -> bool:
        """Whether it is only listed, as broadcasts list tie-breaks that may never be needed."""
        return self.result == "*" and not self.length

    @property
    def placeholder(self) -> bool:
        """What Lichess sends for a round with no games."""
        return self.white.name == self.black.name == "?" and self.unplayed

    @cached_property
    def length(self) -> int:
        """About as many as its plies, without the cost of reading them."""
        return len(re.findall(r"[a-hA-H][1-8]", self._bare_movetext()))

    def with_tags(self, changed: Mapping[str, str]) -> "PgnGame":
        if all(self.tags.get(name.lower(), "") == value for name, value in changed.items()):
            return self
        replaced = {name.lower() for name in changed}
        kept = {name: text for name, text in self.headers.items() if name.lower() not in replaced}
        return replace(self, headers=kept | dict(changed))

    def in_round(self, number: int) -> "PgnGame":
        if tagged.round_numbers(self.tags)[0] == number:
            return self
        return self.with_tags({"Round": str(number)})

    def without_moves(self) -> "PgnGame":
        """All that a tournament needs of it: its tags, its result, and whether it was played."""
        played = "" if self.unplayed else "1. e4 e5 "
        result = f"{self.result} forfeit" if self.forfeited else self.result
        control = {"TimeControl": self.fast_control} if self.fast_control else {}
        return replace(self.with_tags({"Result": result} | control), movetext=played)

    @cached_property
    def round_and_table(self) -> tuple[int | None, int | None]:
        """From the Round tag, or else from a title or an address that names the round."""
        number, table = tagged.round_numbers(self.tags)
        return number or tagged.named_round(self.tags), table

    @property
    def year(self) -> int | None:
        return tagged.year(self.tags)

    @property
    def day(self) -> date | None:
        return tagged.day(self.tags)

    def number_tag(self, name: str) -> int | None:
        """A tag's positive whole number; 0, `-` and `?` all mean unknown."""
        found = re.fullmatch(r"(\d{1,10})(\.0+)?", self.tags.get(name, ""))
        return (int(found[1]) or None) if found else None

    @property
    def refusal(self) -> str | None:
        """Why it is not a game of standard chess, if it is not."""
        variant, fen = self.tags.get("variant", ""), self.tags.get("fen")
        if variant.lower() not in _STANDARD_VARIANTS:
            return f"{variant} is not standard chess"
        try:
            if not fen or chess.Board(fen).is_valid():
                return None
            if _is_chess960(fen):
                return "Chess960 is not standard chess"
        except ValueError:
            return f"unreadable start position: {fen}"
        return f"impossible start position: {fen}"

    @property
    def heading(self) -> Play:
        """The players, year and time control, without the cost of reading the moves."""
        named = " ".join(self.tags.get(tag, "") for tag in _NAMING_TAGS)
        # The site's own games have its ratings; those that it relays have FIDE's, and their ids.
        on_site = self.tags.get("site", "").lower() == "chess.com" and not self.white.fide_id
        play = Play(white=self.white, black=self.black, site_ratings=on_site, year=self.year)
        control = self.tags.get("timecontrol") or None
        return play.with_time_control(control, armageddon="armageddon" in named.lower())

    @cached_property
    def opening_clocks(self) -> Clocks:
        """The clocks after the first few moves, which show the kind of game."""
        clocks = Clocks(self.heading.control or TimeControl(), set_up="fen" in self.tags)
        for ply, reading in enumerate(main_line(self.movetext[:2000]).clocks()[:24]):
            clocks = clocks.after(ply % 2 == 0, reading)
        return clocks

    @property
    def speed(self) -> Speed | None:
        """By its clocks or its control; or else the one speed that its Event tag names."""
        clocks = self.opening_clocks
        if clocks.base or clocks.control.periods:
            return clocks.speed
        named = tagged.named_speeds(self.tags.get("event", ""))
        return named[0] if len(named) == 1 else None

    @property
    def fast_control(self) -> str | None:
        """A rapid or blitz game's time control: its tag, or else what its clocks show."""
        clocks = self.opening_clocks
        if clocks.speed == "classical" or clocks.armageddon:
            return None
        if clocks.control.periods or not clocks.base:
            return self.tags.get("timecontrol")
        return f"{max(round(clocks.base / 60), 1)} min + {clocks.increment:g} sec"

    def parse(self, reader: MoveReader | None = None) -> Parsed:
        """Given the `reader` of an earlier text of this game, only new moves cost any work."""
        heading = self.heading
        if refusal := self.refusal:
            return Parsed(heading.model_copy(update={"flags": ("unsupported",)}), (), refusal)
        fen = self.tags.get("fen")
        start_fen = fen if fen and chess.Board(fen) != chess.Board() else None
        line = self._main_line(black_starts=" b " in f"{start_fen} ")
        moves, fault = (reader or MoveReader()).read(start_fen, line.sans)
        plies = len(moves)
        too_long = len(line.sans) > plies and not fault
        fault = f"it has more than {MAX_PLIES:,} plies" if too_long else fault or line.fault
        flags = ("too_long",) if too_long else ("illegal_move",) if fault else ()
        clocks = line.clocks()[:plies]
        elapsed = "%emt" in self.movetext and not any(clocks)
        if elapsed:
            clocks = clocks_from_elapsed(line.elapsed()[:plies], heading.control)
        played = {"start_fen": start_fen, "moves": moves, "clocks": tuple(clocks), "flags": flags}
        return Parsed(
            play=heading.model_copy(update=played),
            evals=tuple(line.evals()[:plies]) if "%eval" in self.movetext else (None,) * plies,
            fault=fault,
            unread=(*line.sans[plies:], *line.unread),
            cut=bool(line.sans or line.unread) and not line.ended,
            elapsed=elapsed and any(clocks),
        )

    def _main_line(self, black_starts: bool) -> MainLine:
        line = main_line(self.movetext, black_starts)
        # A double forfeit's closing 0-0 would be played as castling.
        if not line.ended and line.sans[-1:] == ["0-0"] and self.result == "0-0":
            return MainLine(line.sans[:-1], line.comments[:-1], ended=True)
        if self.forfeited and not line.sans:
            return MainLine(ended=True)
        return line

    def _bare_movetext(self) -> str:
        return without_comments(self.movetext).strip()


def _closing_result(movetext: str) -> WrittenResult:
    ending = _RESULT_AT_END.search(movetext[-20:]) or _RESULT_ALONE.fullmatch(movetext)
    try:
        return read_result(ending[0] if ending else "*")
    except ValueError:
        return WrittenResult("*")


def _is_chess960(fen: str) -> bool:
    board = chess.Board(fen, chess960=True)
    return board.is_valid() and board.has_chess960_castling_rights()
