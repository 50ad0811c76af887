"""A past round as a script: what became known, and when."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from plyodds_common.errors import InputError
from plyodds_common.events import Origin, Play
from plyodds_common.names import fold
from plyodds_common.tournament import (
    Board,
    Match,
    Result,
    RoundSheet,
    Tournament,
    rounds_so_far,
    why_no_title_odds,
)
from plyodds_ingest.event import Event
from plyodds_ingest.pacing import EVEN_PACE_SECONDS, move_times
from plyodds_ingest.pgn import PgnGame
from plyodds_ingest.pgn_tournament import meetings, numbered_boards

log = logging.getLogger(__name__)

_OLYMPIAD_TIME_CONTROL = "40/5400+30:1800+30"
_RESULT_DELAY = timedelta(seconds=20)
_UNRELAYED_GAME = timedelta(hours=4)
_BETWEEN_ROUNDS = timedelta(minutes=10)


@dataclass(frozen=True)
class PastGame:
    game: str
    round: int
    play: Play
    result: Result


@dataclass(frozen=True)
class GameStep:
    at: datetime
    past: PastGame
    ply: int
    result: Result = "*"

    def known(self) -> Play:
        """The game as far as this step, and no further."""
        play = self.past.play
        if self.ply == len(play.moves):
            return play
        so_far = {"moves": play.moves[: self.ply], "clocks": play.clocks[: self.ply], "flags": ()}
        return play.model_copy(update=so_far)


@dataclass(frozen=True)
class MatchStep:
    at: datetime
    match: Match  # with its result


Step = GameStep | MatchStep


@dataclass(frozen=True)
class Script:
    event: str
    name: str
    origin: Origin
    round: int
    start: datetime
    before: Tournament | None  # the earlier rounds, and this one's pairings with no results
    earlier_ends: Sequence[datetime]  # when round 0 and each earlier round were known
    ranks: dict[str, int]  # as published after the round
    no_title_odds: str | None
    steps: Sequence[Step]
    players: dict[str, str]  # by game
    plies: int

    @property
    def games(self) -> int:
        return len(self.players)


def write_script(event: Event, number: int | None = None, tables: int | None = None) -> Script:
    """Script a round, relaying the moves of only the first `tables` matches or games if given.

    The default round is a tournament's last; other games are all played, round after round.
    """
    before, ranks = None, {}
    no_title_odds = event.unsupported
    if event.tournament:
        number, steps = _tournament_round(event, event.tournament, number, tables)
        *earlier, sheet = event.tournament.rounds[:number]
        hidden = {"matches": tuple(match.unplayed() for match in sheet.matches), "ranks": {}}
        paired = sheet.model_copy(update=hidden)
        ranks = sheet.ranks
        before = replace(event.tournament, rounds=(*earlier, paired))
        no_title_odds = why_no_title_odds(before)
    else:
        number, steps = _loose_games(event, number, tables)
    start = event.start_of(number)
    game_steps = [step for step in steps if isinstance(step, GameStep) and step.result == "*"]
    origin: Origin = "synthetic" if event.file.synthetic else "replay"
    return Script(
        event=f"{event.id}-{origin}",  # so that it can never overwrite the live event
        name=event.name,
        origin=origin,
        round=number,
        start=start,
        before=None if no_title_odds else before,
        earlier_ends=[start - timedelta(days=number - n, hours=-8) for n in range(number)],
        ranks=ranks,
        no_title_odds=no_title_odds,
        steps=sorted(steps, key=lambda step: step.at),
        players={
            s.past.game: f"{s.past.play.white.name} - {s.past.play.black.name}" for s in game_steps
        },
        plies=sum(step.ply > 0 for step in game_steps),
    )


def _tournament_round(
    event: Event, tournament: Tournament, number: int | None, tables: int | None
) -> tuple[int, list[Step]]:
    paired = len(tournament.rounds)
    number = paired if number is None else number
    sheet = tournament.rounds[number - 1] if 1 <= number <= paired else RoundSheet()
    if not sheet.matches:
        raise InputError(f"{event.path} has no round {number}: {rounds_so_far(paired)}")
    rules, start = tournament.rules, event.start_of(number)
    of_round = (game for game in event.games if game.round_and_table[0] == number)
    sources = {
        frozenset(map(fold, sides)): dict(numbered_boards(games, rules.boards))
        for (_, sides), games in meetings(of_round, rules.format == "olympiad").items()
    }
    steps: list[Step] = []
    for place, match in enumerate(sheet.matches):
        games = sources.get(frozenset(map(fold, (match.white, match.black))), {})
        relayed = tables is None or place < tables
        end = start if match.boards else start + _UNRELAYED_GAME + timedelta(seconds=30 * place)
        for board in match.boards:
            play = _board_play(board, games.get(board.board), tournament)
            past = PastGame(board.game, number, play, board.result)
            own = _game_steps(past, start, place * rules.boards + board.board, relayed)
            steps += own
            end = max(end, own[-1].at)
        if match.finished:
            steps.append(MatchStep(end, match))
    return number, steps


def _board_play(board: Board, source: PgnGame | None, tournament: Tournament) -> Play:
    known = {"white": board.white, "black": board.black, "year": tournament.rules.year}
    play = _parsed(source) if source else Play.model_validate(known)
    if tournament.rules.format == "olympiad" and not play.time_control:
        return play.model_copy(update=known | {"time_control": _OLYMPIAD_TIME_CONTROL})
    return play.model_copy(update=known)


def _loose_games(event: Event, number: int | None, tables: int | None) -> tuple[int, list[Step]]:
    by_round: dict[int, list[PgnGame]] = {}
    for game in event.games:
        by_round.setdefault(game.round_and_table[0] or 1, []).append(game)
    if not by_round:
        raise InputError(f"{event.path} has no games to replay, and {event.unsupported}")
    if number is not None and number not in by_round:
        held = ", ".join(map(str, sorted(by_round)))
        raise InputError(f"{event.path} has no round {number}: it has rounds {held}")
    rounds = sorted(by_round) if number is None else [number]
    steps: list[Step] = []
    start = event.start_of(rounds[0])
    for each in rounds:
        for place, game in enumerate(by_round[each]):
            play = event.birth_years.with_ages(_parsed(game))
            past = PastGame(str(game.number), each, play, game.result)
            steps += _game_steps(past, start, place, tables is None or place < tables)
        start = max(step.at for step in steps) + _BETWEEN_ROUNDS
    return rounds[0], steps


def _parsed(game: PgnGame) -> Play:
    parsed = game.parse()
    if parsed.fault:
        log.warning("%s: %s; its moves stop there", game.label, parsed.fault)
    return parsed.play


def _game_steps(past: PastGame, start: datetime, place: int, relayed: bool) -> list[GameStep]:
    # Boards are staggered, or those without clocks would all move at once.
    begun = start + timedelta(seconds=place * 37 % EVEN_PACE_SECONDS)
    times = [begun + timedelta(seconds=seconds) for seconds in move_times(past.play)]
    end = times[-1] + _RESULT_DELAY if times else begun + _UNRELAYED_GAME
    if not relayed:
        times = []
        past = replace(past, play=past.play.model_copy(update={"moves": (), "clocks": ()}))
    steps = [GameStep(at, past, ply) for ply, at in enumerate([start, *times])]
    if past.result != "*":
        steps.append(GameStep(end, past, len(times), past.result))
    return steps
