"""Events of individuals in real Chromium: their boards, standings, players and overlays."""

import re

import pytest
from playwright.sync_api import expect

from plyodds_common.messages import Focus, Leverage
from plyodds_common.tournament.model import RoundSheet, Rules
from plyodds_common.tournament.stages import Series, Stage
from tests.dashboard.made_up import ANA, BEA, CAI, DOV, event, first_round, odds, played, tie
from tests.support.builders import stamp

DRAW = "1/2-1/2"


def rules_of(stage, rounds):
    return Rules(format="round-robin", rounds=rounds, stages=(stage,))


def test_a_player_is_no_team_and_only_a_game_of_contenders_is_key(site, page):
    boards = tuple(Leverage(game=game, leverage=0.1) for game in ("1.1.1", "1.2.1"))
    site.publish(*first_round(), Focus(**stamp(), boards=boards))
    page.goto(f"{site.url}/boards")
    expect(page.locator(".notes:first-child")).to_have_text(["Board 1★ Key board", "Board 2"])
    expect(page.get_by_text(DOV)).to_have_count(1)
    page.get_by_role("link", name="Title race").click()
    name = page.locator(".leaders span", has_text=ANA)
    assert name.bounding_box()["height"] < 25
    expect(page.locator("body")).not_to_contain_text(re.compile("team|match", re.IGNORECASE))


def test_a_round_robin_has_a_crosstable_that_leads_to_players_and_games(site, page):
    rounds = [tie(1, 1, ANA, BEA, "0-1"), tie(1, 2, CAI, DOV, DRAW)]
    ranks = {BEA: (1, 1), CAI: (2, 0.5), DOV: (2, 0.5), ANA: (4, 0)}
    own = {name: {"rank": rank, "points": points} for name, (rank, points) in ranks.items()}
    site.publish(*event(rounds), odds({ANA: 0.4, BEA: 0.3, CAI: 0.2, DOV: 0.1}, "after-1", own=own))
    page.goto(f"{site.url}/standings")
    expect(page.locator(".crosstable tbody th a")).to_have_text(list(ranks))
    expect(page.locator(".crosstable tbody tr").first.locator(".cell")).to_have_text(
        ["", "", "", "1"]
    )
    page.get_by_role("link", name=BEA).click()
    expect(page).to_have_url(re.compile("/player"))
    expect(page.get_by_role("region", name="Results")).to_contain_text(re.compile(f"{ANA}.*1–0"))
    page.locator(".own-games .as-black").click()
    expect(page.get_by_role("region", name="Board")).to_contain_text("Round 1 · Board 1 0–1")


def test_a_knock_out_has_a_bracket_and_each_game_of_a_tie_its_name(site, page):
    ladder = (Series(games=2), Series(games=2, time_control="25+10"))
    semis = RoundSheet(matches=(tie(1, 1, BEA, CAI, "0-1", DRAW, score=(0.5, 1.5)),), byes=(ANA,))
    final = [tie(2, 1, ANA, CAI, "1-0", "1-0", "*")]
    rules = rules_of(Stage(kind="knock-out", tie=ladder), 2)
    site.publish(*event(semis, final, rules=rules, names=(ANA, BEA, CAI)))
    site.publish(odds({ANA: 0.6, CAI: 0.4, BEA: 0}, "live-2"))
    page.goto(f"{site.url}/standings")
    expect(page.locator(".bracket h3")).to_have_text(["Semi-finals", "Final"])
    expect(page.locator(".bracket .out")).to_have_text(f"{BEA}½")
    expect(page.get_by_role("region", name="Final", exact=True).locator("p")).to_have_text(
        [f"{ANA}1", f"{CAI}1"]
    )
    page.get_by_role("link", name="Boards").click()
    expect(page.locator(".tie-games a").last).to_have_text("Game 3, rapid in play")


def test_a_swiss_is_in_board_order_and_keeps_its_top_boards(site):
    names = [f"Player {n}" for n in range(60)]
    ties = [tie(1, n, names[n - 1], names[n + 29], "*") for n in range(30, 0, -1)]
    site.publish(*event(ties, rules=rules_of(Stage(kind="swiss", rounds=5), 5), names=names))
    site.publish(odds({names[24]: 0.9, names[0]: 0.1}))
    assert [match["table"] for match in site.api("boards")["matches"]] == [*range(1, 17), 25]


def test_a_players_overlay_fits_a_frame_and_a_fault_stays_off_the_air(site, page):
    site.publish(*first_round(), played(9))
    page.set_viewport_size({"width": 1920, "height": 1080})
    page.goto(f"{site.url}/overlay?player=barlund")
    expect(page.locator("piece.king")).to_have_count(2)
    assert page.locator("main").bounding_box()["height"] < 720
    for query, fault in {"team=Nobody": "no player", "top=x": "Top", "game=9": "no game"}.items():
        page.goto(f"{site.url}/overlay?{query}")
        expect(page).to_have_title(re.compile(fault))
        expect(page.locator("body")).to_have_text("")


@pytest.mark.parametrize("typed", ["CAI", "wen+cai", "cai,wen", "+wen+", "Ca"])
def test_a_name_may_be_short_or_in_any_case(site, typed):
    site.publish(*first_round())
    assert site.api(f"overlay?player={typed}")["match"]["table"] == 2
