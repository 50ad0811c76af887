"""What was released keeps working."""

import hashlib
import json
import re
from contextlib import closing

import polars as pl
import pytest
import zstandard

import plyodds
from plyodds_common.messages import topics
from plyodds_common.tournament.event_file import read_event_file
from plyodds_dashboard.journal.writer import FILE_NAME, FORMAT, Journal, read_journal
from scripts import schemas
from tests.interfaces import RELEASED, promises
from tests.support.builders import SHORT_PGN, game, rows_of
from tests.support.deployment import ROOT


def test_the_schemas_in_the_docs_are_those_of_the_code():
    written = {path.name: json.loads(path.read_text()) for path in schemas.FOLDER.iterdir()}
    assert written == schemas.documents(), "run make schemas"


def test_no_promise_is_broken_and_new_ones_are_on_record():
    released, current = set(RELEASED.read_text().splitlines()), promises()
    assert sorted(released - current) == []
    assert sorted(current - released) == [], "run python -m tests.interfaces"


def test_every_setting_metric_and_command_is_in_the_manual():
    manual = " ".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    pattern = r"^(?:setting PLYODDS_|metric plyodds_|command plyodds )([\w-]+)"
    names = set(re.findall(pattern, "\n".join(promises()), re.MULTILINE)) - {"--version"}
    assert [n for n in sorted(names) if not re.search(rf"[` _]{n}(_total)?[` =]", manual)] == []


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_journal_of_every_format_opens_whole_and_can_be_added_to(number, tmp_path):
    stored = RELEASED.with_name(f"journal-{number}.sqlite.zst")
    (tmp_path / FILE_NAME).write_bytes(zstandard.decompress(stored.read_bytes(), 2**26))
    with closing(Journal(tmp_path)) as journal:
        journal.append(topics.GAMES, game(event="later"))
    found = {}
    for topic in topics.ALL:
        messages = [each for each in read_journal(tmp_path, topic) if each["event"] != "later"]
        assert all(map(topic.message.model_validate, messages))
        digest = hashlib.sha256(json.dumps(messages, sort_keys=True).encode()).hexdigest()
        found[topic.short_name] = f"{len(messages)} messages, {digest[:16]}"
    assert (
        json.loads(stored.with_name(f"journal-{number}.json").read_text()).items() <= found.items()
    )


def test_a_model_of_the_first_release_prices_as_it_did(tmp_path):
    (tmp_path / "a.pgn").write_text("1. e4 {[%eval 0.3]} e5 {[%eval 8.0]} *")
    model = RELEASED.with_name("light-1.onnx")
    rows = rows_of("price", tmp_path / "a.pgn", "--use-evals", "--model", model, stockfish="none")
    assert [float(row["white"]) for row in rows[1:]] == pytest.approx([0.3194, 0.8327], abs=1e-4)


async def test_the_python_api_prices_as_the_command_does_even_in_an_event_loop(tmp_path):
    (tmp_path / "a.pgn").write_text(SHORT_PGN)
    frame, rows = plyodds.price(tmp_path / "a.pgn"), rows_of("price", tmp_path / "a.pgn")
    assert (frame.columns, frame.schema["white"]) == (list(rows[0]), pl.Float64)
    assert frame["white"].to_list() == [float(row["white"]) for row in rows]
    with pytest.raises(plyodds.InputError, match="no such file"):
        plyodds.price(tmp_path / "b.pgn")


def test_the_shipped_event_files_name_their_sources():
    files = [read_event_file(path) for path in (ROOT / "events").glob("olympiad-2026-*.toml")]
    assert sorted((len(file.lichess), file.chess_results) for file in files) == [
        (4, 1469896),
        (5, 1469895),
    ]
