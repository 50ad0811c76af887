"""The what-if page and the front page in real Chromium, on a small round robin."""

import json
import os

import pytest
from playwright.sync_api import expect

from tests.support import pgn_events
from tests.support.browser import serving
from tests.support.servers import fetch, free_ports, wait_for

ADA, BJORN, CELINE, DAICHI = (pgn_events.NAMES[letter] for letter in "ABCD")


def api(url, path, pins=None):
    body = pins and json.dumps({"pins": pins, "runs": 4000}).encode()
    return json.loads(fetch(f"{url}/api/v1/{path}", {"Content-Type": "application/json"}, body)[1])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("what-if")


@pytest.fixture(scope="module")
def url(folder):
    """Round 3 stays at its first move. Its games are Bjorn - Daichi and Celine - Ada."""
    event = pgn_events.write_event(folder, pgn_events.games(pgn_events.FOUR))
    env = os.environ | {"PLYODDS_RUNS": "2000", "PLYODDS_DEEP_NODES": "[]", "PLYODDS_ENGINES": "1"}
    with serving(folder, *free_ports(1), "replay", event, "--speed", 0.01, env=env) as url:
        wait_for(lambda: len(api(url, "event").get("states", ())) == 3, "the earlier forecasts")
        wait_for(lambda: api(url, "projection").get("round") == 3, "the round's odds")
        yield url


def test_a_pinned_win_is_set_beside_the_same_moment_without_it(url):
    for state in ("live", "pre", "after-1"):
        answer = api(url, f"what-if?state={state}", [f"3:{ADA}=win"])
        shifts = {each["team"]: each for each in answer["teams"]}
        shown = {each["team"]: each["p_win"] for each in api(url, f"race?state={state}")["teams"]}
        assert shifts[ADA]["change"] > 0.1
        assert shifts[ADA]["p_win_now"] == pytest.approx(shown[ADA], abs=0.07)


def test_a_round_that_is_over_can_be_pinned_only_from_a_state_before_it(url):
    assert "round 1 cannot be pinned" in api(url, "what-if", [f"1:{ADA}=loss"])["detail"]
    assert api(url, "what-if?state=pre", [f"1:{ADA}=loss"])["teams"][-1]["team"] == ADA


def test_either_players_button_makes_a_chip_that_names_that_player(url, page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{url}/what-if")
    buttons = page.get_by_role("navigation", name=ADA)
    outcome = page.get_by_role("region", name="The odds with")
    for name in (ADA, CELINE):
        buttons.get_by_role("link", name=name).click()
        expect(outcome.get_by_title("Unpin")).to_have_text([f"{name} wins in round 3 ×"])
        expect(outcome.locator("tr", has_text=name).locator(".up")).to_be_in_viewport()


def test_the_buttons_give_a_game_the_simulations_odds(url, page):
    (match,) = (m for m in api(url, "projection")["matches"] if m["black"] == ADA)
    page.goto(f"{url}/what-if")
    button = page.get_by_role("navigation", name=ADA).get_by_role("link", name=ADA)
    expect(button).to_contain_text(f"{match['p_result'][2]:.0%}")


def test_the_page_offers_the_round_that_follows_the_chosen_state(url, page):
    page.goto(f"{url}/what-if?state=pre")
    page.get_by_role("navigation", name=ADA).get_by_role("link", name=DAICHI).click()
    outcome = page.get_by_role("region", name="The odds with")
    expect(outcome).to_contain_text(f"{DAICHI} wins in round 1")
    expect(outcome).to_contain_text("one moment: pre-tournament")


@pytest.mark.usefixtures("url")
def test_serve_lists_the_run_opens_it_and_says_what_a_what_if_needs(folder, page):
    with serving(folder, *free_ports(1), "serve") as url:
        page.goto(f"{url}/events")
        page.get_by_role("link", name="Round 3").click()
        expect(page.locator("main")).to_contain_text(BJORN)
        assert "run=" in page.url
        page.goto(f"{url}/what-if?pin={ADA}%3Dwin")
        expect(page.locator("main")).to_contain_text(f"--after-round 2 --pin '{ADA}=win'")
