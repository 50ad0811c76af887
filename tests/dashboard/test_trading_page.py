"""The trading page in real Chromium, on a phone."""

import re
from datetime import timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from plyodds_common.messages import MarketState, Portfolio, Signal
from plyodds_common.messages.portfolio import Holding, Prospects
from plyodds_common.messages.venues import BestPrice, SureOrder, SureProfit, VenuePrice
from plyodds_dashboard.views.bets import contract_name
from tests.dashboard.made_up import ANA, BEA, first_round
from tests.support.builders import START, stamp

ROOT = Path(__file__).parents[2]
LEASE = stamp() | {"valid_until": START + timedelta(seconds=10)}
BOOK = {"model_se": 0, "bid": 0.68, "ask": 0.7, "mid": 0.69, "book_time": None, "state": "live-1"}
ORDER = {"actionable": "sell", "shares": 625, "limit": 0.68, "stake": 200, "at_risk": 200}


def signal(name, **fields):
    plain = {"model": 0.6, "gap": -0.09, "withheld": None, "venue": "kalshi", "bet": f"win:{name}"}
    return Signal(**LEASE | BOOK | plain | fields, outcome=name)


@pytest.fixture
def market(site):
    contract = {"venue": "kalshi", "outcome": ANA, "bet": f"win:{ANA}"}
    level = VenuePrice(venue="kalshi", outcome=ANA, price=0.7, net=0.715, size=90)
    order = SureOrder(**contract, side="buy", shares=90, limit=0.7, stake=64)
    site.publish(
        *first_round(),
        signal(ANA, **ORDER, expected_profit=41.5),
        signal(BEA).withheld_for("one_sided_book"),
        MarketState(
            **LEASE,
            connected=True,
            venues={"kalshi": True},
            best=(BestPrice(bet=contract["bet"], buy=level, sell=None),),
            sure=(SureProfit(orders=(order,), stake=64, profit=3.2),),
        ),
        Portfolio(
            **LEASE,
            bankroll=10_000,
            holdings=(Holding(**contract, shares=-50, cost=15, value=20),),
            advised=Prospects(cost=215, expected_profit=46.5, worst_case=-215),
        ),
    )
    return site


def test_an_order_can_be_placed_from_a_phone_until_its_lease_runs_out(market, page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{market.url}/trading")
    cells = page.locator(".orders td")
    expect(cells).to_have_text(["Kalshi", "Sell", "625", "68.0¢", "60.0%", "$200", "$41.50"])
    for cell in cells.all():
        expect(cell).to_be_in_viewport(ratio=1)
    main = page.locator("main")
    for text in ("only one side", "sure profit of $3.20", "71.5¢ with the fee", "50 No", "−$215"):
        expect(main).to_contain_text(text)
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 390

    market.now += 11
    expect(page.locator(".orders")).to_contain_text("nothing has confirmed it")
    expect(main).not_to_contain_text(re.compile("625|sure profit|Best prices|215"))


def test_the_model_and_the_market_share_one_scale(market, page):
    page.goto(f"{market.url}/?window=15m&focus=ana")
    expect(page.locator("figcaption")).to_have_text(f"{ANA} 60%Bid 68%Ask 70%")


def test_every_documented_reason_for_withholding_has_its_words():
    manual = (ROOT / "docs/market.md").read_text()
    table = manual.partition("| `withheld` | When |")[2].partition("\n\n")[0]
    reasons = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
    source = (ROOT / "services/dashboard/web/src/parts/quote.tsx").read_text()
    assert len(reasons) > 15
    assert [reason for reason in reasons if f"  {reason}: " not in source] == []


def test_a_bet_whose_names_hold_its_own_signs_goes_by_the_venues_name():
    for written in ("ahead:A>B>C", "match:=A=B", "win:a@b", ""):
        assert contract_name(written, "the venue's") == "the venue's"
