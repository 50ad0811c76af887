"""Round robins with their own scoring, play-offs, and the schedule that pins follow."""

import random
from collections import Counter
from itertools import combinations

import pytest

from plyodds_common.errors import InputError
from plyodds_common.tournament.stages import Series, Stage
from plyodds_simulator.formats.individual.berger import berger_table
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.projection import leverages, projection_of
from tests.simulator.staged import (
    BLITZ,
    FORMLESS,
    NORWAY,
    PLAY_OFF,
    event,
    forecast,
    game_odds,
    p_win,
    roll_knock_out,
    roll_tie,
)
from tests.support.builders import MODEL, price, stamp

PLAIN = (Stage(kind="round-robin"),)
ARMAGEDDONS = (Stage(kind="round-robin", tie=NORWAY),)
MATCH = (Stage(kind="round-robin", meetings=4, ends_when_decided=True), PLAY_OFF)
GROUP_PLAY_OFF = Stage(
    kind="round-robin", entrants="level", if_level=(3, 8), tie=(Series(time_control="3+2"),)
)
PLAYED_OFF = (Stage(kind="round-robin", tiebreaks=("playoff", "wins")), GROUP_PLAY_OFF, PLAY_OFF)


def table(tournament):
    return [(row.rank, row.team, row.mp) for row in standings(tournament)]


def projected(tournament, *pins, **options):
    return projection_of(forecast(tournament, *pins, **options), stamp())


def means(tournament, *pins, **options):
    return {player.team: player.mean_mp for player in projected(tournament, *pins, **options).teams}


def test_an_armageddon_shares_two_and_a_half_points():
    assert table(event("ABCD", ARMAGEDDONS, 3, "AD1 BC==")) == [
        (1, "A", 3),
        (2, "C", 1.5),
        (3, "B", 1),
        (4, "D", 0),
    ]
    (win, draw, loss), decider = game_odds("A", "B"), game_odds("A", "B", "armageddon")[0]
    (tie,) = projected(event("AB", ARMAGEDDONS, 1, "AB*"), runs=10).matches
    by_points = [loss, 0, draw * (1 - decider), draw * decider, 0, 0, win]
    assert tie.p_score == pytest.approx(by_points, abs=1e-6)
    assert tie.p_result_if["1.1.1"][1] == pytest.approx((decider, 0, 1 - decider), abs=1e-6)


def test_points_are_carried_from_rapid_to_blitz():
    rapid = Stage(kind="round-robin", tie=(Series(time_control="25+10", points=(2, 1, 0)),))
    blitz = Stage(kind="round-robin", meetings=2, tie=(Series(time_control="5+2"),))
    tour = event("AB", (rapid, blitz), 3, "AB1", (1, "AB="))
    assert table(tour) == [(1, "A", 2.5), (2, "B", 0.5)]
    _, draw, won = game_odds("B", "A", "blitz")
    assert means(tour)["A"] == pytest.approx(2.5 + won + draw / 2, abs=0.01)
    assert sum(means(event("ABCD", (rapid, blitz), 9), runs=100).values()) == pytest.approx(24)


def test_a_round_robin_and_its_play_offs_agree_with_rolling_every_game():
    dice, winners, played_off, runs = random.Random(1), Counter(), 0, 6000
    before = event("ABCD", PLAYED_OFF, 3, "AD= BC=")

    def leaders(games, tie, start=()):
        points = Counter(dict(start))
        for game in games:
            points.update(roll_tie(*game, tie, dice))
        return dice.sample(
            level := [p for p in points if points[p] == max(points.values())], len(level)
        )

    for _ in range(runs):
        level = leaders(["DC", "AB", "BD", "CA"], PLAYED_OFF[0].tie)
        played_off += len(level) > 1
        if len(level) > 2:
            games = [game for games in berger_table(level, 1) for game in games]
            level = leaders(games, GROUP_PLAY_OFF.tie)
        lines = level if len(level) < 3 else [*level, None][:4]
        winners[[level, *roll_knock_out(lines, BLITZ, dice)][-1][0]] += 1
    simulation = forecast(before)
    assert p_win(simulation) == pytest.approx({p: winners[p] / runs for p in "ABCD"}, abs=0.02)
    assert simulation.playoff == pytest.approx(played_off / runs, abs=0.02)


ALL_DRAWN_BUT_D = ("AD1 BC=", "DC0 AB=", "BD1 CA=")


def test_a_play_off_goes_on_among_those_still_level():
    ring = (1, "BC1"), (1, "AB="), (1, "CA0")
    tournament = event("ABCD", PLAYED_OFF, 3, *ALL_DRAWN_BUT_D, *ring)
    assert [(m.white, m.black) for m in Scenario.of(tournament, MODEL).current.matches] == [
        ("A", "B")
    ]
    ended = event("ABCD", PLAYED_OFF, 3, *ALL_DRAWN_BUT_D, *ring, (2, "AB=0"))
    assert table(ended) == [(1, "B", 2), (2, "A", 2), (3, "C", 2), (4, "D", 0)]
    projection = projected(ended, runs=10)
    assert (projection.state, projection.round, projection.p_playoff) == ("after-7", None, 1)


def test_a_play_off_under_way_is_weighted_by_its_prices():
    tournament = event("AB", MATCH, 4, "AB1", "BA1", "AB=", "BA=", (1, "AB=*"))
    simulation = forecast(tournament, prices={}, runs=5000)
    assert str(simulation.scenario.state) == "live-5"
    prices = {"5.1.2": price("5.1.2", (0.02, 0.08, 0.9))}
    odds = simulation.scenario.match_odds(0, prices)
    assert 0.9 < odds[1] < 0.98
    assert simulation.runs.estimate(2, odds[None]).p_win[0] == pytest.approx(odds[1], abs=0.005)


def test_a_known_winner_of_the_play_off_is_not_known_beforehand():
    before = event("AB", MATCH, 4, "AB=", "BA=", "AB=", playoff_winner="A")
    assert p_win(forecast(before)) == p_win(forecast(event("AB", MATCH, 4, "AB=", "BA=", "AB=")))


def test_a_match_stops_when_it_is_decided():
    two_up = event("AB", MATCH, 4, "AB1", "BA0")
    assert projected(two_up).teams[0].p_mp[7:] == (0, 0)
    won = projected(event("AB", MATCH, 4, "AB1", "BA0", "AB="), runs=10)
    assert (won.round, won.matches, won.teams[0].mean_mp) == (None, (), 2.5)
    assert means(two_up, "4:A=draw") == pytest.approx({"A": 2.5, "B": 1.5})


def test_a_game_between_two_who_cannot_win_has_no_leverage():
    tournament = event("ABCD", PLAIN, 3, "AD1 BC1", "CA0 DB0", "AB* CD*")
    final, other = leverages(forecast(tournament, runs=2000))
    assert (other.game, other.leverage, other.p_win_if) == ("3.2.1", 0, {})
    assert final.p_win_if["A"] == pytest.approx((1, 0.5, 0), abs=0.05)


def test_berger_tables_are_fides():
    assert [" ".join(map("".join, games)) for games in berger_table("123456", 1)] == [
        "16 25 34",
        "64 53 12",
        "26 31 45",
        "65 14 23",
        "36 42 51",
    ]


@pytest.mark.parametrize("lots", ["FCHADGBE", "GCEADFB", "CFADEB"])
def test_two_rounds_reveal_the_berger_table(lots):
    rounds = berger_table(lots, 1)
    played = (" ".join(f"{white}{black}=" for white, black in own[::-1]) for own in rounds[:2])
    tournament = event(sorted(lots), PLAIN, len(rounds), *played)
    pins = [f"{n}:{white}=win" for n, own in enumerate(rounds[2:], start=3) for white, _ in own]
    expected = Counter(white for own in rounds[2:] for white, _ in own)
    expected.update({row.team: row.mp for row in standings(tournament)})
    assert means(tournament, *pins, runs=10) == pytest.approx(dict(expected))
    current = Scenario.of(tournament, FORMLESS).current.matches
    assert [(match.white, match.black) for match in current] == rounds[2]


def test_a_guessed_schedule_has_every_game_once():
    tournament = event("ABCDEF", PLAIN, 5, "AB= CD= EF=")
    scenario = Scenario.of(tournament, FORMLESS)
    assert not scenario.current.matches
    assert sum(means(tournament, runs=50).values()) == pytest.approx(
        len([*combinations("ABCDEF", 2)])
    )


@pytest.mark.parametrize(
    ("tournament", "pin", "cause"),
    [
        (event("ABCDEF", PLAIN, 5), "A=win", "pairings are not published"),
        (event("ABCDEF", PLAIN, 5, "AB= CD= EF="), "4:A=win", "pairings are not published"),
        (event("ABC", PLAIN, 3, "BC=", "AB="), "B=win", "B has no game in it"),
        (event("ABC", PLAIN, 3, "BC="), "4:B=win", "rounds 2 to 3 are left"),
        (event("AB", MATCH, 4, "AB1", "BA0", "AB="), "B=win", "no round is left"),
        (event("AB", ARMAGEDDONS, 1), "A=draw", "results are 3-0, 1.5-1, 1-1.5, 0-3"),
        (event("AB", PLAIN, 1), "Z=win", "'Z' is no player"),
    ],
)
def test_a_pin_that_cannot_be_placed_is_refused(tournament, pin, cause):
    with pytest.raises(InputError, match=cause):
        forecast(tournament, pin, runs=10)


def test_a_pin_can_name_a_ties_points():
    tournament = event("ABCD", ARMAGEDDONS, 3, "AD1 BC1", "DC* AB*")
    assert means(tournament, "B=1.5", "3:A=1", runs=10)["A"] == pytest.approx(5)
