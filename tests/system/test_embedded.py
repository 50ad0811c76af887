"""The whole line in one process, as a user runs it."""

import json
import os
import signal
import subprocess
import sys
from collections import defaultdict

import polars as pl
import pytest

from plyodds.runtime.wiring import DEMO
from plyodds_common.messages import topics
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats.standings import standings
from tests.support.builders import SHORT_PGN, demo_games, plyodds, rows_of
from tests.support.servers import fetch, free_ports, wait_for

OUTCOMES = ("white", "draw", "black")


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = plyodds(
        "demo", "--tables", 1, "--speed", "max", "--no-serve", "--data", folder, runs=10_000
    )
    assert done.returncode == 0, done.stderr
    assert "SYNTHETIC" in done.stdout
    return folder


def test_every_ply_is_priced_just_as_the_price_command_does_it(journal, tmp_path):
    texts = (
        "".join(f'[{k} "{v}"]\n' for k, v in g.headers.items()) + f"\n{g.movetext}\n\n"
        for g in demo_games(4)
    )
    (tmp_path / "top.pgn").write_text("".join(texts))
    expected = {
        (f"11.1.{r['game']}", r["ply"]): [r[c] for c in (*OUTCOMES, "tier")]
        for r in rows_of("price", tmp_path / "top.pgn")
    }
    rows = rows_of("export", "prices", "--data", journal)
    assert list(rows[0])[:7] == ["game", "ply", *OUTCOMES, "tier", "origin"]
    top = [row for row in rows if row["game"].startswith("11.1.")]
    assert len(top) == len(expected) > 100
    assert {(r["game"], r["ply"]): [r[c] for c in (*OUTCOMES, "tier")] for r in top} == expected
    assert {row["tier"] for row in rows if row not in top} == {"ratings"}
    assert len({row["game"] for row in rows}) == 400


def test_the_title_is_open_at_first_and_ends_with_the_winner(journal):
    winner = standings(load_event(DEMO).tournament)[0].team
    rows = rows_of("export", "forecasts", "--data", journal)
    assert list(rows[0])[:3] == ["team", "p_win", "state"]
    path = defaultdict(list)
    for row in rows:
        if row["team"] == winner:
            path[row["state"]].append(float(row["p_win"]))
    assert list(path) == ["pre", *(f"after-{n}" for n in range(1, 11)), "live-11", "after-11"]
    assert 0 < path["after-10"][0] < 0.5
    assert path["after-11"][-1] == 1


def test_signals_are_model_minus_mid(journal):
    rows = rows_of("export", "signals", "--data", journal)
    assert list(rows[0])[:7] == ["outcome", "model", "bid", "ask", "mid", "gap", "origin"]
    given = [{name: float(row[name]) for name in list(row)[1:6]} for row in rows if row["gap"]]
    assert len(given) > 20
    for row in given:
        assert row["gap"] == pytest.approx(row["model"] - (row["bid"] + row["ask"]) / 2)


def test_every_topic_exports_and_is_labelled_synthetic(journal, tmp_path):
    for topic in topics.ALL:
        path = tmp_path / f"{topic.short_name}.parquet"
        assert plyodds("export", topic.short_name, "--data", journal, "-o", path).returncode == 0
        unused = topic in (topics.REQUESTS, topics.REPLIES, topics.DEAD_LETTERS, topics.EVENTS)
        unused |= topic in (topics.LOOKAHEAD, topics.CANDIDATES)  # no spare time at full speed
        assert set(pl.read_parquet(path)["origin"]) == (set() if unused else {"synthetic"})


def test_an_illegal_move_flags_only_its_board_and_loose_games_get_a_reason_for_no_odds(tmp_path):
    (tmp_path / "open.pgn").write_text(SHORT_PGN.replace("2. Bc4", "2. Ke3"))
    done = plyodds("replay", "open.pgn", "--speed", 5000, "--no-serve", cwd=tmp_path)
    assert "illegal move 2.Ke3" in done.stderr
    assert "no title odds: its games do not form team matches" in done.stderr
    rows = rows_of("export", "prices", cwd=tmp_path)
    assert sorted((row["game"], int(row["ply"])) for row in rows) == [
        (game, ply) for game, plies in (("1", 3), ("2", 9)) for ply in range(plies)
    ]
    assert [(row["game"], row["flags"]) for row in rows if row["flags"]] == [("1", "illegal_move")]
    assert {row["origin"] for row in rows} == {"replay"}


def test_with_no_engine_it_says_how_to_get_one_and_prices_from_ratings(tmp_path):
    (tmp_path / "open.pgn").write_text(SHORT_PGN)
    done = plyodds(
        "replay", "open.pgn", "--speed", "max", "--no-serve", cwd=tmp_path, stockfish="none"
    )
    assert "apt install stockfish" in done.stderr
    assert "priced from ratings alone" in done.stdout
    assert {row["tier"] for row in rows_of("export", "prices", cwd=tmp_path)} == {"ratings"}


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize(
    ("command", "stop", "code"),
    [("replay", signal.SIGINT, 130), ("replay", signal.SIGKILL, -9), ("price", signal.SIGINT, 130)],
)
def test_stopping_it_leaves_no_engine_behind(stockfish, tmp_path, command, stop, code):
    pids, wrapper = tmp_path / "pids", tmp_path / "stockfish"
    wrapper.write_text(f"#!/bin/sh\necho $$ >> {pids}\nexec {stockfish}\n")
    wrapper.chmod(0o755)
    (port,) = free_ports(1)
    arguments = {"replay": [DEMO, "--port", str(port)], "price": [DEMO.with_name("games.pgn.zst")]}
    with subprocess.Popen(
        [sys.executable, "-m", "plyodds", command, *arguments[command]],
        env=os.environ | {"PLYODDS_STOCKFISH": str(wrapper), "PLYODDS_ENGINES": "2"},
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job ignores it
    ) as process:
        try:
            wait_for(lambda: pids.exists() and len(pids.read_text().split()) == 2, "two engines")
            if command == "replay":
                health = json.loads(fetch(f"http://127.0.0.1:{port}/healthz")[1])
                assert health == {"bus": True, "store": True, "stuck": []}
        finally:
            os.killpg(process.pid, stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == code
    wait_for(
        lambda: not any(map(alive, pids.read_text().split())), "the engines to exit", seconds=20
    )
