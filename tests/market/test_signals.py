import json
from functools import partial

import pytest

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import InputError
from plyodds_common.messages import Status, topics
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.event_file import EventFile
from plyodds_market.service import Market
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.recorded.file import read_recording
from plyodds_market.venues.recorded.playback import RecordingPlayback
from tests.market.harness import live
from tests.support import builders
from tests.support.builders import START, collect, stamp, started, until

MARKETS = {
    "markets": [
        {"groupItemTitle": "North", "outcomes": '["Yes", "No"]', "clobTokenIds": '["1", "2"]'},
        {
            "groupItemTitle": "north 2",
            "outcomes": '["No", "Yes"]',
            "version": "v2",
            "positionIds": ["3", "4"],
        },
        {"groupItemTitle": "Nowhere", "outcomes": '["Yes", "No"]', "clobTokenIds": '["5", "6"]'},
    ]
}


def at(seconds):
    return str(int(START.timestamp() + seconds) * 1000)


def book(asset, bids, asks, seconds=0):
    bids, asks = ([{"price": price, "size": "10"} for price in side] for side in (bids, asks))
    return {
        "event_type": "book",
        "asset_id": asset,
        "bids": bids,
        "asks": asks,
        "timestamp": at(seconds),
    }


def change(asset, side, price, size, seconds):
    changes = [{"asset_id": asset, "side": side, "price": price, "size": size}]
    return {"event_type": "price_change", "price_changes": changes, "timestamp": at(seconds)}


forecast = partial(builders.forecast, {"North": 0.6, "North 2": 0.4})


def recording(tmp_path, *messages):
    (tmp_path / "books.jsonl").write_text("\nPONG\n".join(map(json.dumps, messages)))
    return read_recording(tmp_path / "books.jsonl", MarketSettings())


async def signals(recorded, *messages, event=None):
    bus = MemoryBus()
    market = Market(bus, MemoryStore(), recorded, MarketSettings(), EventFile(), event)
    published = collect(bus, topics.SIGNALS)
    async with started(bus, market):
        for message in messages:
            await bus.publish(
                topics.STATUS if isinstance(message, Status) else topics.FORECASTS, message
            )
        await until(lambda: bus.drained)
    return [signal for signal in published if not signal.renewal]


async def test_the_gap_is_model_minus_the_mid_of_the_best_prices_of_the_yes_book(tmp_path):
    books = [
        book("1", ["0.01", "0.48"], ["0.99", "0.50"]),
        book("2", ["0.5"], ["0.52"]),
        book("4", ["0.3"], ["0.4"]),
    ]
    published = await signals(recording(tmp_path, MARKETS, books), forecast())
    assert [(s.outcome, s.bid, s.ask, s.mid) for s in published] == [
        ("North", 0.48, 0.5, 0.49),
        ("north 2", 0.3, 0.4, 0.35),
    ]
    assert [signal.gap for signal in published] == pytest.approx([0.11, 0.05])


@pytest.mark.parametrize(
    ("event", "withheld"), [(None, []), ("another-replay", []), ("test", ["recorded_book"])]
)
async def test_recorded_books_give_a_live_event_nothing_to_act_on(tmp_path, event, withheld):
    recorded = recording(tmp_path, book("North", ["0.3"], ["0.4"]))
    published = await signals(recorded, live(forecast()), event=event)
    assert [signal.withheld for signal in published] == withheld


async def test_a_book_is_not_seen_before_its_time(tmp_path):
    recorded = recording(
        tmp_path,
        MARKETS,
        book("1", ["0.40", "0.48"], ["0.50"]),
        change("1", "BUY", "0.480", "0", seconds=60),
    )
    beats = [
        Status(**stamp(s), source="test", round=1, games=1, games_finished=0) for s in (59, 60)
    ]
    published = await signals(
        recorded, forecast(), *beats, forecast(61, backfill=True, effective_runs=1)
    )
    assert [(s.bid, (s.event_time - START).seconds) for s in published if s.outcome == "North"] == [
        (0.48, 0),
        (0.4, 60),
    ]


@pytest.mark.parametrize(
    ("frame", "effective_runs", "reason"),
    [
        (change("1", "BUY", "0.4", "5", 0), 9000, "no_book"),
        (book("1", [], ["0.5"]), 9000, "one_sided_book"),
        (book("1", ["0.6"], ["0.5"]), 9000, "crossed_book"),
        (book("1", ["0.4"], ["0.5"]), 20, "few_effective_runs"),
    ],
)
async def test_a_gap_is_withheld_with_its_reason(tmp_path, frame, effective_runs, reason):
    recorded = recording(tmp_path, MARKETS, frame, book("4", ["0.3"], ["0.4"]))
    signal = (await signals(recorded, forecast(effective_runs=effective_runs)))[0]
    assert (signal.outcome, signal.gap, signal.withheld) == ("North", None, reason)


@pytest.mark.parametrize(
    ("late", "bids"),
    [
        (change("1", "BUY", "0.45", "10", seconds=55), [0.42, 0.4]),
        (change("1", "BUY", "0.40", "0", seconds=55), [0.42, 0.4]),
        (change("1", "BUY", "0.42", "0", seconds=65), [0.42, 0.4]),
        (change("1", "BUY", "0.41", "10", seconds=65), [0.42, 0.41, 0.4]),
    ],
)
def test_a_late_change_is_applied_only_where_nothing_newer_is_known(tmp_path, late, bids):
    newer = book("1", ["0.40"], ["0.50"], seconds=60), change("1", "BUY", "0.42", "10", seconds=70)
    playback = RecordingPlayback(recording(tmp_path, MARKETS, *newer, late), START)
    playback.skip(START.replace(hour=13))
    assert [price for price, _ in playback.venue.books["1"].ladders[0]] == bids


def test_books_from_another_day_are_played_from_the_start(tmp_path):
    long_ago = book("9", ["0.4"], ["0.5"], seconds=-(10**7)) | {"outcome": "North"}
    playback = RecordingPlayback(recording(tmp_path, long_ago), START)
    assert (playback.shifted, list(playback.steps(START))) == (True, [START])


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "is empty"),
        ([MARKETS], "holds no order book"),
        ([book("1", ["0.4"], ["0.5"])], "does not say which team"),
        ([MARKETS, book("1", ["48"], ["50"])], r"line 3: bids.0.price"),
    ],
)
def test_a_bad_file_is_named(tmp_path, messages, cause):
    with pytest.raises(InputError, match=cause):
        recording(tmp_path, *messages)


def test_a_message_of_an_unknown_kind_is_reported_and_case_does_not_matter(tmp_path, caplog):
    loud = book("1", ["0.4"], ["0.5"]) | {"event_type": "BOOK"}
    others = {"event_type": "last_trade_price"}, {"event_type": "bok"}, 7
    recorded = recording(tmp_path, MARKETS, loud, change("1", "buy", "0.45", "9", 1), *others)
    assert len(recorded.news) == 2
    assert "2 messages are no venue's and were left out; the first is on line 9" in caplog.text


def test_recorded_polymarket_replies_are_read(tmp_path, data):
    samples = data / "samples/polymarket"
    event = json.loads((samples / "gamma-event-negrisk.json").read_text())
    session = [
        json.loads(line) for line in (samples / "ws-session-2026-10.jsonl").read_text().splitlines()
    ]
    named = {
        "groupItemTitle": "North",
        "outcomes": '["Yes"]',
        "clobTokenIds": json.dumps([session[0][0]["asset_id"]]),
    }
    recorded = recording(tmp_path, event, named, *session)
    playback = RecordingPlayback(recorded, START)
    asset = session[0][0]["asset_id"]
    next(at for at in playback.steps(START.replace(year=2040)) if asset in playback.venue.books)
    bids, asks = playback.venue.books[asset].ladders
    assert (bids[0][0], asks[0][0]) == (0.26, 0.28)
    assert len(playback.venue.contracts) > 1
