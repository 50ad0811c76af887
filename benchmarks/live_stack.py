"""The whole product following a generated Olympiad from stand-in sources, on either transport.

The teams and books are generated; the moves and clocks are those of the games that it is given.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import chess

from benchmarks.clocked_round import Board
from benchmarks.peak_memory import resident_bytes
from plyodds_common.messages import Play, topics
from plyodds_common.tournament import model as official
from plyodds_dashboard.journal.writer import read_journal
from plyodds_ingest.games.repairs import first_plies
from plyodds_ingest.settings import source_cache
from tests.support.builders import swiss, with_round_under_way
from tests.support.deployment import Deployment
from tests.support.mocks.chess_results import ChessResults
from tests.support.mocks.lichess import Lichess, pgn
from tests.support.mocks.polymarket import Polymarket, contract
from tests.support.mocks.server import served
from tests.support.servers import fetch, free_ports, kafka_server, redis_server, running, wait_for

TEAMS, ROUNDS, TOURS, CONTRACTS = 200, 11, 4, 45
_BOARDS_A_TOUR = 100


def written_moves(board: Board) -> list[str]:
    position, play = chess.Board(), board.play
    return [
        position.san_and_push(chess.Move.from_uci(move))
        + (f" {{[%clk {time.strftime('%H:%M:%S', time.gmtime(clock))}]}}" if clock else "")
        for move, clock in zip(play.moves, play.clocks, strict=True)
    ]


@cache
def played_round(number: int) -> official.RoundSheet:
    """With its line-ups, and games that add up to each match's score."""
    lined_up = with_round_under_way(swiss(TEAMS, number - 1)).rounds[-1]
    sheet, matches = swiss(TEAMS, number).rounds[-1], []
    for seated, match in zip(lined_up.matches, sheet.matches, strict=True):
        lead, boards = int(2 * match.white_gp) - 4, []
        for board in seated.boards:
            decisive = board.board <= abs(lead)
            white_wins = (lead > 0) == (board.white.team == match.white)
            result = ("1-0" if white_wins else "0-1") if decisive else "1/2-1/2"
            boards.append(board.model_copy(update={"result": result}))
        matches.append(match.model_copy(update={"boards": tuple(boards)}))
    ended: official.RoundSheet = sheet.model_copy(update={"matches": tuple(matches)})
    return ended


def unplayed(sheet: official.RoundSheet) -> official.RoundSheet:
    return official.RoundSheet(matches=tuple(m.unplayed() for m in sheet.matches), byes=sheet.byes)


@dataclass
class Stack:
    boards: Sequence[Board]
    folder: Path
    lichess: Any = field(default_factory=Lichess)
    site: Any = field(default_factory=ChessResults)
    urls: dict[str, str] = field(default_factory=dict)  # by service
    pids: dict[str, int] = field(default_factory=dict)  # likewise
    seats: list[official.Board] = field(default_factory=list)  # with the results to come
    sent_at: dict[tuple[str, int], float] = field(default_factory=dict)  # by game and ply
    round: int = 0

    def __post_init__(self) -> None:
        self._moves = [written_moves(board) for board in self.boards]
        self.lichess.chunk, self.lichess.on_send = 2**16, self._note
        for tour in range(TOURS):
            ids = [f"Round{tour}{number:02}" for number in range(1, ROUNDS + 1)]
            self.lichess.add_tour(f"Tour000{tour}", f"Open | Matches {tour}+", ids)

    def begin(self, number: int) -> None:
        *past, ended = map(played_round, range(1, number + 1))
        self.round = number
        self.site.tournament = replace(swiss(TEAMS), rounds=(*past, unplayed(ended)))
        self.seats = [board for match in ended.matches for board in match.boards]
        for tour in range(TOURS):
            for earlier in range(1, number):
                self.lichess.end(f"Round{tour}{earlier:02}")
            self.lichess.begin(f"Round{tour}{number:02}")

    def push(self, place: int, ply: int, result: str = "*") -> None:
        seat, round_id = self.seats[place], f"Round{place // _BOARDS_A_TOUR}{self.round:02}"
        tags = {"WhiteTeam": seat.white.team, "BlackTeam": seat.black.team}
        tags["Note"] = f"<{seat.game} {ply}>"
        moves = " ".join(self._moves[place][:ply])
        text = pgn(moves, result, seat.white.name, seat.black.name, **tags)
        self.lichess.push(round_id, f"G{self.round:02}{place:05}", text)

    def is_streaming(self) -> bool:
        streamed = {each for rounds, _ in self.lichess.streams for each in rounds}
        return all(f"Round{tour}{self.round:02}" in streamed for tour in range(TOURS))

    def play_to(self, game: str, ply: int) -> Play:
        place = [seat.game for seat in self.seats].index(game)
        return first_plies(self.boards[place].play, ply)

    def metric(self, *names: str) -> float:
        """Summed over the names, their labels and the processes."""
        lines = (x for url in {*self.urls.values()} for x in fetch(f"{url}/metrics")[1].split("\n"))
        return sum(float(x.split()[-1]) for x in lines if x.startswith(tuple(names)))

    def settle(self, quiet_polls: int = 3) -> None:
        """Wait until no work is queued. Polls are counted, as a busy process is slow to answer."""
        quiet, games = 0, None
        while quiet < quiet_polls:
            time.sleep(1)
            before, games = games, self.metric('plyodds_messages_published_total{topic="games"}')
            arriving = games != before or any(waiting for _, waiting in self.lichess.streams)
            queued = self.metric("plyodds_engine_backlog", "plyodds_consumer_lag") > 20
            quiet = 0 if arriving or queued else quiet + 1

    def memory(self) -> str:
        whole = sum(map(resident_bytes, self.pids.values())) / 1e6
        own = {name: resident_bytes(pid, with_files=False) / 1e6 for name, pid in self.pids.items()}
        parts = ", ".join(f"{name} {megabytes:.0f}" for name, megabytes in own.items())
        return f"{whole:.0f} MB ({sum(own.values()):.0f} without mapped files: {parts})"

    def _note(self, text: str) -> None:
        if text.count("[Note") == 1:
            game, ply = text.partition("<")[2].partition(">")[0].split()
            self.sent_at.setdefault((game, int(ply)), time.time())


@contextmanager
def live_stack(boards: Sequence[Board], folder: Path, kafka: bool, number: int) -> Iterator[Stack]:
    stack, market = Stack(boards, folder), Polymarket()
    stack.begin(number)
    teams = [team.name for team in stack.site.tournament.teams[:CONTRACTS]]
    market.list_event("w", *(contract(team, str(n)) for n, team in enumerate(teams)))
    for asset in range(CONTRACTS):
        market.set_book(str(asset), ["0.02"], ["0.05"])
    event, tours = folder / "event.toml", list(stack.lichess.tours)
    event.write_text(f'id = "bench"\nlichess = {tours}\nchess_results = 1\npolymarket = ["w"]\n')
    with ExitStack() as held:
        lichess, site, venue = (
            held.enter_context(served(mock.routes()))
            for mock in (stack.lichess, stack.site, market)
        )
        for url in (lichess, site):  # or a later run on the same port would take up their pages
            held.callback(shutil.rmtree, source_cache(url), ignore_errors=True)
        settings = {
            **{"LICHESS_URL": lichess, "LICHESS_TOKEN": "none", "LOOK_UP_AGES": "false"},
            **{"CHESS_RESULTS_URL": site, "CHESS_RESULTS_GAP_SECONDS": "0"},
            **{"GAMMA_URL": venue, "CLOB_URL": venue, "CLOB_SOCKET_URL": f"ws{venue[4:]}/ws"},
        }
        os.environ.update({f"PLYODDS_{name}": value for name, value in settings.items()})
        (_deployed if kafka else _embedded)(stack, held, event)
        race = f"{stack.urls['dashboard']}/api/v1/race"
        wait_for(lambda: fetch(race)[0] == 200, "title odds")
        # A service that had been running all along would not still be filling these in.
        wait_for(lambda: len(_states_forecast(folder)) > number, "the earlier rounds' odds", 300)
        yield stack


def _states_forecast(folder: Path) -> set[str]:
    time.sleep(1)
    return {each["state"] for each in read_journal(folder / "data", topics.FORECASTS)}


def _deployed(stack: Stack, held: ExitStack, event: Path) -> None:
    kafka, redis = (held.enter_context(s(stack.folder)) for s in (kafka_server, redis_server))
    deployed = held.enter_context(Deployment(kafka, redis, stack.folder))
    deployed.start_consumers(event)
    deployed.start("ingest", event)
    stack.urls = {name: f"http://127.0.0.1:{deployed.ports[name]}" for name in deployed.processes}
    stack.pids = {name: process.pid for name, process in deployed.processes.items()}


def _embedded(stack: Stack, held: ExitStack, event: Path) -> None:
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "plyodds", "live", event, "--port", str(port)]
    command += ["--data", stack.folder / "data"]
    stack.pids = {"embedded": held.enter_context(running(command, stack.folder / "live.log")).pid}
    stack.urls = {"dashboard": f"http://127.0.0.1:{port}"}
