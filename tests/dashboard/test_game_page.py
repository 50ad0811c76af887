"""The game page in real Chromium, and the turning points that it marks."""

import re

import pytest
from playwright.sync_api import expect

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Candidate, Candidates, Focus, Leverage
from plyodds_dashboard.views.turning_points import turning_points
from tests.dashboard.made_up import ANA, BEA, LEVEL, first_round, played, prices
from tests.support.builders import heartbeat, stamp

WINNING = (0.75, 0.2, 0.05)


def test_a_turning_point_is_marked_and_the_legend_follows_the_board(site, page):
    game = played(12)
    site.publish(*first_round(), game, *prices(game, [LEVEL] * 6 + [WINNING] * 7))
    page.goto(f"{site.url}/game?id=1.1.1")
    expect(page.locator(".turns button")).to_have_text(re.compile(r"3\.\.\..*30% → 75% \(\+45\)"))
    expect(page.locator(".moves .turn")).to_contain_text("White +45")
    page.locator(".chart .mark").click()
    expect(page).to_have_url(re.compile("ply=6$"))

    legend, chart = page.locator("figcaption").first, page.locator(".u-over").first
    chart.hover(position={"x": 5, "y": 20})
    expect(legend).to_contain_text("White 30%")
    page.keyboard.press("End")
    expect(legend).to_contain_text("White 75%")
    chart.hover(position={"x": 9, "y": 20})
    expect(legend).to_contain_text("White 30%")
    page.locator("header").hover()
    expect(legend).to_contain_text("White 75%")


def test_candidates_are_arrows_with_odds_and_the_title_is_told_by_result(site, page):
    game = played(0)
    moves = [("e4", "e2e4", 0.6, 0.4, 0.4, 0.2), ("f3", "f2f3", 0.1, 0.2, 0.3, 0.5)]
    fields = ("move", "uci", "likelihood", "white", "draw", "black")
    likely = [Candidate(**dict(zip(fields, each, strict=True)), nodes=1) for each in moves]
    line = line_hashes(None, ())[0]
    stake = Leverage(game=game.game, leverage=0.2, p_win_if={ANA: (0.9, 0.55, 0.25)})
    site.publish(
        *(*first_round(), game, *prices(game, [LEVEL])),
        Candidates(**stamp(), game=game.game, ply=0, line=line, revision=1, moves=likely),
        Focus(**stamp(), boards=(stake,)),
    )
    page.goto(f"{site.url}/game?id=1.1.1")
    expect(page.locator(".board.large line")).to_have_count(2)
    rows = [re.compile("e4.*60%.*40%40%20%.*\\+5"), re.compile("f3.*10%.*20%30%50%.*−20")]
    expect(page.locator(".candidates tbody tr")).to_have_text(rows)
    expect(page.locator(".stakes td")).to_have_text(["90.0%", "55.0%", "25.0%"])
    expect(page.locator(".headline .legend")).to_contain_text("Bärlund wins")

    board = page.locator("cg-board").bounding_box()
    for n, letter in enumerate(page.locator("coords.files coord").all()):
        box = letter.bounding_box()
        middle = board["x"] + (n + 0.5) * board["width"] / 8
        assert box["x"] + box["width"] / 2 == pytest.approx(middle, abs=4)
    assert n == 7


def test_odds_that_are_behind_the_board_say_so_on_every_page(site, page):
    game = played(40)
    site.publish(*first_round(), game, *prices(game, [LEVEL] * 25 + [WINNING]))
    for path in ("game?id=1.1.1", "overlay?game=1.1.1", "boards"):
        page.goto(f"{site.url}/{path}")
        expect(page.locator(".as-of")).to_have_text("as of move 13")
        expect(page.locator(".wdl.faded").first).to_have_attribute("title", re.compile("White 75"))
    expect(page.locator(".lamp.bad")).to_have_text("Odds are behind on 1 board")
    expect(page.locator(".lamp.good")).to_have_count(0)


def test_an_event_of_one_game_opens_on_it_under_its_name(site, page):
    site.publish(heartbeat(0), played(4))
    page.goto(site.url)
    expect(page.locator(".board.large")).to_be_visible()
    expect(page.locator(".event a")).to_have_text(f"{ANA} – {BEA}")


@pytest.mark.parametrize(
    ("white_wins", "plies"),
    [
        ([0.3, 0.3, 0.45, 0.45], [2]),
        ([0.3, 0.3, 0.45, 0.3, 0.3], []),  # the engine changed its mind, and changed it back
        ([0.3, 0.3, 0.7, 0.3, 0.3], [2, 3]),  # a blunder that was not punished
        ([0.3, None, 0.7], []),
        ([0.3, 0.35, 0.4, 0.45, 0.5], []),
    ],
)
def test_a_turning_point_is_one_move_with_a_large_change_that_is_not_noise(white_wins, plies):
    found = turning_points([p and Wdl(p, 0.9 - p, 0.1) for p in white_wins])
    assert [point.ply for point in found] == plies
