"""Kalshi, over real sockets against a stand-in, and in files. Every price here is made up."""

import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from plyodds.runtime.market_wiring import build_market
from plyodds.tasks.init_event import draft_event, event_text
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import InputError
from plyodds_common.messages import topics
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.event_file import EventFile, read_event_file
from plyodds_market.model.contracts import Fee
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.doctor import check_sources
from plyodds_market.venues.kalshi.polled_book import PolledBook
from plyodds_market.venues.kalshi.wire import ticker_of
from plyodds_market.venues.lookup import download_history
from plyodds_market.venues.recorded.file import read_recording
from plyodds_market.venues.recorded.playback import RecordingPlayback
from tests.market.harness import ODDS, Trading
from tests.support.builders import START, collect, forecast, heartbeat, started, until
from tests.support.mocks.kalshi import bids, market
from tests.support.mocks.lichess import pgn
from tests.support.mocks.polymarket import contract

NORTH, SOUTH, WEST = "North (KXW-30-N)", "South (KXW-30-S)", "West (KXW-30-W)"
MS = int(START.timestamp()) * 1000
EVENT = {"event": {"event_ticker": "KXW-30", "markets": [market("KXW-30-N", "North")]}}


@pytest.fixture
def venue(kalshi):
    listed = (market(f"KXW-30-{name[0]}", name) for name in ("North", "South", "West"))
    kalshi.list_event("KXW-30", *listed)
    kalshi.books["KXW-30-N"] = bids(yes=["0.40", "0.45"], no=["0.48", "0.52"])
    kalshi.books["KXW-30-S"] = bids(yes=["0.08"], no=["0.88"])
    kalshi.books["KXW-30-W"] = bids(yes=[], no=["0.93"])
    return kalshi


@asynccontextmanager
async def following(**keys):
    both = Trading(MemoryStore(), heartbeat(0))
    both.bus, file = MemoryBus(), EventFile(**{"kalshi": ["KXW-30"]} | keys)
    both.market = build_market(both.bus, MemoryStore(), file, None, True, "test")
    both.signals, both.states, both.books = (
        collect(both.bus, topic, topic.short_name)
        for topic in (topics.SIGNALS, topics.MARKETS, topics.BOOKS)
    )
    async with started(both.bus, both.market, both):
        await both.tell(both.status, forecast(ODDS))
        yield both


def prices(levels):
    return [float(level.price) for level in levels]


async def test_bids_for_no_are_offers_of_yes_on_every_page_and_no_key_is_sent(venue):
    venue.multiplier = 0.5
    async with following(kalshi=["https://kalshi.com/markets/kxw/some-words"]) as both:
        north = await both.says(NORTH, withheld=None)
        await both.says(WEST, withheld="one_sided_book", ask=0.07)
        await until(lambda: any(len(book.asks) == 2 for book in both.books))
    assert (north.venue, north.bet, north.bid, north.ask) == ("kalshi", "win:North", 0.45, 0.48)
    assert north.buy_edge == pytest.approx(0.6 - 0.48 - 0.035 * 0.48 * 0.52)
    book = next(book for book in both.books if len(book.asks) == 2)
    assert (prices(book.bids), prices(book.asks)) == ([0.45, 0.4], [0.48, 0.52])
    assert not [name for *_, headers in venue.requests for name in headers if "kalshi" in name]


async def test_requests_keep_to_the_limit_and_stop_after_a_429(venue, set_env):
    set_env(kalshi_requests_per_second=20)
    async with following() as both:
        await both.says(NORTH, withheld=None)
        await until(lambda: len(venue.requests) > 20)
        venue.refusals["status"] = 429
        await both.says(NORTH, withheld="stale_book")
        asked, renewals = len(venue.requests), len(both.states)
        await until(lambda: any(state.renewal for state in both.states[renewals:]))
        assert len(venue.requests) == asked
    assert venue.requests[20][0] - venue.requests[4][0] > 16 / 20 * 0.7


async def test_where_depth_needs_a_key_the_best_levels_are_used_and_it_is_not_asked_again(venue):
    venue.refusals["orderbook"] = 401
    async with following() as both:
        await both.says(NORTH, withheld=None, bid=0.45)
        venue.books["KXW-30-N"] = bids(yes=["0.46"], no=["0.52"])
        await both.says(NORTH, withheld=None, bid=0.46)
        venue.books["KXW-30-N"] = bids(yes=["0.47"], no=["0.52"])
        await both.says(NORTH, withheld=None, bid=0.47)
    assert sum("orderbook" in path for _, path, _ in venue.requests) == 1


async def test_a_pause_closes_the_books_and_only_a_final_result_pays(venue):
    async with following() as both:
        await both.says(NORTH, withheld=None)
        venue.trading = False
        await both.says(NORTH, withheld="closed")
        venue.trading = True
        north, south, _ = venue.markets["KXW-30"]
        north |= {"status": "disputed", "result": "yes"}
        south |= {"status": "finalized", "result": "scalar", "settlement_value_dollars": "0.5000"}
        await both.says(SOUTH, withheld="resolved", payout=0.5)
        await both.says(NORTH, withheld="closed", payout=None)
        north |= {"status": "finalized", "result": "no"}
        await both.says(NORTH, withheld="resolved", payout=0)


async def test_two_venues_are_compared_and_each_fails_alone(venue, polymarket):
    polymarket.list_event("w", contract("North", "1", feesEnabled=False))
    polymarket.set_book("1", ["0.47"], ["0.49"])
    async with following(polymarket=["w"]) as both:
        await both.says(NORTH, withheld=None)
        await both.says("North", withheld=None, venue="polymarket")
        await until(lambda: both.states[-1].connected and both.states[-1].best)
        await until(lambda: both.states[-1].best[0].buy.venue == "polymarket")
        assert both.states[-1].best[0].buy.net == 0.49  # Kalshi's 0.48 is dearer, with its fee

        venue.refusals["markets"] = 503
        await both.says(NORTH, withheld="stale_book")
        await until(lambda: both.states[-1].venues == {"polymarket": True, "kalshi": False})
        assert not both.states[-1].connected
        polymarket.add_bid("1", "0.48")
        await both.says("North", withheld=None, bid=0.48)

        venue.refusals.clear()
        polymarket.rest_is_down = polymarket.snapshots_are_lost = True
        polymarket.send(None)
        await both.says("North", withheld="stale_book")
        await both.says(NORTH, withheld=None)
        await until(lambda: both.states[-1].best and both.states[-1].best[0].buy.venue == "kalshi")


async def test_a_ticker_that_does_not_exist_is_not_health(venue, caplog):
    async with following(kalshi=["KXW-30", "KXW-29"]) as both:
        await both.says(NORTH, withheld=None)
        assert both.states[-1].venues == {"kalshi": False}
    assert "'KXW-29'; its series has KXW-30" in caplog.text


def test_the_later_of_a_poll_and_the_depth_has_the_last_word():
    def book(*levels):
        return BookSnapshot("t", {Decimal(each): Decimal(9) for each in levels}, {})

    first, second, third, late = (START + timedelta(seconds=s) for s in (0, 1, 2, 60))
    keep = timedelta(seconds=45)
    polled = PolledBook(book("0.4"), first, first, book("0.3", "0.4", "0.5"), second)
    polled.take_best(book("0.4"), third)
    assert polled.current(keep) == (book("0.3", "0.4", "0.5"), second)
    polled.take_best(book("0.35"), third)
    assert polled.current(keep) == (book("0.3", "0.35"), third)
    polled.take_best(book("0.35"), late)
    assert polled.current(keep) == (book("0.35"), late)


@pytest.mark.parametrize(
    ("fills", "buying", "dollars"),
    [
        ([(0.055, 1)], True, 0.06),
        ([(0.5, 100)], True, 51.75),
        ([(0.5, 1)], True, 0.52),
        ([(0.5, 1), (0.5, 1), (0.5, 1), (0.5, 1)], True, 2.07),
        ([(0.3, 10)], False, 7.15),
    ],
)
def test_an_orders_cost_is_rounded_up_to_the_cent_once(fills, buying, dollars):
    assert Fee(0.07, rounding=0.01).outlay(fills, buying) == pytest.approx(dollars)


@pytest.mark.parametrize(
    ("address", "ticker"),
    [
        ("kxw-30", "KXW-30"),
        ("https://kalshi.com/markets/kxw/some-words/kxw-30?utm=1", "KXW-30"),
        ("kalshi.com/markets/kxw/some-words", "KXW"),
        ("https://kalshi.com/events/KXW-30", "KXW-30"),
    ],
)
def test_an_address_gives_its_ticker(address, ticker):
    assert ticker_of(address) == ticker


def played(tmp_path, *messages):
    (tmp_path / "books.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in messages))
    return RecordingPlayback(read_recording(tmp_path / "books.jsonl", MarketSettings()))


def test_history_spans_windows_and_the_archive_and_settles_no_sooner_than_it_did(venue, tmp_path):
    end = START + timedelta(days=8)
    paid = {"status": "finalized", "result": "no", "settlement_ts": end.isoformat()}
    venue.archive["KXW-30"] = [venue.markets["KXW-30"].pop(1) | paid]
    venue.events["KXW-30"]["fee_multiplier_override"] = 0
    days = [int(START.timestamp()) + 86_400 * day for day in (0, 3, 7)]
    venue.candles["KXW-30-N"] = [(day, "0.4000", "0.4300") for day in days]
    venue.candles["KXW-30-S"] = [(days[2], "0.0000", "0.0100")]
    playback = played(tmp_path, *download_history(["KXW-30"], START, end, lambda _: None))
    state = playback.venue
    assert [int(at.timestamp()) for at in playback.steps(end - timedelta(hours=1))] == days
    assert state.books["KXW-30-N"].ladders == ([(0.4, 200)], [(0.43, 200)])
    assert (state.books["KXW-30-S"].ladders, state.payouts) == (([], [(0.01, 200)]), {})
    assert (state.books["KXW-30-N"].assumed, state.contracts["KXW-30-N"].fee.rate) == (True, 0)
    playback.skip(end)
    assert state.payouts == {"KXW-30-S": 0}


def delta(side, price, shares, seconds):
    change = {
        "side": side,
        "price_dollars": price,
        "delta_fp": shares,
        "ts_ms": MS + 1000 * seconds,
    }
    return {"type": "orderbook_delta", "msg": {"market_ticker": "KXW-30-N", **change}}


def test_a_recorded_change_adds_to_its_level_whatever_else_the_file_holds(tmp_path):
    sides = {"yes_dollars_fp": [["0.4000", "10.00"]], "no_dollars_fp": [["0.5500", "5.00"]]}
    snapshot = {"type": "orderbook_snapshot", "msg": {"market_ticker": "KXW-30-N", **sides}}
    others = [
        {"asset_id": "1", "outcome": "North", "bids": [], "timestamp": MS + 1000 * seconds}
        for seconds in (0, 99)
    ]
    changes = delta("yes", "0.4000", "2.50", 10), delta("no", "0.5500", "-5.00", 20)
    playback = played(tmp_path, *others, EVENT, snapshot, *changes)
    seen = [playback.venue.books.get("KXW-30-N") for _ in playback.steps(START)]
    seen += [
        playback.venue.books["KXW-30-N"].ladders for _ in playback.steps(START.replace(hour=23))
    ]
    assert seen[:3] == [None, ([(0.4, 12.5)], [(0.45, 5)]), ([(0.4, 12.5)], [])]
    with pytest.raises(InputError, match=r"line 3: .* a message is missing"):
        played(tmp_path, EVENT, snapshot, delta("yes", "0.4000", "-11.00", 10))


def test_a_book_must_say_whose_it_is(tmp_path):
    with pytest.raises(InputError, match=r'line 2: .* needs a "ticker"'):
        played(tmp_path, EVENT, {"orderbook_fp": bids(["0.4"], [])})


def test_recorded_kalshi_replies_are_read(tmp_path, data):
    def sample(name):
        return json.loads((data / "samples/kalshi" / name).read_text())

    playback = played(tmp_path, sample("event-winner.json"), sample("series.json"))
    playback.skip(datetime.now(UTC))
    assert playback.venue.books["KXNBA-27-BOS"].ladders == ([(0.04, 18715.1)], [(0.05, 218441.61)])
    assert playback.venue.contracts["KXNBA-27-BOS"].question.startswith("Boston wins the 2027")
    whose = {"ticker": "KXW-30-N"}
    for name, best in (("orderbook.json", (0.08, 0.12)), ("candlesticks.json", (0.33, 0.34))):
        playback = played(tmp_path, EVENT, sample(name) | whose)
        playback.skip(START)
        assert tuple(side[0][0] for side in playback.venue.books["KXW-30-N"].ladders) == best


def test_doctor_says_what_kalshi_lists_and_what_it_refuses(venue):
    def findings():
        return [(each.ok, each.detail) for each in check_sources() if "Kalshi" in each.subject]

    assert findings() == [(True, "open chess events: KXW-30"), (True, "read a book of 4 levels")]
    venue.refusals["orderbook"] = 401
    assert "depth needs a key" in findings()[1][1]
    venue.refusals["status"] = 503
    assert findings() == [(False, "Kalshi answered /exchange/status with HTTP 503")]


def test_init_takes_a_preset_and_the_events_of_a_series_that_fit(kalshi, lichess, tmp_path):
    lichess.add_tour("Tour0001", "Candidates 2030", ["Round001"])
    lichess.begin("Round001")
    lichess.push("Round001", "Game0001", pgn("1. e4", white="North, Ann", black="South, Bo"))
    listed = market("KXC-30-N", "Ann North"), market("KXC-30-S", "Bo Suoth")
    kalshi.list_event("KXC-30W", market("KXC-30W-E", "Eve East"), title="Women's Candidates")
    kalshi.list_event("KXC-29", market("KXC-29-N", "Ann North"), title="2029 Candidates winner")
    kalshi.list_event("KXC-30", *listed, title="2030 Candidates winner")
    kalshi.list_event("KXD-30", market("KXD-30-N", "Ann North"), title="Most draws")
    broadcast = "https://lichess.org/broadcast/candidates/Tour0001"
    draft = draft_event([broadcast, "https://kalshi.com/markets/kxc", "KXD-30"], "candidates")
    (tmp_path / "e.toml").write_text(text := event_text(draft))
    file = read_event_file(tmp_path / "e.toml")
    assert (file.kalshi, file.preset, file.plan[0].meetings) == (
        ("KXC-30", "KXD-30"),
        "candidates",
        2,
    )
    assert '# "Bo Suoth" = ""  # from Kalshi' in text
    assert "'draws'" in draft.doubts["KXD-30"]
