"""The columns that a notebook needs."""

from plyodds_common.messages import Signal, topics
from plyodds_dashboard.journal.export import flatten
from tests.support.builders import game, price_of, stamp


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
