"""Small made-up inputs."""

import asyncio
import csv
import io
import os
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice

import chess
import numpy as np

from plyodds.runtime.wiring import DEMO
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Analysis, Forecast, Game, Price, Round, Search, Status, TeamOdds
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.tournament.model import Board, Player, Rules, game_id
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.synthetic.field import synthetic_field, with_round_played
from plyodds_pricer.models.light import Model
from plyodds_simulator.model.scenario import Scenario

MODEL = shipped_ratings().model
SEARCH = Model().card.search  # the kind that the shipped model takes
START = datetime(2030, 1, 1, 12, tzinfo=UTC)
DEMO_PGN = DEMO.with_name("games.pgn.zst")

SHORT_PGN = """\
[Event "Synthetic"]
[Date "2030.01.01"]
[Round "1.1"]
[White "Équipe, A"]
[Black "Player, B"]
[Result "1-0"]
[WhiteElo "2650"]
[BlackElo "2600"]

1. e4 { [%clk 1:30:20] } e5 { [%clk 1:29:00] } 2. Bc4 { [%clk 1:30:00] } Nc6 { [%clk 1:20:00] }
3. Qh5 { [%clk 1:29:00] } Nf6 { [%clk 1:19:00] } 4. Qxf7# { [%clk 1:29:20] } 1-0

[Event "Synthetic"]
[Date "2030.01.01"]
[Round "1.2"]
[White "Player, C"]
[Black "Player, D"]
[Result "1/2-1/2"]
[WhiteElo "2500"]
[BlackElo "2550"]

1. Nf3 Nf6 2. g3 g6 3. Bg2 Bg7 4. O-O O-O 1/2-1/2
"""


def stamp(seconds=0, event="test", feed=1):
    at = START + timedelta(seconds=seconds)
    return {
        "event": event,
        "feed": feed,
        "origin": "synthetic",
        "event_time": at,
        "observed_at": at,
    }


def uci(sans):
    board = chess.Board()
    return tuple(board.push_san(san).uci() for san in sans.split())


def game(sans="", revision=1, seconds=0, clocks=None, event="test", **fields):
    moves = uci(sans)
    players = {"white": Player(name="A", rating=2650), "black": Player(name="B", rating=2600)}
    known = {"game": "g", "round": 1, "moves": moves, "clocks": clocks or (None,) * len(moves)}
    return Game(**stamp(seconds, event) | players | known | fields, revision=revision)


def analysis(of, ply, score=20):
    search = Search(
        kind=SEARCH,
        nodes=10_000,
        depth=8,
        scores=(score, score - 15),
        moves=("a2a3", "h2h3"),
        by_depth=(score,) * 8,
    )
    line = line_hashes(of.start_fen, of.moves)[ply]
    return Analysis(
        **of.stamp(), game=of.game, ply=ply, line=line, engine="Stockfish 15.1", search=search
    )


def price(game, odds, revision=1, seconds=0, **fields):
    shares = dict(zip(("white", "draw", "black"), odds, strict=True))
    shares |= {f"anchor_{name}": share for name, share in shares.items()}
    fixed = {"ply": 40, "line": "", "move": None, "tier": "light", "model": "", "current": True}
    return Price(**stamp(seconds) | shares | fixed | fields, game=game, revision=revision)


def price_of(state, odds, **fields):
    """Of a game's last position."""
    line = line_hashes(state.start_fen, state.moves)[-1]
    own = {"ply": len(state.moves), "line": line, "result": state.result}
    return price(state.game, odds, state.revision, **own | fields)


def forecast(odds, seconds=0, effective_runs=9000, **fields):
    teams = tuple(
        TeamOdds(team=team, p_win=p, p_win_se=0.002, p_top_shared=p, p_medal=1, points=0)
        for team, p in odds.items()
    )
    fields = {"state": "live-1", "runs": 9000, "effective_runs": effective_runs} | fields
    return Forecast(**stamp(seconds), teams=teams, **fields)


def heartbeat(seconds, **fields):
    return Status(**stamp(seconds), source="test", round=1, games=1, games_finished=0, **fields)


def demo_games(count):
    return list(islice(read_pgn(DEMO_PGN), count))


def swiss(teams=24, played=0, rounds=11, seed=0):
    dice = np.random.default_rng(seed)
    tournament = synthetic_field(teams, Rules(rounds=rounds, year=2030), dice)
    for _ in range(played):
        tournament = with_round_played(tournament, MODEL, dice)
    return tournament


def with_round_under_way(tournament):
    """The next round paired, with the strongest four lined up."""
    sheet, number = Scenario.of(tournament, MODEL).current, len(tournament.rounds) + 1
    squads = {team.name: team.squad for team in tournament.teams}
    matches = []
    for match in sheet.matches:
        seats = list(zip(squads[match.white], squads[match.black], strict=True))[:4]
        boards = tuple(
            Board(
                board=n,
                game=game_id(number, match.table, n),
                white=pair[1 - n % 2],
                black=pair[n % 2],
            )
            for n, pair in enumerate(seats, start=1)
        )
        matches.append(match.model_copy(update={"boards": boards}))
    sheet = sheet.model_copy(update={"matches": tuple(matches)})
    return replace(tournament, rounds=(*tournament.rounds, sheet))


def round_messages(tournament, revision=0):
    latest = len(tournament.rounds)
    parts = [{"rules": tournament.rules, "teams": tournament.teams}, *map(dict, tournament.rounds)]
    return [
        Round(**stamp(n - latest), **part, round=n, revision=revision + n + 1, latest_round=latest)
        for n, part in enumerate(parts)
    ]


def plyodds(*arguments, cwd=None, **settings):
    env = os.environ | {f"PLYODDS_{name.upper()}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "plyodds", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=env, cwd=cwd)


def rows_of(*arguments, **settings):
    done = plyodds(*arguments, "--format", "csv", **settings)
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


@asynccontextmanager
async def started(bus, *services):
    await bus.start()
    tasks = [asyncio.create_task(each.run()) for each in (bus, *services)]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
        await bus.stop()


def collect(bus, topic, group="collector", event=None, start="resume"):
    received = []

    async def keep(message):
        if event in (None, message.event):
            received.append(message)

    bus.subscribe(group, start).on(topic, keep)
    return received


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.01)
