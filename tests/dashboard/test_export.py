"""The columns that a notebook needs."""

from datetime import timedelta

import polars as pl
import pytest
import zstandard

import plyodds
from plyodds_common.messages import Signal, topics
from plyodds_dashboard.journal.export import flatten
from plyodds_dashboard.journal.writer import FILE_NAME, Journal
from tests.support.builders import START, game, price_of, stamp


def rows(topic, messages, games=()):
    saved = ([each.model_dump(mode="json") for each in own] for own in (messages, games))
    columns, found = flatten(topic, *saved)
    return [dict(zip(columns, row, strict=True)) for row in found]


def test_a_price_has_the_names_the_move_and_the_clocks_of_its_own_line():
    games = [
        game("e4", clocks=(590,)),
        game("e4 e5 Nf3", clocks=(590, 580, 570)),
        game("e4 c5", clocks=(590, 555)),
    ]
    found = rows(topics.PRICES, [price_of(each, (0.3, 0.4, 0.3)) for each in games], games)
    shown = ("white_name", "black_name", "uci", "white_clock", "black_clock", "white")
    assert [tuple(row[name] for name in shown) for row in found] == [
        ("A", "B", "e2e4", 590, None, 0.3),
        ("A", "B", "g1f3", 570, 580, 0.3),
        ("A", "B", "c7c5", 590, 555, 0.3),
    ]


def test_a_signals_edge_is_that_of_its_order_or_else_the_better():
    known = {"outcome": "N", "state": "", "model": 0.5, "model_se": 0, **stamp()}
    known |= dict.fromkeys(("bid", "ask", "mid", "gap", "withheld", "book_time"))
    edges = {"buy_edge": -0.01, "sell_edge": -0.02}
    hedge = {"actionable": "sell", "stake": 20, "limit": 0.4, "venue": "kalshi"}
    signals = [Signal(**known, **edges, **hedge), Signal(**known, **edges), Signal(**known)]
    found = rows(topics.SIGNALS, signals)
    assert [row["edge"] for row in found] == [-0.02, -0.01, None]
    assert hedge.items() <= found[0].items()


def test_a_frame_has_times_as_times_and_a_type_for_a_column_with_no_values(tmp_path):
    journal = Journal(tmp_path)
    quiet = dict.fromkeys(("bid", "ask", "mid", "gap", "withheld", "book_time"))
    for seconds, event in ((0, "test"), (1.5, "test"), (9, "other")):
        known = {"outcome": "N", "state": "", "model": 0.5, "model_se": 0, **stamp(seconds, event)}
        journal.append(topics.SIGNALS, Signal(**known, **quiet))
    journal.close()
    frame = plyodds.read_journal(tmp_path, "signals", event="test")
    assert frame["event_time"].to_list() == [START, START + timedelta(seconds=1.5)]
    kinds = [frame.schema[name] for name in ("stake", "edge", "actionable", "book_time")]
    assert kinds == [pl.Float64, pl.Float64, pl.String, pl.Datetime("us", "UTC")]
    assert plyodds.read_journal(tmp_path, "prices").schema["white"] == pl.Float64
    with pytest.raises(plyodds.InputError, match="no topic 'signal'"):
        plyodds.read_journal(tmp_path, "signal")
    with pytest.raises(plyodds.InputError, match="has no journal"):
        plyodds.read_journal(tmp_path / "elsewhere", "signals")


def test_every_topic_of_a_released_journal_is_a_frame(released, tmp_path):
    content = zstandard.decompress((released / "journal-1.sqlite.zst").read_bytes(), 2**26)
    (tmp_path / FILE_NAME).write_bytes(content)
    frames = {each.short_name: plyodds.read_journal(tmp_path, each.name) for each in topics.ALL}
    assert all(pl.Null not in frame.dtypes for frame in frames.values())
    assert frames["signals"]["venue"].to_list() == ["polymarket"] * 2
    assert frames["prices"]["white_name"].null_count() == 0 < frames["prices"].height
