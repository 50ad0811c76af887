import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plyodds
from plyodds_common.errors import InputError
from plyodds_common.ratings.model import TeamModel
from plyodds_lab.synthetic.files import write_tables
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.model.match_odds import add_boards, board_odds
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.projection import leverages, match_projections, team_projections
from plyodds_simulator.monte_carlo.simulate import simulate
from tests.support import oracle
from tests.support.builders import MODEL, price, swiss, with_round_under_way


@pytest.fixture(scope="module")
def late():
    return with_round_under_way(swiss(teams=31, played=7))


def run(tournament, pins=(), runs=20_000, **options):
    return simulate(Scenario.of(tournament, MODEL, pins), runs, **options)


def leader_of(simulation):
    leader = int(simulation.estimate.p_win.argmax())
    return leader, simulation.scenario.names[leader]


def test_odds_agree_with_tournaments_played_by_the_oracle():
    tournament = swiss(teams=25, played=2, rounds=5)
    scenario = Scenario.of(tournament, MODEL.model_copy(update={"teams": TeamModel()}))
    table = add_boards(
        board_odds(MODEL, *np.broadcast_arrays(scenario.line_ups[:, None], scenario.line_ups))
    )
    dice, winners, points, runs = random.Random(0), Counter(), Counter(), 1500
    for _ in range(runs):
        teams = oracle.teams_after(tournament, 2)
        final = oracle.play_out(teams, 3, lambda w, b: table[w.number - 1, b.number - 1], dice)
        winners[final[0].name] += 1 / runs
        points.update({team.name: team.points / runs for team in final})
    simulation = simulate(scenario, 50_000)
    for team, p_win in zip(team_projections(simulation), simulation.estimate.p_win, strict=True):
        assert winners[team.team] == pytest.approx(p_win, abs=4 * (p_win / runs) ** 0.5 + 0.002)
        assert points[team.team] == pytest.approx(team.mean_mp, abs=0.15)


@settings(max_examples=12)
@given(st.integers(24, 400), st.integers(0, 1000))
def test_every_round_of_every_run_completes_on_any_field(teams, seed):
    simulation = run(swiss(teams, seed=seed), runs=300, seed=seed)
    handed_out = sum(team.mean_mp for team in team_projections(simulation))
    assert handed_out == pytest.approx(11 * teams)  # two a match, and one for a bye
    assert simulation.ranks.sum(axis=0) == pytest.approx(1)
    assert simulation.ranks.sum(axis=1) == pytest.approx(1)


def test_the_answer_depends_on_the_seed_and_not_on_the_threads(late):
    one, three, other = (
        run(late, runs=4500, seed=s, threads=t) for s, t in ((1, 1), (1, 3), (2, 1))
    )
    assert np.array_equal(one.estimate.p_win, three.estimate.p_win)
    assert np.array_equal(one.path, three.path)
    assert not np.array_equal(one.estimate.p_win, other.estimate.p_win)


def test_the_published_error_is_the_spread_between_seeds(late):
    estimates = [run(late, runs=1000, seed=seed, prices={}).estimate for seed in range(60)]
    leader = estimates[0].p_win.argmax()
    spread = np.std([each.p_win[leader] for each in estimates])
    assert np.mean([each.p_win_se[leader] for each in estimates]) == pytest.approx(spread, rel=0.25)


def test_the_outputs_agree_with_each_other(late):
    simulation = run(late)
    estimate, teams = simulation.estimate, team_projections(simulation)
    assert (estimate.p_win.sum(), estimate.p_medal.sum()) == pytest.approx((1, 3))
    assert (estimate.p_top_shared >= estimate.p_win - 1e-12).all()
    assert [team.p_rank[0] for team in teams] == pytest.approx(estimate.p_win, abs=1e-6)
    played = {row.team: row.mp for row in standings(late)}
    for team in teams:
        assert sum(team.p_mp_at_least[1:]) == pytest.approx(team.mean_mp, abs=1e-4)
        assert team.path[6].low == team.path[6].high == played[team.team]
        assert team.path[-1].low <= team.median_mp <= team.path[-1].high
        met = {
            t
            for s in late.rounds
            for m in s.matches
            if team.team in (m.white, m.black)
            for t in (m.white, m.black)
        }
        assert team.next_opponents
        assert not met & team.next_opponents.keys()


def test_a_finished_event_is_certain():
    tournament = swiss(played=11)
    simulation = run(tournament, runs=100)
    assert (leader_of(simulation)[1], simulation.estimate.p_win.max()) == (
        standings(tournament)[0].team,
        1,
    )


def test_a_pin_gives_the_odds_that_the_what_if_table_does(late):
    simulation = run(late, runs=60_000)
    leader, name = leader_of(simulation)
    match = next(m for m in match_projections(simulation) if name in (m.white, m.black))
    pinned = [
        run(late, [f"{match.white}={result}"]).estimate.p_win[leader]
        for result in ("win", "draw", "loss")
    ]
    assert pinned == pytest.approx(match.p_win_if[name], abs=0.03)
    assert max(pinned) - min(pinned) > 0.05


def test_pins_on_later_rounds_and_on_boards_hold(late):
    leader, name = leader_of(run(late, runs=500))
    path = team_projections(run(late, [f"{number}:{name}=loss" for number in (8, 9)], runs=5000))[
        leader
    ].path
    assert path[8].mean == path[6].mean
    match = late.rounds[-1].matches[0]
    pins = [f"{b.white.name if b.board % 2 else b.black.name}=win" for b in match.boards]
    assert match_projections(run(late, pins, runs=100))[0].p_score[8] == 1


@pytest.mark.parametrize(
    ("pins", "cause"),
    [
        (["Atlantis=win"], "'Atlantis' is no team"),
        (["{white}x=win"], "did you mean"),
        (["{white}=5"], "impossible score"),
        (["{white}=3-2"], "impossible score"),
        (["3:{white}=win"], "rounds 8 to 11 are left"),
        (["{white}"], r"write it as \[ROUND:\]NAME=RESULT"),
        (["{white}=win", "{black}=win"], "no possible result"),
    ],
)
def test_a_bad_pin_is_named(late, pins, cause):
    match = late.rounds[-1].matches[0]
    with pytest.raises(InputError, match=cause):
        run(late, [pin.format(white=match.white, black=match.black) for pin in pins], runs=10)


def test_published_pairings_and_line_ups_win_over_computed_ones(late):
    first, second, *rest = late.rounds[-1].matches
    swapped = (
        first.model_copy(update={"black": second.black, "boards": ()}),
        second.model_copy(update={"black": first.black, "boards": ()}),
    )
    weak = tuple(
        b.model_copy(update={"white": b.white.model_copy(update={"rating": 1400})})
        if b.board % 2
        else b
        for b in first.boards
    )

    def top_match(*matches):
        sheet = late.rounds[-1].model_copy(update={"matches": (*matches, *rest)})
        return match_projections(run(replace(late, rounds=(*late.rounds[:-1], sheet)), runs=10))[0]

    assert top_match(*swapped).black == second.black
    assert sum(top_match(first.model_copy(update={"boards": weak}), second).p_score[5:]) < 0.05


def test_prices_of_unstarted_games_leave_the_odds_where_they_were(late):
    scenario = Scenario.of(late, MODEL)
    boards = [board for match in scenario.current.matches for board in match.boards]
    ratings = [
        MODEL.games.wdl(*(MODEL.strength(p, 2030) for p in (b.white, b.black))) for b in boards
    ]
    prices = {b.game: price(b.game, odds) for b, odds in zip(boards, ratings, strict=True)}
    before = Scenario.of(late.after_round(7), MODEL).round_odds({}).scores
    assert scenario.round_odds(prices).scores == pytest.approx(before)


def test_the_leaders_boards_have_the_most_leverage_and_a_finished_board_none(late):
    simulation = run(late, prices={})
    top = leverages(simulation)[0].game
    match = next(m for m in late.rounds[-1].matches if top in [board.game for board in m.boards])
    contenders = [
        simulation.scenario.names[team] for team in np.argsort(-simulation.estimate.p_win)[:2]
    ]
    assert {match.white, match.black} & set(contenders)
    over = run(late, prices={top: price(top, (0, 1, 0), result="1/2-1/2")})
    assert top not in [board.game for board in leverages(over)]


def test_form_is_learned_from_results(late):
    match = late.rounds[-1].matches[0]

    def form_after(points):
        results = [
            m.model_copy(update={"white_gp": points, "black_gp": 4 - points})
            for m in late.rounds[-1].matches
        ]
        sheet = late.rounds[-1].model_copy(update={"matches": tuple(results)})
        scenario = Scenario.of(replace(late, rounds=(*late.rounds[:-1], sheet)), MODEL)
        team = scenario.names.index(match.white)
        return scenario.form.mean[team], scenario.form.variance[team]

    assert form_after(4)[0] > form_after(2)[0] > form_after(0)[0]
    before = Scenario.of(late, MODEL)
    assert form_after(2)[1] < before.form.variance[before.names.index(match.white)]


def test_a_forecast_after_a_round_knows_nothing_later(tmp_path):
    frames = []
    for played in (11, 6):
        write_tables(tmp_path, swiss(played=played))
        frames.append(plyodds.simulate(tmp_path, after_round=6, runs=2000))
    assert frames[0].equals(frames[1])
    assert frames[0]["p_win"].max() < 1
