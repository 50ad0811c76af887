"""Every page in real Chromium, during a replay of a synthetic round."""

import json
import os
import re

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from plyodds.runtime.wiring import DEMO
from plyodds_common.files import read_text
from tests.support.browser import serving
from tests.support.builders import SHORT_PGN
from tests.support.servers import fetch, free_ports, wait_for

HOSTILE = "<img src=x onerror=alert(1)>"
FORMULA = "=Wrens"
PAGES = (
    "",
    "boards",
    "game?id=11.1.1",
    "standings",
    "team",
    "what-if",
    "trading",
    "about",
    "overlay",
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, (port,) = tmp_path_factory.mktemp("site"), free_ports(1)
    for path in DEMO.parent.iterdir():
        text = read_text(path).replace("Scarlet Wrens 1", HOSTILE).replace("Scarlet Wrens", FORMULA)
        (folder / path.name.removesuffix(".zst")).write_text(text.replace(".jsonl.zst", ".jsonl"))
    env = os.environ | {"PLYODDS_RUNS": "2000", "PLYODDS_DEEP_NODES": "[]"}
    with serving(folder, port, "replay", folder, "--tables", 1, "--speed", 50, env=env) as url:
        wait_for(lambda: api(url, "price?id=11.1.1").get("ply", 0) > 8, "play")
        wait_for(lambda: "pre" in api(url, "event")["states"], "the earlier forecasts")
        yield url


def api(url, path):
    return json.loads(fetch(f"{url}/api/v1/{path}")[1])


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def test_the_race_has_two_charts_and_a_team_can_be_focused_and_let_go(site, page):
    page.goto(site)
    expect(page.locator(".chart canvas")).to_have_count(2)
    expect(page.locator(".standings tbody tr").nth(199)).to_be_attached()
    expect(page.locator(".standings")).to_contain_text("overround")
    expect(page.locator(".status")).to_contain_text("Updater running")
    page.locator(".standings tr", has_text=FORMULA).locator("td").first.click()
    expect(page.locator(".chart canvas")).to_have_count(1)
    expect(page.locator("figcaption")).to_have_text(re.compile(f"{FORMULA}.*Bid.*Ask"))
    page.reload()
    page.locator("figcaption button").click()
    expect(page.locator(".chart canvas")).to_have_count(2)
    link(page, "15 min").click()
    expect(page.get_by_role("heading", name="Change in the chance")).to_be_visible()
    link(page, "Levels").click()
    expect(page).to_have_url(f"{site}/?window=15m&show=levels")


def test_the_state_bar_puts_a_page_back_and_nothing_later_shows(site, page):
    page.goto(site)
    link(page, "Pre-tournament").click()
    expect(page.get_by_role("heading", name="Pre-tournament")).to_be_visible()
    assert {team["points"] for team in api(site, "race?state=pre")["teams"]} == {0}
    page.get_by_title("After round 3").click()
    link(page, "Boards").click()
    expect(page.get_by_role("navigation", name="Round").get_by_role("link")).to_have_text(
        ["R1", "R2", "R3", "R4 next"]
    )
    assert "had not begun" in api(site, "game?id=11.1.1&state=after-3")["detail"]


def test_boards_move_by_themselves_and_a_hostile_name_stays_text(site, page):
    page.goto(f"{site}/boards")
    card = page.locator(".card", has_text=HOSTILE)
    expect(card.locator("piece.king")).to_have_count(2)
    expect(card.locator(".clock.running")).to_have_count(1)
    before = card.locator(".board").get_attribute("aria-label")
    expect(card.locator(".board")).not_to_have_attribute("aria-label", before)
    expect(page.locator(".dot.replay")).to_have_count(1)
    expect(page.locator(".card .wdl.faded").first).to_be_visible()
    page.get_by_role("link", name="Show all").click()
    expect(page.locator(".match")).to_have_count(100)
    assert page.locator("img").count() == 0
    assert f"\n'{FORMULA}," in fetch(f"{site}/api/v1/race.csv")[1]


def test_a_game_is_stepped_through_by_keys_and_by_its_chart(site, page):
    page.goto(f"{site}/game?id=11.1.1")
    expect(page.locator(".chart canvas")).to_have_count(4)
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("ply=2$"))
    expect(page.get_by_role("heading", name="After 1... Nf6")).to_be_visible()
    expect(page.locator(".details")).to_contain_text("Engine and ratings alone")
    page.locator(".u-over").first.click(position={"x": 1, "y": 20})
    expect(page.get_by_role("heading", name="Before the first move")).to_be_visible()


def test_a_game_takes_keys_as_soon_as_it_is_on_the_page(site, page):
    page.add_init_script("""
        new MutationObserver((_, observer) => {
          if (!document.querySelector(".stepper")) return;
          observer.disconnect();
          dispatchEvent(new KeyboardEvent("keydown", { key: "Home" }));
        }).observe(document, { childList: true, subtree: true });
    """)
    page.goto(f"{site}/game?id=11.1.1")
    expect(page.locator(".stepper")).to_be_visible()
    assert page.evaluate("location.search") == "?id=11.1.1&ply=0"


def test_a_team_has_its_distributions_path_and_heat_map(site, page):
    page.goto(f"{site}/team")
    page.get_by_label("Show another").select_option(FORMULA)
    expect(page.get_by_role("heading", name=FORMULA)).to_be_visible()
    expect(page.get_by_role("region", name="At least so many")).to_contain_text("100.0%")
    expect(page.locator(".heat").first).to_be_visible()
    expect(page.locator(".chart canvas")).to_have_count(1)


def test_a_pinned_result_changes_the_odds_and_a_bad_pin_is_explained(site, page):
    page.goto(f"{site}/what-if")
    page.get_by_role("link", name="Onyx Ravens").click()
    loser = page.get_by_role("region", name="The odds with").locator("tr", has_text=FORMULA)
    expect(loser.locator(".down")).to_contain_text("−")
    page.goto(f"{site}/what-if?pin=Atlantis%3Dwin")
    expect(page.locator(".waiting", has_text="Atlantis")).to_be_visible()


def test_the_elo_calculator_and_the_theme_are_kept(site, page):
    page.goto(f"{site}/about?rating=1600&k=20")
    page.get_by_label("Opponents").fill("1800")
    page.get_by_label("Points scored").fill("1")
    page.get_by_role("button", name="Dark mode").click()
    page.reload()
    expect(page.locator(".figures")).to_contain_text("+15.2")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


@pytest.mark.parametrize("query", ["", "?game=11.1.1", "?team=Onyx Ravens"])
def test_an_overlay_is_transparent_and_has_no_market_prices(site, page, query):
    page.goto(f"{site}/overlay{query}")
    expect(page.locator(".panel")).to_have_count(1)
    expect(page.locator("body")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    assert not re.search("bid|ask", json.dumps(api(site, f"overlay{query.replace(' ', '+')}")))


def test_an_overlay_can_be_held_back(site):
    now, earlier = (api(site, f"overlay?delay={delay}")["pulse"]["now"] for delay in (0, 3))
    assert earlier < now
    assert "nothing has been published" in api(site, "overlay?delay=3600")["detail"]


def test_every_page_is_marked_synthetic_and_fits_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    for path in PAGES:
        page.goto(f"{site}/{path}")
        expect(page.locator(".badge.synthetic").first).to_be_visible()
        expect(page.locator(".panel").first).to_be_visible()
        expect(page.locator(".waiting")).to_have_count(0)
        assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, path


def test_the_api_gives_what_redis_gives_and_is_bounded(site):
    assert api(site, "forecast")["state"].endswith("-11")
    assert (len(api(site, "prices")), api(site, "status")["games"]) == (400, 400)
    assert FORMULA in api(site, "signals")
    assert api(site, "projection")["teams"]
    assert "/api/v1/race" in json.loads(fetch(f"{site}/openapi.json")[1])["paths"]
    greedy = json.dumps({"pins": ["a=win"], "runs": 10**9}).encode()
    assert fetch(f"{site}/api/v1/what-if", {"Content-Type": "application/json"}, greedy)[0] == 422
    assert fetch(f"{site}/api/v1/race", {"Host": "other.example"})[0] == 403
    with pytest.raises(InvalidStatus):
        connect(f"ws{site[4:]}/api/v1/live", origin="http://other.example", proxy=None)


def test_a_viewer_who_never_reads_holds_no_one_up(site):
    address, watch = f"ws{site[4:]}/api/v1/live", {"watch": ["boards?all=1", "prices", "event"]}
    with (
        connect(address, proxy=None, max_queue=1, max_size=None, close_timeout=0) as slow,
        connect(address, proxy=None) as quick,
    ):
        slow.send(json.dumps(watch))
        quick.send(json.dumps({"watch": ["status"]}))
        times = {json.loads(quick.recv(60))["body"]["produced_at"] for _ in range(4)}
    assert len(times) == 4


def test_loose_games_get_only_their_pages_and_a_lost_connection_comes_back(page, tmp_path):
    (tmp_path / "a.pgn").write_text(SHORT_PGN)
    (port,), arguments = free_ports(1), ("replay", tmp_path / "a.pgn", "--speed", "max")
    with serving(tmp_path, port, *arguments) as url:
        page.goto(url)
        expect(page.locator("header nav a")).to_have_text(["Boards", "About"])
        expect(page.locator(".result")).to_have_text(["1–0", "½–½"])
        expect(page.locator(".badge")).to_have_text("Replay")
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    (tmp_path / "a.pgn").write_text(SHORT_PGN.replace("1/2-1/2", "0-1"))
    with serving(tmp_path, port, *arguments):
        expect(page.locator(".result")).to_have_text(["1–0", "0–1"])
        expect(page.get_by_role("alert")).to_have_count(0)
