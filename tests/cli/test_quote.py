"""`quote`, and the ways in which `price` takes a position and is stopped."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import chess
import pytest

import plyodds
from plyodds.runtime.wiring import DEMO
from plyodds.tasks.quote_position import typed_position
from plyodds.tasks.typed_clocks import read_clock, with_last_clocks
from tests.support.builders import game, rows_of
from tests.support.servers import wait_for

MIDDLEGAME = "r1bq1rk1/pp2bppp/2n1pn2/3p4/2PP4/2N2N2/PP2BPPP/R1BQ1RK1 w - - 4 30"
QUEEN_HANGS = "rnb1kbnr/ppp1pppp/8/8/3q4/5N2/PPP2PPP/RNBQKB1R w KQkq - 0 5"
ODDS = ["white", "draw", "black"]


def test_a_quote_is_the_price_of_the_same_position_piped_in_with_clock_tags(stockfish):
    tags = {"FEN": MIDDLEGAME, "WhiteElo": 2700, "BlackElo": 2650}
    tags |= {"WhiteClock": "0:01:00", "BlackClock": "1:02:05", "TimeControl": "5400+30"}
    piped = subprocess.run(
        [sys.executable, "-m", "plyodds", "price", "-", "--format", "csv"],
        input="".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + "\n*\n",
        capture_output=True,
        text=True,
    )
    options = "--ratings 2700 2650 --clocks 60 1:02:05 --time-control 5400+30"
    (row,) = rows_of("quote", *MIDDLEGAME.split(), *options.split())
    assert (list(row), row["tier"]) == ([*ODDS, "error", "tier"], "light")
    assert ",".join(row[side] for side in ODDS) in piped.stdout
    swapped = plyodds.quote(
        MIDDLEGAME, ratings=(2700, 2650), clocks=("1:02:05", 60), time_control="5400+30"
    )
    assert swapped["white"][0] > float(row["white"]) + 0.02


def test_candidates_are_the_likely_moves_with_the_odds_after_each(stockfish):
    table = plyodds.quote(QUEEN_HANGS, ratings=(2700, 2700), nodes=20_000, candidates=True)
    assert table.columns == ["move", "likelihood", *ODDS]
    assert table["likelihood"].is_sorted(descending=True)
    takes = table.filter(table["move"].str.contains("xd4"))
    assert 0.9 < takes["likelihood"].sum() <= table["likelihood"].sum() <= 1
    assert takes["white"].min() > table["white"][-1] + 0.2


def test_a_finished_position_is_certain_and_has_no_candidates(stockfish):
    mate = "7k/6Q1/6K1/8/8/8/8/8 b"
    assert plyodds.quote(mate).row(0)[:3] == (1, 0, 0)
    assert plyodds.quote(mate, candidates=True).is_empty()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"fen": "e4 e5"}, "is not a FEN"),
        ({"fen": ""}, "is not a FEN"),
        ({"fen": chess.STARTING_BOARD_FEN}, "whose move"),
        ({"fen": "8/8/8/8/8/8/8/K7 w"}, "a king is missing"),
        ({"fen": "k7/8/8/8/8/8/8/R3K3 w"}, "not to move is in check"),
        ({"fen": "k6P/8/8/8/8/8/8/4K3 w"}, "first or last rank"),
        ({"clocks": (60, "1:75")}, "Black's clock is '1:75', which is neither"),
        ({"clocks": (0, 60)}, "White's clock is 0, which is not above zero"),
        ({"clocks": (float("nan"), 60)}, "White's clock"),
        ({"clocks": "60"}, "give two clocks"),
        ({"ratings": (27000, 2700)}, "White's rating is 27000"),
        ({"time_control": "soon"}, "cannot read the time control"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(arguments, cause):
    with pytest.raises(plyodds.InputError, match=cause):
        plyodds.quote(**{"fen": MIDDLEGAME} | arguments)


def test_a_fen_and_a_clock_are_read_as_people_write_them():
    stale_rights = MIDDLEGAME.replace("w - -", "w KQkq -")
    for text in (f" {MIDDLEGAME}\n", MIDDLEGAME.replace(" ", "_"), stale_rights):
        assert typed_position(text, None, None, None).start_fen == MIDDLEGAME
    assert typed_position(chess.STARTING_FEN, None, None, None).start_fen is None
    assert list(map(read_clock, ["90", "1:30", "01:01:30", "2.5", "90:00"])) == [
        90,
        90,
        3690,
        2.5,
        5400,
    ]


def test_clock_tags_fill_in_only_each_players_last_reading():
    assert with_last_clocks(game("e4 e5 Nf3"), (10, 20)).clocks == (None, 20, 10)
    assert with_last_clocks(game("e4 e5", clocks=(5, None)), (10, 20)).clocks == (5, 20)
    assert with_last_clocks(game("e4"), (10, 20)).start_clocks == (None, 20)


def session_members(session):
    stats = (path.read_text() for path in Path("/proc").glob("[0-9]*/stat") if path.exists())
    try:
        rows = [stat.partition("(")[2].rpartition(") ") for stat in stats]
    except OSError:  # one ended as we looked
        return session_members(session)
    return [name for name, _, rest in rows if rest.split()[3] == str(session) and rest[0] != "Z"]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_price_that_is_killed_leaves_no_process_behind(stockfish, tmp_path, stop):
    pgn = DEMO.with_name("games.pgn.zst")
    command = [sys.executable, "-m", "plyodds", "price", pgn, "--nodes", "100000000"]
    with (tmp_path / "log").open("w") as log:
        settings = os.environ | {"PLYODDS_ENGINES": "1"}
        price = subprocess.Popen(command, stderr=log, env=settings, start_new_session=True)
    try:
        wait_for(lambda: "stockfish" in "".join(session_members(price.pid)), "an engine")
        (os.killpg if stop == signal.SIGINT else os.kill)(price.pid, stop)
        price.wait(60)
        wait_for(lambda: not session_members(price.pid), "its processes to end", seconds=60)
    finally:
        price.kill()
    assert stop == signal.SIGKILL or len((tmp_path / "log").read_text().splitlines()) <= 1
