"""Knock-outs: the ladder of a tie, the bracket, and a knock-out after another stage."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyodds_common.errors import InputError
from plyodds_common.tournament.stages import Series, Stage
from plyodds_simulator.formats.individual.tie_kernel import play_ties
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.model.meetings import PairOdds
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.model.tie_odds import TieRules
from plyodds_simulator.monte_carlo.projection import leverages, projection_of
from tests.simulator.staged import (
    FORMLESS,
    LADDER,
    event,
    forecast,
    game_odds,
    p_win,
    roll_knock_out,
)
from tests.support.builders import MODEL, price, stamp

CUP = (Stage(kind="knock-out", tie=LADDER, third_place=True),)


def tie_odds(tournament, prices=None):
    """That the first tie's white side goes through."""
    return Scenario.of(tournament, FORMLESS).match_odds(0, prices or {})[1]


def ranks(tournament):
    return {row.team: row.rank for row in standings(tournament)}


def test_games_until_one_is_won_are_summed_exactly():
    stages = (Stage(kind="knock-out", tie=(Series(time_control="3+2", until_decided=True),)),)
    (win, draw, _), (_, drawn_again, won_with_black) = (
        game_odds(*pair, "blitz") for pair in ("AB", "BA")
    )
    exact = (win + draw * won_with_black) / (1 - draw * drawn_again)
    assert tie_odds(event("AB", stages, 1, "AB*")) == pytest.approx(exact)
    assert tie_odds(event("AB", stages, 1, "AB======*")) == pytest.approx(exact)


def test_black_wins_a_drawn_armageddon():
    stages = (Stage(kind="knock-out", tie=(Series(games=2), Series(draw_odds=True))),)
    assert tie_odds(event("AB", stages, 1, "AB10*")) == pytest.approx(
        game_odds("A", "B", "armageddon")[0]
    )
    assert ranks(event("AB", stages, 1, "AB10=")) == {"B": 1, "A": 2}


SERIES = st.builds(
    Series,
    games=st.integers(1, 3),
    time_control=st.sampled_from([None, "15+10", "3+2"]),
    points=st.sampled_from([(1, 0.5, 0), (3, 1, 0)]),
    draw_odds=st.booleans(),
    colours=st.sampled_from(["alternate", "same", "lots"]),
)


@given(st.lists(SERIES, min_size=1, max_size=3), st.sampled_from(["round-robin", "knock-out"]))
def test_runs_play_any_tie_at_its_exact_odds(tie, kind):
    if kind == "knock-out" and len(tie) > 1:
        tie[-1] = tie[-1].model_copy(update={"until_decided": True})
    rules, runs = TieRules(Stage(kind=kind, tie=tuple(tie)), "classical"), 20_000
    pair_odds = PairOdds(FORMLESS, event("AH", CUP, 1))
    pairs, scores = np.array([[[1]] * runs, [[0]] * runs]), np.empty((runs, 1), np.intp)
    weights, advantage = pair_odds.tables(rules.steps.kinds), np.tile([1, 1.3], (runs, 1))
    play_ties(rules.steps.rows, weights, advantage, pairs, 0, np.arange(runs), 0, scores)
    rolled = np.bincount(scores[:, 0], minlength=len(rules.points)) / runs
    assert rolled == pytest.approx(rules.odds(pair_odds.between(1, 0, 1.3)), abs=0.015)


def test_a_tie_follows_the_price_of_its_game():
    """A leads, so goes through unless B wins with White; and then the rapid games decide."""
    level = tie_odds(event("AB", CUP, 1, "AB10"))
    prices = {"1.1.2": price("1.1.2", (0.6, 0.3, 0.1))}
    assert tie_odds(event("AB", CUP, 1, "AB1*"), prices) == pytest.approx(0.4 + 0.6 * level)


def test_a_bracket_with_byes_agrees_with_rolling_every_game():
    projection = projection_of(forecast(event("ABCDEF", CUP, 3)), stamp())
    assert projection.bracket == ("A", None, "D", "E", "B", None, "C", "F")
    dice, reached, runs = random.Random(0), Counter(), 6000
    for _ in range(runs):
        for left in roll_knock_out(projection.bracket, LADDER, dice):
            reached.update((name, len(left)) for name in left)
    for player in projection.teams:
        rolled = {last: reached[player.team, last] / runs for last in (1, 2, 4)} | {8: 1}
        assert player.p_reach == pytest.approx(rolled, abs=0.025)
        assert sum(player.p_rank[:4]) == pytest.approx(player.p_reach[4], abs=1e-5)
    assert projection.teams[0].next_opponents.keys() == {"D", "E"}


def test_published_pairings_outrank_the_seeds():
    projection = projection_of(forecast(event("ABCD", CUP, 2, "AB* CD*"), runs=500), stamp())
    assert projection.bracket == ("A", "B", "C", "D")
    assert projection.teams[0].next_opponents.keys() == {"C", "D"}


def test_a_number_that_nobody_holds_is_a_bye():
    cup = event("ABCD", CUP, 3)
    numbers = zip(cup.teams, (1, 2, 3, 6), strict=True)
    cup = replace(cup, teams=tuple(t.model_copy(update={"number": n}) for t, n in numbers))
    simulation = forecast(cup, runs=500)
    assert [(m.white, m.black) for m in simulation.scenario.current.matches] == [("C", "D")]
    assert projection_of(simulation, stamp()).teams[0].p_reach[2] == 1


def test_the_standings_follow_how_far_each_has_gone():
    cup = event("ABCDEF", CUP, 3, "DE1= CF==00", "AD11 BF0=", "AF0= BD=0")
    assert ranks(cup) == {"F": 1, "A": 2, "D": 3, "B": 4, "C": 5, "E": 5}
    assert ranks(cup.after_round(2)) == {"A": 1, "F": 1, "B": 3, "D": 3, "C": 5, "E": 5}
    assert [row.mp for row in standings(cup)] == [3, 2, 1, 1, 0, 0]
    assert p_win(forecast(cup, runs=10))["F"] == 1


def test_a_third_place_match_has_no_leverage():
    simulation = forecast(event("ABCD", CUP, 2, "AD11 BC11", "AB=* CD=*"))
    assert [(each.game, each.leverage > 0) for each in leverages(simulation)] == [
        ("2.1.2", True),
        ("2.2.2", False),
    ]
    final, third = simulation.odds.scores[:, 1]
    assert simulation.estimate.p_win == pytest.approx([final, 1 - final, 0, 0], abs=0.01)
    assert simulation.estimate.p_medal == pytest.approx([1, 1, third, 1 - third], abs=0.01)


def test_the_next_round_says_who_won_a_tie_that_lacks_its_result():
    odds = p_win(forecast(event("ABCD", CUP[:1], 2, "AD== BC11", "DB*"), runs=500))
    assert odds["A"] == 0 < odds["D"]


def test_one_who_has_withdrawn_gives_a_walkover():
    gone = [{"team": "A", "known_after": 0}]
    projection = projection_of(forecast(event("ABC", CUP, 2, withdrawals=gone), runs=500), stamp())
    assert projection.teams[0].p_reach[1] == 0


TOP_FOUR = (
    Stage(kind="round-robin", tiebreaks=("wins",)),
    Stage(kind="knock-out", entrants="top", top=4, tie=LADDER),
)
# E, D, C, B and A finish in that order.
GROUP = ("BE0 CD0", "EC1 AB0", "CA1 DE0", "AD0 BC0", "DB1 EA1")


def test_the_best_of_a_round_robin_go_into_a_bracket():
    group = event("ABCDE", TOP_FOUR, 7, *GROUP)
    projection = projection_of(forecast(group, runs=500), stamp())
    assert projection.bracket == ("E", "B", "D", "C")
    assert [player.p_reach[4] for player in projection.teams] == [0, 1, 1, 1, 1]
    assert [player.mean_mp for player in projection.teams] == pytest.approx([0, 1, 2, 3, 4])
    ended = event("ABCDE", TOP_FOUR, 7, *GROUP, (1, "EB00 DC11"), (1, "BD1="))
    assert ranks(ended) == {"B": 1, "D": 2, "C": 3, "E": 3, "A": 5}


def test_threads_do_not_change_a_knock_out():
    one, two = (
        forecast(event("ABCDE", TOP_FOUR, 7), runs=3000, model=MODEL, threads=n) for n in (1, 2)
    )
    assert np.array_equal(one.ranks, two.ranks)
    assert one.reach.cumsum(axis=1).sum(axis=0)[:3] == pytest.approx([1, 2, 4])


def test_a_pin_in_a_later_round_supposes_that_it_is_reached():
    cup = event("ABCDEF", CUP, 3)
    player = projection_of(forecast(cup, "2:F=loss", runs=2000), stamp()).teams[5]
    assert (player.p_reach[4], player.p_reach[2]) == (1, 0)


@pytest.mark.parametrize(
    ("rounds", "pin", "cause"),
    [
        ((), "A=win", "A has a bye"),
        ((), "C=draw", "a win or a loss"),
        (("DE11 CF*",), "2:E=win", "E is out"),
        (("DE11 CF*",), "D=loss", "no possible result"),
        ((), "4:A=win", "rounds 1 to 3 are left"),
    ],
)
def test_a_pin_that_cannot_be_placed_is_refused(rounds, pin, cause):
    with pytest.raises(InputError, match=cause):
        forecast(event("ABCDEF", CUP, 3, *rounds), pin, runs=10)


def test_a_round_whose_players_are_not_yet_known_cannot_be_pinned():
    with pytest.raises(InputError, match="who plays in it is not yet known"):
        forecast(event("ABCDE", TOP_FOUR, 7, *GROUP[:4]), "6:E=win")
