import asyncio

import polars as pl
import pytest

from plyodds_common import topics
from plyodds_common.bus_memory import MemoryBus
from plyodds_common.events import MATE, Focus, Leverage
from plyodds_common.settings import Settings
from plyodds_common.store import MemoryStore
from plyodds_engine.backlog import Backlog
from plyodds_engine.deeper import Deeper
from plyodds_engine.locate import NoEngineError, find_stockfish
from plyodds_engine.pool import Pool
from plyodds_engine.service import Engine
from plyodds_ingest.pgn import read_pgn
from plyodds_lab.probes import searches_from
from tests.builders import collect, game, heartbeat, stamp, started, uci, until


async def test_a_probe_repeats_exactly_and_speaks_for_the_side_to_move(stockfish):
    async with Pool(stockfish, 1) as pool:
        first = await pool.search(None, uci("e4 e5"))
        await pool.search(None, uci("d4"), nodes=30_000)
        assert await pool.search(None, uci("e4 e5")) == first
        mating = await pool.search(None, uci("f3 e5 g4"))
    assert len(first.scores) == 3
    assert (mating.scores[0], mating.moves[0]) == (MATE - 1, "d8h4")


async def test_probes_equal_those_that_the_model_was_trained_on(stockfish, data):
    name = "train/2023_norway-chess-2023.pgn.zst"
    table = pl.read_parquet(data / "games/probes.parquet").filter(file=name)
    number = table["game"].min()
    moves = (
        next(g for g in read_pgn(data / "games" / name) if g.number == number).parse().play.moves
    )
    async with Pool(stockfish, 2) as pool:
        if pool.name != "Stockfish 15.1":
            pytest.skip(f"the table is Stockfish 15.1's, and this is {pool.name}")
        ours = await asyncio.gather(*(pool.search(None, moves[:ply]) for ply in range(len(moves))))
    assert ours == searches_from(table.filter(game=number).sort("ply"))[: len(moves)]


async def test_an_engine_that_dies_is_replaced(stockfish, tmp_path):
    flaky = tmp_path / "flaky"
    flaky.write_text(
        f"#!/bin/sh\n[ -e {tmp_path}/died ] && exec {stockfish}\ntouch {tmp_path}/died\n"
        "echo uciok; echo readyok; grep -q '^go'\n"
    )
    flaky.chmod(0o755)
    async with Pool(str(flaky), 1) as pool:
        assert (await pool.search(None, ())).depth > 1


def test_with_no_engine_to_be_had_the_message_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(NoEngineError, match=r"no apt-get.*brew install"):
        find_stockfish(Settings(cache=tmp_path, stockfish=None))


def drain(backlog):
    return [(job.game.game, job.ply) for job in iter(backlog.take, None)]


def test_every_newest_position_comes_before_any_skipped_one():
    backlog = Backlog()
    backlog.add(game("e4 e5", game="a"))
    backlog.add(game("d4", game="b"))
    assert drain(backlog) == [("a", 2), ("b", 1), ("a", 0), ("a", 1), ("b", 0)]
    assert backlog.size == 0


def test_work_on_a_corrected_line_is_dropped_and_an_old_revision_ignored():
    backlog = Backlog()
    backlog.add(game("e4 e5 Nf3", revision=1))
    backlog.add(game("e4", revision=3))
    backlog.add(game("e4 e5 Nf3 Nc6", revision=2))
    assert drain(backlog) == [("g", 1), ("g", 0)]


async def test_a_finished_position_never_reaches_the_engine_and_an_illegal_game_is_set_aside(
    stockfish,
):
    bus = MemoryBus()
    engine = Engine(bus, MemoryStore(), Pool(stockfish, 2), Deeper([], 0))
    analyses, letters = collect(bus, topics.ANALYSES), collect(bus, topics.DEAD_LETTERS, "letters")
    async with started(bus, engine):
        await bus.publish(topics.GAMES, game("e4", game="bad", moves=("e2e5",)))
        await bus.publish(topics.GAMES, game("f3 e5 g4 Qh4#"))
        await until(lambda: bus.drained and not engine.busy)
    assert {each.ply: each.search is not None for each in analyses} == {n: n < 4 for n in range(5)}
    assert "illegal" in letters[0].error


async def test_a_restarted_engine_finishes_what_it_had_acknowledged(stockfish):
    store, bus = MemoryStore(), MemoryBus()
    Engine(
        bus, store, Pool(stockfish, 1), Deeper([], 0)
    )  # takes the game, and dies before any work
    async with started(bus):
        await bus.publish(topics.GAMES, game("e4 e5"))
        await until(lambda: bus.drained)
    bus = MemoryBus()
    analyses = collect(bus, topics.ANALYSES)
    async with started(bus, Engine(bus, store, Pool(stockfish, 1), Deeper([], 0))):
        await until(lambda: len(analyses) == 3)
    assert sorted(each.ply for each in analyses) == [0, 1, 2]


def test_spare_time_goes_round_the_boards_in_focus_and_never_to_an_unpaced_replay():
    backlog, deeper = Backlog(), Deeper([40_000, 20_000], boards=2)
    for name in "abc":
        backlog.add(game("e4", game=name))
    for job in iter(backlog.take, None):
        backlog.finish(job)
    boards = (Leverage(game=name, leverage=share) for name, share in (("b", 0.2), ("c", 0.3)))
    deeper.on_focus(Focus(**stamp(), boards=tuple(boards)))
    deeper.on_status(heartbeat(0, paced=False))
    assert deeper.take(backlog.newest_positions()) is None
    deeper.on_status(heartbeat(0))
    jobs = iter(lambda: deeper.take(backlog.newest_positions()), None)
    expected = [("c", 20_000), ("b", 20_000), ("c", 40_000), ("b", 40_000)]
    assert [(job.game.game, job.nodes) for job in jobs] == expected


async def test_the_newest_position_is_searched_deeper_after_the_probes(stockfish):
    bus = MemoryBus()
    analyses = collect(bus, topics.ANALYSES)
    async with started(bus, Engine(bus, MemoryStore(), Pool(stockfish, 1), Deeper([30_000], 1))):
        await bus.publish(topics.STATUS, heartbeat(0))
        await bus.publish(topics.GAMES, game("e4 e5"))
        await until(lambda: len(analyses) == 4)
    assert [(each.ply, each.search.nodes) for each in analyses[::3]] == [(2, 10_000), (2, 30_000)]
