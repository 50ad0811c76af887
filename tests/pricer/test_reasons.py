"""A price's reasons must follow: each is large, and points the way that a player would expect."""

import asyncio
import re
from dataclasses import replace

import pytest

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Search
from plyodds_common.messages.pricing import reasons_in
from plyodds_common.tournament.model import Player
from plyodds_pricer.explain import Situation, explain
from plyodds_pricer.game.matchup import EVEN_MATCHUP
from plyodds_pricer.game.timeline import GameTimeline
from tests.pricer.test_model import probe_all, quoter
from tests.support.builders import demo_games, game

FOR_WHITE, FOR_BLACK = (0.16, -0.06, -0.1), (-0.06, -0.04, 0.1)


def situation(minutes=(90, 90), scores=(20, 10, 0), odds=(0.35, 0.35, 0.3)):
    """Black is to move, and `scores` are those of Black's best moves."""
    white, black = (60 * each for each in minutes)
    play = game("e4 e5 Nf3", clocks=(white, black, white))
    timeline = GameTimeline(play)
    moves = ("b8c6", "d7d6", "g8f6")
    timeline.add_probe(3, Search(nodes=10_000, depth=8, scores=scores, moves=moves, by_depth=()))
    return Situation(play, timeline.history(3), EVEN_MATCHUP, "g1f3", -scores[0], 0, Wdl(*odds))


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
