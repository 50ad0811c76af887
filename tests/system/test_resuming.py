"""A run in one process is stopped, and started again on the same folder."""

import shutil
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from plyodds.runtime.embedded import run_embedded
from plyodds.runtime.run_files import RunFile
from plyodds.runtime.sources import past_round
from plyodds_common.messages import topics
from plyodds_common.settings import load_settings
from plyodds_dashboard.journal.export import flatten
from plyodds_dashboard.journal.writer import FILE_NAME, read_journal
from tests.support import pgn_events
from tests.support.browser import serving
from tests.support.mocks.lichess import pgn
from tests.support.servers import fetch, free_ports, wait_for

# 5. Kd4 is held back for a while, as a board signals a result with a king in the centre.
MOVES = "1. e4 e5 2. Ke2 Ke7 3. Kd3 Kd6 4. f4 exf4 5. Kd4 Ke6 6. Nf3 d6 7. Nc3 Nc6+"
BY_THE_WALL_CLOCK = ("observed_at", "produced_at")


def replay(event, data, number=3, resume=True, tables=None):
    settings = load_settings().model_copy(update={"data": data, "runs": 200, "engines": 1})
    plan = past_round(event, number, None, tables, None, None)
    run_embedded(plan, None, settings, False, None, resume)


def exported(data):
    columns, rows = flatten(topics.PRICES, read_journal(data, topics.PRICES))
    named = (dict(zip(columns, row, strict=True)) for row in rows)
    return {(r["game"], r["ply"]): r | dict.fromkeys(BY_THE_WALL_CLOCK) for r in named}


def feeds(data):
    return Counter(each["feed"] for each in read_journal(data, topics.PRICES))


def rows_in(data):
    with closing(sqlite3.connect(data / FILE_NAME)) as db:
        return db.execute("SELECT count(*) FROM messages").fetchone()[0]


def cut_short(data, share):
    """Leave the folder as a kill would have, with that share of the prices stored."""
    with closing(sqlite3.connect(data / FILE_NAME)) as db, db:
        prices = "SELECT m.id FROM messages m JOIN streams s ON s.id = stream AND topic = 'prices'"
        rows = sorted(db.execute(prices))
        last = rows[int(share * len(rows))][0] - 1
        for table, column in (("movers", "message"), ("messages", "id"), ("streams", "first")):
            db.execute(f"DELETE FROM {table} WHERE {column} > ?", (last,))
    for path in (data / "runs").iterdir():
        path.write_text("")


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    games = [game | {"moves": MOVES} for game in pgn_events.games(pgn_events.FOUR)]
    return pgn_events.write_event(tmp_path_factory.mktemp("event"), games)


@pytest.fixture(scope="module")
def unbroken(event, tmp_path_factory):
    replay(event, folder := tmp_path_factory.mktemp("unbroken"))
    return folder


@pytest.fixture
def data(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "data")


@pytest.mark.parametrize("share", [0, 0.4, 0.57, 0.99])
def test_a_killed_replay_ends_with_the_same_prices_and_makes_none_twice(
    event, unbroken, data, share
):
    cut_short(data, share)
    replay(event, data)
    assert exported(data) == exported(unbroken)
    assert feeds(data) == feeds(unbroken)
    for game in {game for game, _ in exported(data)}:
        plies = [len(g["moves"]) for g in read_journal(data, topics.GAMES) if g["game"] == game]
        assert plies == sorted(plies)
    forecasts = list(read_journal(data, topics.FORECASTS))
    assert max(Counter(f["state"] for f in forecasts if f["backfill"]).values()) == 1
    assert (forecasts[-1]["state"], forecasts[-1]["teams"][0]["p_win"]) == ("after-3", 1)


def test_a_finished_replay_is_only_shown(event, unbroken, data, capsys):
    replay(event, data)
    assert rows_in(data) == rows_in(unbroken)
    shown = capsys.readouterr().out
    assert "28 of 28 plies priced, 2 of 2 games over" in shown
    assert "Title odds, after-3" in shown


@pytest.mark.parametrize("other", [{"resume": False}, {"number": 1}, {"tables": 1}])
def test_afresh_or_with_other_inputs_a_new_run_is_kept_beside_the_old(event, unbroken, data, other):
    replay(event, data, **other)
    assert len(feeds(data)) == 2
    assert feeds(unbroken).items() <= feeds(data).items()


def test_a_run_that_another_process_is_playing_is_left_to_it(event, data):
    cut_short(data, 0.5)
    before = feeds(data)
    with ExitStack() as held:
        assert RunFile(next((data / "runs").iterdir())).lock(held)
        replay(event, data)
    assert before.items() < feeds(data).items()


def test_a_live_event_goes_on_after_a_kill_and_prices_only_what_is_new(lichess, tmp_path):
    lichess.add_tour("TourOne1", "Open", ["Round001"])
    lichess.begin("Round001")
    (tmp_path / "event.toml").write_text('id = "open"\nlichess = ["TourOne1"]\n')
    lichess.push("Round001", "Game0002", pgn("1. c4 c5", "1/2-1/2", "Player, C", "Player, D"))

    def priced():
        final = (
            p for p in read_journal(tmp_path, topics.PRICES) if "partial_history" not in p["flags"]
        )
        return [(p["game"], p["ply"], p["tier"]) for p in final]

    for moves, count in (("1. e4 e5", 7), ("1. e4 e5 2. Nf3 Nc6", 9)):
        lichess.push("Round001", "Game0001", pgn(moves))
        with serving(tmp_path, *free_ports(1), "live", tmp_path / "event.toml") as url:
            wait_for(lambda n=count: len(set(priced())) == n, "every ply's price")
            summary = f"{url}/api/v1/event"
            wait_for(lambda at=summary: '"games_finished":1' in fetch(at)[1], "the result")
    assert len(feeds(tmp_path)) == 1
    assert (
        priced().count(("Game0002", 2, "result")) == priced().count(("Game0001", 1, "light")) == 1
    )
