"""Orders that cannot lose, held against every way in which a small event can end."""

import math
from datetime import timedelta
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

from plyodds_common.contracts import parse_bet
from plyodds_common.tournament.model import Rules
from plyodds_market.model.contracts import Contract, Fee, Listing
from plyodds_market.model.state import VenueState
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.signals.bet_logic import limits
from plyodds_market.signals.comparison import Comparison
from plyodds_market.signals.contract_matching import Outcome
from plyodds_market.signals.sure_profit import Offered, SureProfits
from tests.support.builders import START

NAMES = "ABCD"
TEAMS = Rules()
LEVEL = Rules(format="round-robin")
PLAYED_OFF = Rules(format="round-robin", tiebreaks=("playoff",))
FREE = Fee(0)


def offer(bet, bids=(), asks=(), name=None, fee=FREE, exclusive=False, **terms):
    contract = Contract(name or bet, "", **terms)
    listing = Listing("one" if exclusive else contract.asset, "", (contract,), exclusive=exclusive)
    ladders = tuple(
        [each if type(each) is tuple else (each, 100) for each in s] for s in (bids, asks)
    )
    return Offered(Outcome(contract.asset, listing, contract, fee, parse_bet(bet)), ladders)


def sure(rules, *offers, paid=None):
    found = limits((each.outcome for each in offers), rules, len(NAMES))
    return SureProfits(found, paid or {}).among(offers)


def test_one_bet_on_two_venues_is_taken_as_deep_as_the_fees_allow():
    kalshi = Fee(0.07, rounding=0.01)
    cheap = offer("win:A", asks=[(0.40, 30), (0.44, 50), (0.49, 999)], name="k", fee=kalshi)
    dear = offer("win:A", bids=[0.50], name="p")
    (found,) = sure(TEAMS, cheap, dear)
    orders = [(o.outcome, o.side, o.shares, o.limit, o.stake) for o in found.orders]
    assert orders == [("k", "buy", 80, 0.44, 35.37), ("p", "sell", 80, 0.5, 40)]
    assert (found.stake, found.profit) == (75.37, 4.63)
    assert sure(TEAMS, offer("win:A", asks=[0.49], name="k", fee=kalshi), dear) == []


def field(names, price, bet="win:{}", side="asks", **terms):
    return [offer(bet.format(name), **{side: [price]}, **terms) for name in names]


@pytest.mark.parametrize(
    ("rules", "offers", "profit"),
    [
        (TEAMS, field("ABCD", 0.2), 20),
        (TEAMS, field("ABC", 0.2), None),  # D may win, however unlikely that is
        (TEAMS, field(["A", "B", "C|D"], 0.3), 10),
        (TEAMS, field("AB", 0.6, side="bids"), 20),
        (TEAMS, field("ABC", 0.7, "top2:{}", side="bids"), 10),
        (LEVEL, field("ABC", 0.7, "top2:{}@all", side="bids"), None),  # all three may be paid
        (LEVEL, field("AB", 0.6, side="bids"), None),
        (LEVEL, field("AB", 0.6, side="bids", exclusive=True), 20),
        (LEVEL, field("ABCD", 0.2, "win:{}@none"), None),
        (LEVEL, field("ABCD", 0.2, "win:{}@split"), 16),  # less what rounding may cost
        (PLAYED_OFF, [offer("win:A", bids=[0.5]), offer("top3:A", asks=[0.4])], 10),
        (PLAYED_OFF, [offer("win:A", asks=[0.4]), offer("top3:A", bids=[0.5])], None),
        (LEVEL, [offer("win:A@all", bids=[0.5]), offer("win:A@split", asks=[0.4])], None),
        (LEVEL, [offer("win:A@all", asks=[0.4]), offer("win:A@split", bids=[0.5])], 10),
        (LEVEL, [offer("points6:A", asks=[0.4]), offer("points7:A", bids=[0.5])], 10),
        (LEVEL, [offer("points7:A", asks=[0.4]), offer("points6:A", bids=[0.5])], None),
        (LEVEL, field(["1-0", "1/2-1/2", "0-1"], 0.3, "game:g={}"), 10),
        (LEVEL, field(["1-0", "0-1"], 0.3, "game:g={}"), None),
        (TEAMS, field(["A>B", "B>A", "A=B"], 0.3, "match3:{}"), 10),
        (TEAMS, field(["A>B", "B>A"], 0.4, "ahead:{}"), 20),
        (TEAMS, field("ABCD", 0.2, min_size=101), None),
    ],
)
def test_only_what_logic_and_the_rules_of_settlement_make_sure(rules, offers, profit):
    assert [each.profit for each in sure(rules, *offers)] == ([profit] if profit else [])


def test_a_contract_that_is_settled_need_not_be_bought():
    (found,) = sure(TEAMS, *field("ABC", 0.3), offer("win:D"), paid={"win:D": 0})
    assert found.profit == 10


def payout(bet, scores, silent_rule):
    """By the venue's words, and not by the product's logic."""
    own, rule = scores[bet.names[0]], silent_rule if bet.shared == "lots" else bet.shared
    if bet.kind == "ahead":
        rival = scores[bet.names[1]]
        return float(own > rival) if own != rival else {"all": 1, "none": 0}.get(rule, 0.5)
    level = sorted(name for name in NAMES if scores[name] == own)
    first = 1 + sum(score > own for score in scores.values())
    held, n = range(first, first + len(level)), int(bet.number or 1)
    paying = {"place": [n], "last": [len(NAMES)]}.get(bet.kind, range(1, n + 1))
    share = len(set(held) & set(paying)) / len(level)
    if share in (0, 1) or rule == "split":
        return math.floor(100 * share) / 100
    by_name = first + level.index(bet.names[0]) in paying
    return {"all": 1, "none": 0, "alphabetical": by_name}[rule]


@pytest.mark.parametrize("rules", [TEAMS, PLAYED_OFF, LEVEL])
def test_no_way_of_ending_the_event_brings_less_than_was_promised(rules):
    dice, promised = np.random.default_rng(0), 0
    endings = [dict(zip(NAMES, each, strict=True)) for each in product(range(4), repeat=4)]
    if rules != LEVEL:
        apart = 4 if rules == TEAMS else 1
        endings = [
            e for e in endings if len(set(sorted(e.values())[-apart - 1 :])) >= min(apart + 1, 4)
        ]
    kinds = ["win:{}", "top2:{}", "top3:{}", "place2:{}", "last:{}", "ahead:{}>{}"]
    settled = ["split", "all", "none", "alphabetical"]
    for _ in range(40):
        offers = {}
        for name in map(str, range(14)):
            bet = dice.choice(kinds).format(*dice.permutation(list(NAMES)))
            mid = dice.integers(10, 90) / 100
            bet += f"@{dice.choice([*settled, 'lots'])}"
            offers[name] = offer(bet, [mid - 0.01], [mid + 0.01], name, Fee(0.07, rounding=0.01))
        silent = {name: dice.choice(settled) for name in offers}
        for found in sure(rules, *offers.values()):
            promised += 1
            for ending in endings:
                brought = 0
                for order in found.orders:
                    paid = payout(
                        offers[order.outcome].outcome.target, ending, silent[order.outcome]
                    )
                    brought += order.shares * (paid if order.side == "buy" else 1 - paid)
                assert brought - found.stake >= found.profit - 0.01, (found, ending)
    assert promised > 20


def test_a_profit_is_withdrawn_as_soon_as_one_of_its_books_changes_or_fails():
    offers, state = [offer("win:A", name="k"), offer("win:A", name="p")], VenueState()
    state.relist(each.outcome.listing for each in offers)

    def seen(seconds, ask, fault=None, assumed=False):
        state.apply(BookSnapshot("p", {Decimal("0.5"): Decimal(100)}, {}), START)
        state.apply(BookSnapshot("k", {}, {Decimal(ask): Decimal(100)}, assumed=assumed), START)
        comparison.review({"k": fault, "p": None}, START + timedelta(seconds=seconds))
        (best,) = comparison.best
        return [each.profit for each in comparison.sure], best.buy and best.buy.price

    comparison = Comparison((each.outcome for each in offers), state, TEAMS, len(NAMES))
    assert seen(0, "0.4") == ([10], 0.4)
    assert seen(0.5, "0.45")[0] == []
    assert seen(1, "0.45") == ([5], 0.45)
    assert seen(1.5, "0.45", "stale_book") == ([], None)
    assert seen(3, "0.3", assumed=True) == ([], 0.3)
