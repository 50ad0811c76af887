import sqlite3
import time
from contextlib import closing

import pytest

from plyodds_common.errors import InputError
from plyodds_common.messages import Game, Round, topics
from plyodds_dashboard.journal.export import flatten
from plyodds_dashboard.journal.index import JournalIndex, Run
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.journal.writer import FILE_NAME, Journal, read_journal
from tests.support.builders import game, price, round_messages, swiss

LINES = ["", "e4", "e4 e5", "e4 e5 Nf3", "e4 e5", "e4 e5 Bc4 Nf6", "e4 e5 Bc4 Nf6 d3"]


def write(folder, topic, messages):
    with closing(Journal(folder)) as journal:
        for message in messages:
            journal.append(topic, message)


def test_games_come_back_whole_and_once_through_corrections_repeats_and_a_restart(tmp_path):
    games = [game(line, revision=n, seconds=n) for n, line in enumerate(LINES)]
    write(tmp_path, topics.GAMES, [*games[:4], games[2], *games[4:6]])
    write(tmp_path, topics.GAMES, games[5:])
    assert [Game.model_validate(each) for each in read_journal(tmp_path, topics.GAMES)] == games
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        whole = db.execute("SELECT id FROM messages WHERE base IS NULL").fetchall()
    assert whole == [(1,), (5,), (7,)]  # the first, the correction, and the one after the restart


def test_a_late_shallow_price_is_neither_current_nor_exported_even_after_a_restart(tmp_path):
    deep, shallow = (price("g", (p, 1 - p, 0), nodes=n) for p, n in ((0.6, 10**6), (0.3, 10**4)))
    for message in (deep, shallow):
        write(tmp_path, topics.PRICES, [message])
    with closing(JournalIndex(tmp_path / FILE_NAME, time.time)) as index:
        query = JournalQuery(index)
        assert query.latest(topics.PRICES, query.stream(topics.PRICES, Run("test", 0), "g")) == deep
    _, rows = flatten(topics.PRICES, read_journal(tmp_path, topics.PRICES))
    assert [row[2] for row in rows] == [0.6]


def test_messages_come_back_oldest_first_even_if_long_or_out_of_order(tmp_path):
    games = [game(line, revision=n, seconds=-n) for n, line in enumerate(LINES[:4])]
    rounds = round_messages(swiss(played=2))
    write(tmp_path, topics.GAMES, games)
    write(tmp_path, topics.ROUNDS, rounds[::-1])
    assert [Game.model_validate(each) for each in read_journal(tmp_path, topics.GAMES)] == games[
        ::-1
    ]
    assert [Round.model_validate(each) for each in read_journal(tmp_path, topics.ROUNDS)] == rounds


def test_flat_prices_have_each_ply_once_and_no_result_in_the_odds(tmp_path):
    messages = [
        price("g", (0.2, 0.3, 0.5), flags=("partial_history",)),
        price("g", (0.3, 0.3, 0.4), seconds=1),
        price("g", (0.1, 0.3, 0.6), seconds=2, thinking=200),
        price("g", (0, 0, 1), seconds=3, tier="result", result="0-1"),
    ]
    write(tmp_path, topics.PRICES, messages)
    columns, rows = flatten(topics.PRICES, read_journal(tmp_path, topics.PRICES))
    (row,) = rows
    assert row[:7] == ["g", 40, 0.3, 0.3, 0.4, "light", "synthetic"]
    assert row[columns.index("result")] == "0-1"


def test_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(InputError, match="needs a newer plyodds"):
        Journal(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before
