"""Stockfish, its faults, and the worker around it."""

import asyncio
import shutil
import subprocess
import sys

import polars as pl
import pytest

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import InputError
from plyodds_common.messages import MATE, ONE_LINE, SEARCH_KINDS, topics
from plyodds_common.settings import Settings
from plyodds_common.store.keys import snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_engine.stockfish.engine import Stockfish
from plyodds_engine.stockfish.handover import Handover
from plyodds_engine.stockfish.locate import NoEngineError, check_tables, find_stockfish
from plyodds_engine.stockfish.pool import Pool
from plyodds_engine.stockfish.worker import StockfishWorker
from plyodds_engine.uci.parse import read_one_line, read_three_lines
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.probes import searches_from
from plyodds_pricer.service import Pricer
from tests.support.builders import MODEL, SEARCH, collect, game, heartbeat, started, uci, until
from tests.support.servers import running, wait_for

SHALLOW = Settings(deep_nodes=())


@pytest.mark.parametrize("kind", SEARCH_KINDS)
async def test_a_probe_repeats_exactly_and_speaks_for_the_side_to_move(stockfish, kind):
    async with Pool(stockfish, 1, kind) as pool:
        first = await pool.search(None, uci("e4 e5"))
        await pool.search(None, uci("d4"), nodes=30_000)
        await pool.rank_moves(None, uci("c4"))
        assert await pool.search(None, uci("e4 e5")) == first
        mating = await pool.search(None, uci("f3 e5 g4"))
    assert (first.kind, len(set(first.moves))) == (kind, 3)
    assert first.scores == tuple(sorted(first.scores, reverse=True))
    assert (mating.scores[0], mating.moves[0]) == (MATE - 1, "d8h4")


def info(depth, score, nodes, pv, rank=1, table_hits=0):
    head = f"info depth {depth} seldepth 9 multipv {rank} score {score} nodes {nodes} nps 9"
    return f"{head} tbhits {table_hits} time 1 pv {pv}\n"


def test_a_one_line_search_keeps_the_last_word_and_takes_only_gaps_from_the_recheck():
    main = info(1, "cp 10", 20, "e2e4") + info(2, "cp 30", 60, "e2e4 e7e5")
    main += info(3, "cp 90 lowerbound", 100, "d2d4 d7d5")
    lines = (("cp 40", "d2d4"), ("cp 15 upperbound", "e2e4"), ("mate -2", "f2f3"))
    recheck = "".join(info(2, s, 50, move, rank) for rank, (s, move) in enumerate(lines, 1))
    search = read_one_line(main, 100, recheck, 150)
    assert (search.scores, search.moves) == ((90, 65, 2 - MATE), ("d2d4", "e2e4", "f2f3"))
    assert (search.depth, search.by_depth, search.bound, search.recheck) == (2, (10, 30), 1, 40)
    assert (search.pv, search.kind) == (("d2d4", "d7d5"), ONE_LINE)
    unproven = read_one_line(main + info(3, "mate -4 upperbound", 100, "a2a3"), 100, recheck, 150)
    assert (unproven.scores[0], unproven.moves[0]) == (40, "d2d4")


@pytest.mark.parametrize("kind", SEARCH_KINDS)
async def test_a_stopped_search_says_how_far_it_got_and_leaves_the_engine_fit(stockfish, kind):
    async with Pool(stockfish, 1, kind) as pool:
        probe, stop = await pool.search(None, ()), asyncio.Event()
        asyncio.get_running_loop().call_later(0.5, stop.set)
        stopped = await pool.search(None, (), 10**10, stop)
        assert 0 < stopped.nodes < 10**9
        assert await pool.search(None, ()) == probe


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


FAULTS = {
    "exits": "read line; exit",
    "hangs": "read line; exec sleep 600",
    "prints rubbish": "read line; echo 'info depth x ?'; echo bestmove zz; cat",
    "floods": "read line; exec yes info string no",
}


def faulty(folder, stockfish, fault):
    """A program that misbehaves at its first search for as long as `broken` exists."""
    (folder / "broken").touch()
    program = folder / "faulty"
    program.write_text(
        f"#!/bin/sh\n[ -e {folder}/broken ] || exec {stockfish}\necho $$ >> {folder}/pids\n"
        "trap '' TERM INT HUP; read line; echo uciok\n"
        'while read line; do [ "$line" = isready ] && break; done; echo readyok\n'
        f"{FAULTS[fault]}\n"
    )
    program.chmod(0o755)
    return str(program)


def survivors(folder):
    states = (
        subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
        for pid in (folder / "pids").read_text().split()
    )
    return [state for state in states if state.strip()[:1] not in ("", "Z")]


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_faulty_engine_is_killed_rested_and_replaced(stockfish, tmp_path, fault):
    engine = Stockfish(faulty(tmp_path, stockfish, fault), seconds=0.5 if fault == "hangs" else 30)
    try:
        for _ in range(3):
            assert await engine.search(None, (), nodes=100) is None
        assert len((tmp_path / "pids").read_text().split()) < 6  # it was left to rest
        assert not survivors(tmp_path)
        (tmp_path / "broken").unlink()
        while not (found := await engine.search(None, ())):
            await asyncio.sleep(0.1)
        assert found.depth > 1
    finally:
        await engine.stop()


async def test_a_long_search_that_does_not_stop_when_told_is_not_waited_for(stockfish, tmp_path):
    engine, stop = Stockfish(faulty(tmp_path, stockfish, "hangs"), seconds=0.5), asyncio.Event()
    stop.set()
    assert await engine.search(None, (), 10**10, stop) is None
    assert not survivors(tmp_path)


@pytest.mark.skipif(not shutil.which("setpriv"), reason="it takes util-linux's setpriv")
def test_a_hung_engine_does_not_outlive_a_worker_that_is_killed(stockfish, tmp_path):
    script = (
        "import asyncio, sys; from plyodds_engine.stockfish.engine import Stockfish\n"
        "asyncio.run(Stockfish(sys.argv[1], seconds=600).search(None, ()))"
    )
    command = [sys.executable, "-c", script, faulty(tmp_path, stockfish, "hangs")]
    with running(command, tmp_path / "log"):
        wait_for(lambda: (tmp_path / "pids").exists() and survivors(tmp_path), "the engine")
    wait_for(lambda: not survivors(tmp_path), "the engine to die", seconds=30)


async def test_a_board_drops_a_tier_while_its_engine_is_down_and_then_recovers(
    stockfish, tmp_path, models
):
    bus, store = MemoryBus(), MemoryStore()
    engine = StockfishWorker(
        bus, store, Pool(faulty(tmp_path, stockfish, "exits"), 2, SEARCH), SHALLOW
    )
    prices = collect(bus, topics.PRICES)
    async with started(bus, engine, Pricer(bus, store, models, MODEL)):
        await bus.publish(topics.GAMES, game("e4 e5"))
        await until(lambda: len(prices) >= 3)
        assert {price.tier for price in prices} == {"ratings"}
        (tmp_path / "broken").unlink()
        await until(lambda: prices[-1].tier == "light" and bus.drained and not engine.busy)
    tiers = {price.ply: (price.tier, price.flags) for price in prices}
    assert (tiers[1], tiers[2]) == (("light", ()), ("light", ()))


async def test_a_pricer_lets_go_of_a_silent_event_and_takes_it_up_again(
    stockfish, models, monkeypatch
):
    monkeypatch.setattr("plyodds_pricer.service.SILENT_SECONDS", 0.2)
    bus, store = MemoryBus(), MemoryStore()
    pricer, prices = Pricer(bus, store, models, MODEL), collect(bus, topics.PRICES)
    async with started(
        bus, StockfishWorker(bus, store, Pool(stockfish, 1, SEARCH), SHALLOW), pricer
    ):
        await bus.publish(topics.GAMES, game("e4 e5"))
        await until(lambda: {0, 1, 2} <= {p.ply for p in prices} and not list(pricer._game_pricers))
        await bus.publish(topics.GAMES, game("e4 e5 Nf3", revision=2))
        await until(lambda: prices[-1].ply == 3)
    assert (prices[-1].tier, prices[-1].flags) == ("light", ())


async def test_only_deeper_searches_are_given_tables_and_a_table_win_is_no_mate(
    stockfish, tmp_path
):
    with pytest.raises(InputError, match="no Syzygy tables"):
        check_tables(Settings(syzygy=str(tmp_path)))
    for background in (False, True):
        async with Pool(
            overheard(stockfish, tmp_path), 1, SEARCH, background, str(tmp_path)
        ) as pool:
            await pool.search(None, ())
        assert (f"SyzygyPath value {tmp_path}" in (tmp_path / "heard").read_text()) == background
    for printed, hits, read in ((-19990, 4, -1000), (8795, 4, 1000), (8710, 0, 8710)):
        line = info(9, f"cp {printed}", 50, "a1a2", table_hits=hits)
        assert read_three_lines(line, 100).scores == (read,)


def overheard(stockfish, folder):
    program = folder / "overheard"
    listen = f'while read -r line; do echo "$line" >> {folder}/heard; echo "$line"; done'
    program.write_text(f"#!/bin/sh\n{listen} | {stockfish}\n")
    program.chmod(0o755)
    return str(program)


async def test_an_opening_that_games_share_is_searched_once(stockfish, tmp_path):
    bus = MemoryBus()
    analyses = collect(bus, topics.ANALYSES)
    engine = StockfishWorker(bus, MemoryStore(), Pool(overheard(stockfish, tmp_path), 2), SHALLOW)
    async with started(bus, engine):
        for name in "abcd":
            await bus.publish(topics.GAMES, game("e4 e5", game=name))
        await until(lambda: len(analyses) == 12)
    assert (tmp_path / "heard").read_text().count("ucinewgame") == 3


def test_with_no_engine_to_be_had_the_message_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(NoEngineError, match=r"no apt-get.*brew install"):
        find_stockfish(Settings(cache=tmp_path, stockfish=None))


async def test_a_finished_position_never_reaches_the_engine_and_an_illegal_game_is_set_aside(
    stockfish,
):
    bus = MemoryBus()
    engine = StockfishWorker(bus, MemoryStore(), Pool(stockfish, 2), SHALLOW)
    analyses, letters = collect(bus, topics.ANALYSES), collect(bus, topics.DEAD_LETTERS, "letters")
    async with started(bus, engine):
        await bus.publish(topics.GAMES, game("e4", game="bad", moves=("e2e5",)))
        await bus.publish(topics.GAMES, game("f3 e5 g4 Qh4#"))
        await until(lambda: bus.drained and not engine.busy)
    assert {each.ply: each.search is not None for each in analyses} == {n: n < 4 for n in range(5)}
    assert "illegal" in letters[0].error


async def test_a_worker_finishes_what_a_dead_one_had_acknowledged(stockfish):
    store, bus = MemoryStore(), MemoryBus()
    StockfishWorker(
        bus, store, Pool(stockfish, 1), SHALLOW
    )  # takes the game, and dies before any work
    async with started(bus):
        await bus.publish(topics.GAMES, game("e4 e5"))
        await until(lambda: bus.drained)
    bus = MemoryBus()
    analyses = collect(bus, topics.ANALYSES)
    successor = StockfishWorker(
        bus, store, Pool(stockfish, 1), SHALLOW, Handover(store, silent_seconds=0)
    )
    async with started(bus, successor):
        await until(lambda: len(analyses) == 3)
    assert sorted(each.ply for each in analyses) == [0, 1, 2]


async def test_the_newest_position_and_the_likely_moves_are_searched_deeper(stockfish, models):
    bus, store = MemoryBus(), MemoryStore()
    prices, offered = collect(bus, topics.PRICES), collect(bus, topics.CANDIDATES, "candidates")
    worker = StockfishWorker(bus, store, Pool(stockfish, 1, SEARCH), Settings(deep_nodes=(12_000,)))
    key = snapshot_key("test", "candidates")
    async with started(bus, worker, Pricer(bus, store, models, MODEL)):
        await bus.publish(topics.STATUS, heartbeat(0))
        await bus.publish(topics.GAMES, game("e4 d5"))
        await until(lambda: offered and offered[-1].moves[0].nodes == 12_000)
        assert [(p.nodes, p.prompt) for p in prices if p.ply == 2][-1] == (12_000, False)
        assert list(await store.get_all(key)) == ["g"]
        likeliest = offered[-1].moves[0]
        await bus.publish(topics.GAMES, game("e4 d5 exd5", revision=2))
        await until(lambda: prices[-1].ply == 3)
    first = next(price for price in prices if price.ply == 3)
    assert (likeliest.move, first.nodes, first.pondered, first.prompt) == (
        "exd5",
        12_000,
        True,
        True,
    )
    assert first.odds == pytest.approx((likeliest.white, likeliest.draw, likeliest.black))
    assert next(each for each in offered if each.ply == 3).moves == ()
