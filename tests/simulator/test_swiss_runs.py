"""A Swiss of individuals in runs: the compiled pairer, absences, pins and later stages."""

import random
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import (
    Match,
    Player,
    RoundSheet,
    Rules,
    Team,
    Tournament,
    Withdrawal,
)
from plyodds_common.tournament.stages import Stage
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.formats.swiss.table import expected_players, pair_round
from plyodds_simulator.monte_carlo.projection import leverages
from tests.simulator.staged import BLITZ, PLAY_OFF, event, forecast, game_odds, p_win
from tests.support.builders import MODEL, price

TIEBREAKS = ("buchholz-cut-1", "aroc-1", "direct-encounter", "lots")
OPENING = "AE1 FB0 CG= HD="


def swiss(players, length, *rounds, tiebreaks=TIEBREAKS, then=(), **rules):
    stages = (Stage(kind="swiss", rounds=length, tiebreaks=tiebreaks), *then)
    total = length + sum((stage.top - 1).bit_length() for stage in then if stage.top)
    return event(players, stages, total, *rounds, **rules)


def open_swiss(size, length):
    players = [Player(name=f"P{n}", rating=2700 - 5 * n) for n in range(size)]
    teams = tuple(Team(name=p.name, number=n, squad=(p,)) for n, p in enumerate(players, start=1))
    stage = Stage(kind="swiss", rounds=length, tiebreaks=TIEBREAKS)
    return Tournament(Rules(format="round-robin", rounds=length, stages=(stage,)), teams, ())


def with_round(tournament, sheet, scores):
    matches = tuple(
        match.model_copy(update={"white_gp": score, "black_gp": 1 - score})
        for match, score in zip(sheet.matches, scores, strict=True)
    )
    return replace(
        tournament, rounds=(*tournament.rounds, sheet.model_copy(update={"matches": matches}))
    )


def final_points(simulation):
    means = simulation.path[-1] @ np.arange(simulation.path.shape[2]) / 2
    return dict(zip(simulation.scenario.names, means, strict=True))


@pytest.mark.parametrize(("size", "length"), [(13, 7), (20, 11), (57, 9), (301, 5)])
def test_the_runs_pairer_keeps_the_absolute_rules(size, length):
    dice = random.Random(size)
    for _ in range(max(200 // size, 1)):
        tournament, met, byes = open_swiss(size, length), Counter(), Counter()
        colours = {team.name: "" for team in tournament.teams}
        for number in range(1, length + 1):
            present = {name for name in colours if dice.random() > 0.03}
            sheet = pair_round(tournament, number, present, exact=False)
            assert sheet.present == present
            assert 2 * len(sheet.matches) + len(sheet.byes) == len(present)
            byes.update(sheet.byes)
            for match in sheet.matches:
                met[frozenset((match.white, match.black))] += 1
                colours[match.white] += "w" * (number < length)  # which has topscorers
                colours[match.black] += "b" * (number < length)
            tournament = with_round(
                tournament, sheet, dice.choices((0, 0.5, 1), k=len(present) // 2)
            )
        assert max([*met.values(), *byes.values()]) == 1
        for own in colours.values():
            assert abs(own.count("w") - own.count("b")) <= 2
            assert "www" not in own
            assert "bbb" not in own


def test_runs_agree_with_every_ending_under_the_exact_pairer():
    start = swiss("ABCDEF", 3, "AD1 EB= CF1")
    expected = Counter()

    def play(tournament, so_far):
        if tournament.completed == 3:
            first = [row.team for row in standings(tournament) if row.rank == 1]
            expected.update(dict.fromkeys(first, so_far / len(first)))
            return
        sheet = pair_round(tournament, tournament.completed + 1, "ABCDEF")
        odds = [game_odds(match.white, match.black) for match in sheet.matches]
        for results in product(range(3), repeat=3):
            chance = np.prod([own[result] for own, result in zip(odds, results, strict=True)])
            play(with_round(tournament, sheet, [1 - r / 2 for r in results]), so_far * chance)

    play(start, 1)
    assert p_win(forecast(start, runs=40_000)) == pytest.approx(
        {name: expected[name] for name in "ABCDEF"}, abs=0.008
    )


def test_a_published_round_is_followed_and_any_other_is_exact():
    published = forecast(swiss("ABCDEFGH", 4, OPENING, "HA* GB* FC* ED*"), runs=1).scenario
    assert [m.white + m.black for m in published.current.matches] == ["HA", "GB", "FC", "ED"]
    tournament = swiss("ABCDEFGH", 4, OPENING)
    assert forecast(tournament, runs=1).scenario.current == pair_round(tournament, 2, "ABCDEFGH")


def test_a_round_with_no_legal_pairing_is_still_played():
    gone = tuple(Withdrawal(team=name, known_after=1) for name in "BCDFGH")
    simulation = forecast(swiss("ABCDEFGH", 3, OPENING, withdrawals=gone), runs=200)
    assert simulation.scenario.current.present == {"A", "E"}
    assert sum(final_points(simulation).values()) == pytest.approx(6)


def test_one_who_has_withdrawn_scores_no_more_and_the_odd_one_has_a_bye():
    gone = (Withdrawal(team="A", known_after=1),)
    tournament = swiss("ABCDEFGH", 4, OPENING, withdrawals=gone)
    points = final_points(forecast(tournament, runs=500))
    assert (points["A"], sum(points.values())) == pytest.approx((1, 4 + 3 * (3 + 1)))
    with pytest.raises(InputError, match="A has withdrawn"):
        forecast(tournament, "3:A=win")


def test_two_rounds_missed_mean_that_a_player_has_left():
    forfeit = Match(table=1, white="A", black="B", white_gp=1, black_gp=0, forfeit=True)
    game = Match(table=1, white="C", black="D", white_gp=1, black_gp=0)
    rounds = RoundSheet(matches=(forfeit,), half_point_byes=("E",)), RoundSheet(matches=(game,))
    tournament = replace(swiss("ABCDEFGH", 4), rounds=rounds)
    assert expected_players(tournament.after_round(1)) == set("ABCDEFGH")
    assert expected_players(tournament) == set("ACDE")
    with pytest.raises(InputError, match="B cannot be pinned"):
        forecast(tournament, "4:B=win")


def test_a_bye_that_was_asked_for_scores_and_is_not_paired():
    before = swiss("ABCDEFGH", 2, OPENING)
    asked = RoundSheet(half_point_byes=("A",), unpaired=("B",))
    points = final_points(forecast(replace(before, rounds=(*before.rounds, asked)), runs=200))
    assert (points["A"], points["B"], sum(points.values())) == pytest.approx((1.5, 1, 7.5))


def test_a_later_pins_odds_add_up_to_those_without_it():
    tournament = swiss("ABCDEFGH", 3, OPENING)
    free = forecast(tournament, "2:A=win", runs=40_000)
    pinned = [
        forecast(tournament, "2:A=win", f"3:A={result}") for result in ("loss", "draw", "win")
    ]
    assert [final_points(each)["A"] for each in pinned] == pytest.approx([2, 2.5, 3])
    mixed = free.path[-1, 0, 4:] @ [each.estimate.p_win for each in pinned]
    assert mixed == pytest.approx(free.estimate.p_win, abs=0.012)


def test_reweighting_agrees_with_fresh_runs_and_the_leaders_game_has_most_leverage():
    tournament = swiss("ABCDEFGH", 3, OPENING, "BA* DC* EH* GF*")
    before = forecast(tournament, prices={}, model=MODEL)
    prices = {"2.1.1": price("2.1.1", (0.8, 0.15, 0.05))}
    odds = before.scenario.round_odds(prices).scores[before.runs.key_matches]
    fresh = forecast(tournament, prices=prices, model=MODEL, seed=1).estimate.p_win
    assert fresh[1] > before.estimate.p_win[1] + 0.2
    assert before.runs.estimate(8, odds).p_win == pytest.approx(fresh, abs=0.025)
    assert leverages(before)[0].game == "2.1.1"


def test_those_level_for_first_play_off():
    rules = {"tiebreaks": ("playoff", *TIEBREAKS), "then": (PLAY_OFF,)}
    simulation = forecast(swiss("ABCDEF", 2, "AD1 EB0 CF=", "FA0 BC1 DE=", **rules))
    odds = p_win(simulation)
    assert (simulation.playoff, odds["A"] + odds["B"]) == pytest.approx((1, 1))
    assert odds["B"] > 0.55  # the better at blitz


def test_the_best_go_on_to_a_knock_out():
    final = Stage(kind="knock-out", entrants="top", top=2, tie=BLITZ)
    tournament = swiss("ABCDEF", 2, "AD1 EB0 CF=", then=(final,))
    alone = forecast(swiss("ABCDEF", 2, "AD1 EB0 CF="))
    staged = forecast(tournament)
    assert staged.ranks[:, :2].sum(axis=1) == pytest.approx(alone.ranks[:, :2].sum(axis=1))
    assert p_win(staged)["A"] < staged.ranks[0, :2].sum() / 2  # the worst at blitz


def test_threads_do_not_change_the_answer():
    one, two = (forecast(open_swiss(31, 6), runs=2120, threads=n, model=MODEL) for n in (1, 2))
    assert np.array_equal(one.ranks, two.ranks)
