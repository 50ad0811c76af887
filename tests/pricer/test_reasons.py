"""A price's reasons must follow: each is large, and points the way that a player would expect."""

import asyncio
import re
from dataclasses import replace

import numpy as np
import pytest

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Search
from plyodds_common.messages.pricing import reasons_in
from plyodds_common.tournament.model import Player
from plyodds_pricer.explain import Situation, explain
from plyodds_pricer.game.matchup import EVEN_MATCHUP, Matchup
from plyodds_pricer.game.timeline import GameTimeline
from tests.pricer.test_model import probe_all, quoter
from tests.support.builders import MODEL, demo_games, game

FOR_WHITE, FOR_BLACK = (0.16, -0.06, -0.1), (-0.06, -0.04, 0.1)


def situation(minutes=(90, 90), scores=(20, 10, 0), odds=(0.35, 0.35, 0.3)):
    """Black is to move, and `scores` are those of Black's best moves."""
    white, black = (np.linspace(6000, 60 * each, 9).round().tolist() for each in minutes)
    clocks = [each for pair in zip(white, [*black[1:], None], strict=True) for each in pair]
    play = game("a3 a6 b3 b6 c3 c5 d3 h6 e4 e5 g3 g6 h3 a5 a4 h5 Nf3", clocks=tuple(clocks[:17]))
    timeline = GameTimeline(play)
    moves = ("b8c6", "d7d6", "g8f6")
    timeline.add_probe(17, Search(nodes=10_000, depth=8, scores=scores, moves=moves, by_depth=()))
    return Situation(play, timeline.history(17), EVEN_MATCHUP, "g1f3", -scores[0], 0, Wdl(*odds))


def said(name, change, given):
    return reasons_in(explain({name: change}, given))


def test_one_good_move_is_a_reason_and_two_are_not():
    assert said("difficulty", FOR_WHITE, situation(scores=(0, -5, -150))) == []
    assert said("difficulty", FOR_WHITE, situation(scores=(0, -150, -150))) == [
        "Black has only one good move, so a White win is 16 points more likely."
    ]
    assert said("difficulty", FOR_BLACK, situation(scores=(0, -150, -150))) == []


def test_clocks_are_a_reason_only_for_the_side_with_clearly_more_time():
    assert said("clocks", FOR_BLACK, situation(minutes=(92, 92))) == []
    assert said("clocks", FOR_BLACK, situation(minutes=(80, 92))) == []
    assert said("clocks", FOR_BLACK, situation(minutes=(92, 30))) == []
    assert said("clocks", FOR_BLACK, situation(minutes=(30, 92))) == [
        "White has 30 minutes left and Black has 92 minutes, "
        "so a Black win is 10 points more likely."
    ]


def test_even_clocks_are_a_reason_only_when_they_are_low():
    sharper = (0.05, -0.1, 0.05)
    assert said("clocks", sharper, situation(minutes=(16, 15))) == []
    assert said("clocks", sharper, situation(minutes=(3, 3))) == [
        "Both players are short of time, so a draw is 10 points less likely."
    ]


def test_a_small_correction_of_the_score_accounts_for_no_large_change():
    level = situation(scores=(-20, -20, -20), odds=(0.4, 0.4, 0.2))
    assert said("score", FOR_WHITE, replace(level, score=40)) == []
    assert said("score", FOR_WHITE, replace(level, score=80)) == [
        "A deeper search is likely to say +0.8, not +0.2, so a White win is 16 points more likely."
    ]


def test_a_commonplace_accounts_for_no_huge_change_and_nothing_for_a_small_one():
    assert said("material", (0.13, -0.26, 0.13), situation()) == []
    assert said("material", (0.01, -0.02, 0.01), situation()) == []
    assert said("material", (0.03, -0.06, 0.03), situation()) != []


def test_no_result_is_said_to_gain_more_than_its_whole_chance():
    assert said("clocks", FOR_BLACK, situation(minutes=(30, 92), odds=(0.5, 0.46, 0.04))) == []


def test_a_mate_is_not_read_out_as_a_number_of_pawns():
    mated = replace(situation(scores=(-31_990,) * 3), score=150)
    assert said("score", FOR_BLACK, mated) == []


def test_the_ratings_part_is_the_price_less_that_of_equal_players(model, stockfish):
    play = demo_games(1)[0].parse().play
    play = play.model_copy(update={"moves": play.moves[:21], "clocks": play.clocks[:21]})
    (probes,) = asyncio.run(probe_all(stockfish, [play]))

    def quote(white, black):
        players = {"white": Player(name="A", rating=white), "black": Player(name="B", rating=black)}
        return quoter(model, play, probes, **players).quote(20)

    uneven, even = quote(2750, 2550), quote(2650, 2650)
    (text,) = (factor.text for factor in uneven.factors if factor.name == "ratings")
    pattern = r"White is rated 2750 and Black 2550, so a White win is (\d+) points more likely\."
    gained = 100 * (uneven.odds.white - even.odds.white)
    assert int(re.fullmatch(pattern, text)[1]) == pytest.approx(gained, abs=1.5)
    assert "ratings" not in [factor.name for factor in even.factors]


def test_what_is_at_stake_is_not_put_down_to_the_ratings():
    must_win = Matchup(2700, 2700, 0.3, -1, 0, Wdl(0.5, 0.2, 0.3))
    evened = must_win.evened(MODEL.games)
    assert (evened.edge, evened.draw, *evened.odds) == pytest.approx((0.3, -1, 0.5, 0.2, 0.3))
