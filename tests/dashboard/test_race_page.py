"""The title race in real Chromium: its story, its past states, and moving about in it."""

import re

from playwright.sync_api import expect

from plyodds_common.messages import Mover, PathPoint, Projection, TeamProjection
from plyodds_common.tournament.model import Rules
from tests.dashboard.made_up import (
    ANA,
    BEA,
    CAI,
    DOV,
    LEVEL,
    event,
    first_round,
    odds,
    played,
    prices,
    tie,
)
from tests.support.builders import stamp


def test_the_move_that_decided_a_round_outlasts_any_number_of_small_ones(site, page):
    game, p_win = played(44), 0.6
    site.publish(*first_round(), game, *prices(game, [LEVEL] * 45))
    for ply, change in enumerate([0.01, 0.3, *[0.01, -0.01] * 20], start=1):
        p_win += change
        moved = [
            Mover(game="1.1.1", ply=ply, team=t, change=c)
            for t, c in ((ANA, change), (BEA, -change))
        ]
        site.publish(odds({ANA: p_win, BEA: 1 - p_win}, seconds=60 * ply, movers=moved))
    page.goto(site.url)
    expect(page.get_by_role("list", name="Games")).to_contain_text(re.compile(r"\+31\.0.*−31\.0"))
    first = page.get_by_role("list", name="Moves").get_by_role("listitem").first
    expect(first).to_contain_text(re.compile(r"1\.\.\. .*\+30\.0"))
    page.locator(".chart .mark", has_text="1").click()
    expect(page).to_have_url(f"{site.url}/game?id=1.1.1&ply=2")


def test_the_moves_that_end_a_round_count_among_its_movers(site):
    game = played(2)
    site.publish(*first_round(), game, *prices(game, [LEVEL] * 3))
    for ply, state, change in (1, "live-1", 0.01), (2, "after-1", 0.2):
        moved = [Mover(game="1.1.1", ply=ply, team=ANA, change=change)]
        site.publish(odds({ANA: 0.6 + change, BEA: 0.4 - change}, state, 60 * ply, movers=moved))
    (swing,) = site.api("movers")["games"]
    assert round(swing["changes"][0]["change"], 2) == 0.21


def test_past_states_say_only_what_is_known_and_the_end_is_the_official_table(site, page):
    rounds = [[tie(n, 1, ANA, BEA, "1-0"), tie(n, 2, CAI, DOV, "0-1")] for n in (1, 2, 3)]
    official = {DOV: 1, ANA: 2, CAI: 3, BEA: 4}
    own = {name: {"rank": rank, "p_win_se": 0} for name, rank in official.items()}
    site.publish(
        *event(*rounds),
        *(odds({ANA: 0.6, DOV: 0.4}, state, backfill=True) for state in ("pre", "after-1")),
        odds({DOV: 1, BEA: 0, CAI: 0, ANA: 0}, "after-3", own=own),
    )
    page.goto(site.url)
    table = page.get_by_role("region", name="Final standings")
    expect(table.locator("tbody th a:first-child")).to_have_text(list(official))
    page.goto(f"{site.url}/?state=after-1&window=round")
    expect(page.locator(".movers")).to_contain_text("were not priced")
    assert site.api("history?state=after-1&window=round")["x"] == [0, 1]
    page.get_by_role("link", name="Pre-tournament").click()
    expect(page.locator(".race-charts .shares")).to_contain_text("60.0%")
    expect(page.locator(".chart")).to_have_count(0)


def test_final_points_from_before_a_result_are_not_shown_beside_it(site):
    def projected(name):
        path = (PathPoint(round=1, mean=0.5, low=0, high=1),)
        spread = dict.fromkeys(("p_mp", "p_mp_at_least", "p_rank"), (1.0,))
        return TeamProjection(
            team=name, mean_mp=0.5, median_mp=0.5, path=path, next_opponents={}, **spread
        )

    rounds = {"round": 1, "opponents_round": None, "matches": (), "points_step": 0.5}
    site.publish(
        *event([tie(1, 1, ANA, BEA, "1-0"), tie(1, 2, CAI, DOV, "*")]),
        Projection(**stamp(), **rounds, state="live-1", teams=(projected(ANA), projected(CAI))),
        odds({ANA: 0.9, CAI: 0.1}, seconds=60, own={ANA: {"points": 1}}),
    )
    ended, playing = site.api("team?name=ana"), site.api("team?name=cai")
    assert (ended["projection"], ended["standing"]["final"]) == (None, None)
    assert playing["projection"]["mean_mp"] == 0.5
    assert playing["time"] - playing["projected_at"] == 60


def test_back_keeps_the_scroll_and_a_tap_shows_its_effect(site, page):
    names = [f"Player {n}" for n in range(80)]
    rules = Rules(format="round-robin", rounds=9)
    site.publish(*event([tie(1, 1, *names[:2], "*")], rules=rules, names=names))
    site.publish(odds(dict.fromkeys(names, 1 / 80)))
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(site.url)
    expect(page.locator(".chart").first).to_be_visible()
    row = page.locator(".standings tr", has_text="Player 70")
    row.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert top > 1000
    row.get_by_title("Results and prospects").click()
    expect(page.get_by_role("heading", name="Player 70")).to_be_in_viewport()
    page.go_back()
    page.wait_for_function("top => Math.abs(scrollY - top) < 2", arg=top)
    row.get_by_role("link", name="Player 70").click()
    expect(page.locator(".race-charts h3", has_text="Player 70")).to_be_in_viewport()
