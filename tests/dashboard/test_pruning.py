"""Taking events out of a journal, while it is written and shown."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from plyodds_common.errors import UnreachableError
from plyodds_common.messages import topics
from plyodds_dashboard.journal.index import JournalIndex
from plyodds_dashboard.journal.writer import FILE_NAME, Journal, JournalBusyError, read_journal
from tests.support.builders import forecast, game, plyodds

MOVES = ("e4", "e4 e5", "e4 e5 Nf3")


def play(site, *events, first_revision=1):
    for revision, moves in enumerate(MOVES, start=first_revision):
        site.now += 10
        for event in events:
            odds = forecast({"A": revision / 10}, revision).model_copy(update={"event": event})
            site.publish(game(moves, revision, revision, event=event), odds)


def stored(folder, event):
    every = (each for topic in topics.ALL for each in read_journal(folder, topic))
    return [each for each in every if each["event"] == event]


@pytest.fixture
def long_ago(site):
    site.now = time.time() - 3600
    return site


def test_an_event_moves_whole_to_the_archive_and_the_dashboard_goes_on(long_ago, tmp_path):
    play(long_ago, "kept", "old")
    before = {event: stored(tmp_path, event) for event in ("kept", "old")}
    assert len(long_ago.api("runs")["events"]) == 2
    done = plyodds("prune", "old", "--data", tmp_path, "--archive", tmp_path / "old", "--shrink")
    assert (done.returncode, done.stderr.split()[:2]) == (0, ["6", "messages"])
    assert (stored(tmp_path, "old"), stored(tmp_path / "old", "kept")) == ([], [])
    assert {"kept": stored(tmp_path, "kept"), "old": stored(tmp_path / "old", "old")} == before
    assert [each["event"] for each in long_ago.api("runs")["events"]] == ["kept"]
    assert long_ago.api("overlay?event=kept&delay=15")["event"] == "kept"

    play(long_ago, "old", "kept", first_revision=4)
    games = [each["moves"] for each in stored(tmp_path, "old") if "moves" in each]
    assert [len(moves) for moves in games] == [1, 2, 3]
    assert long_ago.api("forecast?event=old")["teams"][0]["p_win"] == 0.6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["old"], "either --archive"),
        (["old", "ols", "--discard"], "no event 'ols'"),
        (["old", "running", "--discard"], "within the last minute"),
        (["old", "--archive", "."], "has a journal already"),
    ],
)
def test_a_pruning_that_is_refused_takes_nothing(long_ago, tmp_path, arguments, cause):
    play(long_ago, "old")
    long_ago.now += 7200
    play(long_ago, "running")
    done = plyodds("prune", *arguments, "--data", tmp_path, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, len(stored(tmp_path, "old"))) == (2, True, 6)


def test_a_closed_journal_is_whole_in_its_one_file_though_a_reader_is_open(tmp_path):
    journal = Journal(tmp_path / "data")
    with closing(JournalIndex(journal.path)):
        journal.append(topics.GAMES, game("e4"))
        journal.close()
        shutil.copy(journal.path, tmp_path)
    assert len(stored(tmp_path, "test")) == 1


@pytest.mark.parametrize(
    ("harm", "passes"), [("PRAGMA max_page_count = 1", True), ("DROP TABLE messages", False)]
)
def test_only_a_fault_that_may_pass_is_waited_out(tmp_path, harm, passes):
    with closing(Journal(tmp_path)) as journal:
        journal._db.execute(harm)
        with pytest.raises(UnreachableError, match="cannot write the journal") as refusal:
            journal.append(topics.FORECASTS, forecast({f"{n:x}" * 9: n / 9e6 for n in range(4000)}))
    assert isinstance(refusal.value, JournalBusyError) == passes
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        assert db.execute("SELECT count(*) FROM streams").fetchone() == (0,)
