"""A past round as a script: what became known, and when."""

import logging
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from math import inf

from plyodds_common.errors import InputError
from plyodds_common.messages import Origin, Play
from plyodds_common.tournament.checks import rounds_so_far, why_no_title_odds
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import Board, Match, Result, RoundSheet, Tournament
from plyodds_ingest.event.loader import Event
from plyodds_ingest.event.seating import board_play
from plyodds_ingest.games.repairs import Repair, first_plies, mend
from plyodds_ingest.games.tracker import GameObservation
from plyodds_ingest.individual.swiss import loose_tables
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.replay.move_times import EVEN_PACE_SECONDS, move_times, tempo

log = logging.getLogger(__name__)

_RESULT_DELAY = timedelta(seconds=20)
_UNRELAYED_GAME = timedelta(hours=4)
_BETWEEN_ROUNDS = timedelta(minutes=10)


@dataclass(frozen=True)
class PastGame:
    """A recorded game, with the id and round under which it is replayed."""

    game: str
    round: int
    play: Play
    result: Result
    repairs: Sequence[Repair] = ()  # made in reading it
    relayed: bool = True


@dataclass(frozen=True)
class GameStep:
    """The moment at which a ply, or the result, of a game became known."""

    at: datetime
    past: PastGame
    ply: int
    result: Result = "*"

    def known(self) -> Play:
        """The game as far as this step, and no further."""
        return first_plies(self.past.play, self.ply)

    def report(self) -> GameObservation:
        """A past result is both what the broadcast said and official."""
        past, result = self.past, self.result
        return GameObservation(
            past.game, past.round, self.known(), result, result, relayed=past.relayed
        )


@dataclass(frozen=True)
class MatchStep:
    """The moment at which a match's score, or the next game of a tie, became known."""

    at: datetime
    match: Match  # as far as it is then known


Step = GameStep | MatchStep


@dataclass(frozen=True)
class Script:
    """A round to replay: what was known before it, and its steps in order of time."""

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
    games: int
    plies: int

    def games_by(self, moment: datetime) -> int:
        """How many games were known of by then. A tie's are not, until they begin."""
        return self.games - len(self._later_games) + bisect_right(self._later_games, moment)

    @cached_property
    def _later_games(self) -> list[datetime]:
        firsts = (
            s for s in self.steps if isinstance(s, GameStep) and (s.ply, s.result) == (0, "*")
        )
        return [
            step.at for step in firsts if step.at > self.start and step.past.round == self.round
        ]


def replay_id(event: str, file: EventFile) -> str:
    """Not the event's own, so that a replay can never overwrite the live event."""
    return f"{event}-{'synthetic' if file.synthetic else 'replay'}"


def write_script(event: Event, number: int | None = None, tables: int | None = None) -> Script:
    """Script a round, relaying the moves of only the first `tables` matches or games if given.

    The default round is a tournament's last; other games are all played, round after round.
    """
    before, ranks = None, {}
    no_title_odds = event.unsupported
    if event.tournament:
        number, steps = _tournament_round(event, event.tournament, number, tables)
        before = _before(event.tournament, number)
        ranks = event.tournament.rounds[number - 1].ranks
        no_title_odds = why_no_title_odds(before)
        if not no_title_odds:
            event.warn_of_odds(before)
    else:
        number, steps = _loose_games(event, number, tables)
    start = event.start_of(number)
    game_steps = [step for step in steps if isinstance(step, GameStep) and step.result == "*"]
    origin: Origin = "synthetic" if event.file.synthetic else "replay"
    return Script(
        event=replay_id(event.id, event.file),
        name=event.name,
        origin=origin,
        round=number,
        start=start,
        before=None if no_title_odds else before,
        earlier_ends=[start - timedelta(days=number - n, hours=-8) for n in range(number)],
        ranks=ranks,
        no_title_odds=no_title_odds,
        steps=sorted(steps, key=lambda step: step.at),
        games=sum(step.ply == 0 for step in game_steps),
        plies=sum(step.ply > 0 for step in game_steps),
    )


def _before(tournament: Tournament, number: int) -> Tournament:
    """As it stood when a round began. A match's later games would give away how long it ran."""
    *earlier, sheet = tournament.rounds[:number]
    hidden = {"matches": tuple(match.unplayed() for match in sheet.matches), "ranks": {}}
    known = tournament if tournament.rules.is_match else tournament.after_round(number)
    return replace(known, rounds=(*earlier, sheet.model_copy(update=hidden)))


def _tournament_round(
    event: Event, tournament: Tournament, number: int | None, tables: int | None
) -> tuple[int, list[Step]]:
    paired = max((n for n, sheet in enumerate(tournament.rounds, 1) if sheet.matches), default=0)
    last_game = max(event.seats.values(), key=lambda game: game.number, default=None)
    downloaded = last_game.round_and_table[0] if event.file.lichess and last_game else None
    number = (downloaded or paired) if number is None else number
    sheet = tournament.rounds[number - 1] if 1 <= number <= paired else RoundSheet()
    if not sheet.matches:
        raise InputError(f"{event.path} has no round {number}: {rounds_so_far(paired)}")
    rules, start = tournament.rules, event.start_of(number)
    steps: list[Step] = []
    for place, match in enumerate(sheet.matches):
        relayed = tables is None or place < tables
        if rules.has_teams or not match.boards:
            steps += _match_steps(event, number, match, start, place, relayed)
        else:
            steps += _tie_steps(event, number, match, start, place, relayed)
    return number, steps


def _match_steps(
    event: Event, number: int, match: Match, start: datetime, place: int, relayed: bool
) -> list[Step]:
    """Its boards are played side by side."""
    steps: list[Step] = []
    size = event.required_tournament().rules.boards
    for board in match.boards:
        past = _board_game(event, number, match, board)
        steps += _game_steps(past, start, place * size + board.board, relayed)
    unrelayed = start + _UNRELAYED_GAME + timedelta(seconds=30 * place)
    end = max((step.at for step in steps), default=unrelayed)
    return steps + [MatchStep(end, match)] * match.finished


def _tie_steps(
    event: Event, number: int, match: Match, start: datetime, place: int, relayed: bool
) -> list[Step]:
    """Its games are played one after another, and none is on the sheet before it begins."""
    steps: list[Step] = []
    unplayed = match.unplayed()
    for at, board in enumerate(match.boards):
        if at:
            boards = (*match.boards[:at], board.model_copy(update={"result": "*"}))
            steps.append(MatchStep(start, unplayed.model_copy(update={"boards": boards})))
        steps += _game_steps(_board_game(event, number, match, board), start, place + 1, relayed)
        so_far = unplayed.model_copy(update={"boards": match.boards[: at + 1]})
        over = match.finished and board is match.boards[-1]
        if over or board.result != "*":
            steps.append(MatchStep(steps[-1].at, match if over else so_far))
        start = steps[-1].at + _BETWEEN_ROUNDS
    return steps


def _board_game(event: Event, number: int, match: Match, board: Board) -> PastGame:
    source, tournament = event.seats.get(board.game), event.required_tournament()
    play, repairs = _mended(source) if source else (None, [])
    if board.game in event.swapped:
        repairs.append(Repair.SWAPPED_COLOURS)
    series = tournament.rules.series_of(match, board, tournament.rounds[number - 1].stage)
    play = board_play(board, play, tournament.rules, series)
    return PastGame(board.game, number, play, board.result, repairs, relayed=source is not None)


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
        for place, (game, table) in enumerate(_top_boards_first(by_round[each])):
            play, repairs = _mended(game)
            play = play.model_copy(update={"table": table})
            name = str(game.number)
            result = event.overrides.games.get(name, game.result)
            past = PastGame(name, each, event.birth_years.with_ages(play), result, repairs)
            steps += _game_steps(past, start, place, tables is None or place < tables)
        start = max(step.at for step in steps) + _BETWEEN_ROUNDS
    return rounds[0], steps


def _top_boards_first(games: Sequence[PgnGame]) -> list[tuple[PgnGame, int | None]]:
    """Each with its table. Those that have none come last, in the file's order."""
    return sorted(zip(games, loose_tables(games), strict=True), key=lambda pair: pair[1] or inf)


def _mended(game: PgnGame) -> tuple[Play, list[Repair]]:
    parsed = game.parse()
    play, repairs = mend(parsed)
    if parsed.fault and Repair.KINGS_IN_CENTRE not in repairs:
        log.warning("%s: %s; its moves stop there", game.label, parsed.fault)
    return play, repairs


def _game_steps(past: PastGame, start: datetime, place: int, relayed: bool) -> list[GameStep]:
    # Boards are staggered, or those without clocks would all move at once.
    begun = start + timedelta(seconds=place * 37 % EVEN_PACE_SECONDS) * tempo(past.play)
    times = [begun + timedelta(seconds=seconds) for seconds in move_times(past.play)]
    end = times[-1] + _RESULT_DELAY if times else begun + _UNRELAYED_GAME * tempo(past.play)
    if not relayed:
        times = []
        past = replace(past, play=first_plies(past.play, 0), repairs=(), relayed=False)
    steps = [GameStep(at, past, ply) for ply, at in enumerate([start, *times])]
    if past.result != "*":
        steps.append(GameStep(end, past, len(times), past.result))
    return steps
