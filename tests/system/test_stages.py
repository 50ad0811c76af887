"""A round of a Swiss, a knock-out's tie-breaks and Norway Chess, each through every service."""

import json

import pytest

from plyodds_common.messages import topics
from plyodds_dashboard.journal.writer import read_journal
from tests.support.builders import plyodds
from tests.support.mocks.polymarket import contract, levels
from tests.support.pgn_events import NAMES
from tests.support.small_events import EVENTS

BEFORE_PLAY = "1893456000000"  # 2030, in milliseconds


def write_books(path, title, name):
    listing = {"title": title, "synthetic": True, "markets": [contract(name, "1")]}
    book = {"event_type": "book", "asset_id": "1", "bids": levels("0.3"), "asks": levels("0.4")}
    path.write_text(json.dumps(listing) + json.dumps(book | {"timestamp": BEFORE_PLAY}))
    return path


@pytest.mark.parametrize(
    ("preset", "number", "kinds", "decided"),
    [
        ("grand-swiss", 3, ["classical"], True),
        ("world-cup", 1, ["classical", "classical", "rapid", "rapid"], False),
        ("norway-chess", 6, ["classical", "armageddon"], True),
    ],
)
def test_a_round_is_priced_at_its_speeds_and_moves_the_title_and_its_signal(
    tmp_path, preset, number, kinds, decided
):
    event, winner = EVENTS[preset], NAMES[EVENTS[preset].winner]
    books = write_books(tmp_path / "books.json", f"Fjord Masters {preset} winner", winner)
    arguments = ("--round", number, "--speed", "max", "--no-serve", "--data", tmp_path / "data")
    done = plyodds("replay", event.write(tmp_path, preset), "--books", books, *arguments, runs=2000)
    assert done.returncode == 0, done.stderr
    assert ("Player" in done.stdout, "Ages are absent" in done.stderr) == (True, True)

    def journalled(topic):
        return list(read_journal(tmp_path / "data", topic))

    top = {g["game"]: g["context"]["kind"] for g in journalled(topics.GAMES)}
    assert [kind for name, kind in top.items() if name.startswith(f"{number}.1.")] == kinds
    priced = {(each["game"], each["ply"]) for each in journalled(topics.PRICES)}
    assert priced == {(name, ply) for name in top for ply in (0, 1, 2)}
    odds = {
        forecast["state"]: next(t["p_win"] for t in forecast["teams"] if t["team"] == winner)
        for forecast in journalled(topics.FORECASTS)
    }
    before, after = odds[f"after-{number - 1}" if number > 1 else "pre"], odds[f"after-{number}"]
    assert 0 < before < after
    assert (after == 1) == decided
    assert journalled(topics.SIGNALS)[-1]["model"] == pytest.approx(after)
    assert not journalled(topics.DEAD_LETTERS)
