"""Byes, forfeits, withdrawals, missing games and games still to come, in a round robin."""

import pytest

import plyodds
from plyodds.tasks import pairings, tournament
from plyodds_common.tournament.model import Rules
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.script import write_script
from plyodds_lab.synthetic.files import write_tables
from tests.support.builders import swiss
from tests.support.pgn_events import (
    FOUR,
    FOUR_POINTS,
    NAMES,
    ROUND_ROBIN,
    SIX,
    by_letter,
    game,
    games,
    points,
    write_event,
)


def forecast(path, column="p_win", **options):
    return by_letter(plyodds.simulate(path, runs=2000, **options).select("team", column).rows())


def without(letter, after, rounds=SIX):
    return [
        " ".join(word for word in words.split() if letter not in word or number <= after)
        for number, words in enumerate(rounds, start=1)
    ]


@pytest.mark.parametrize("nobody", ["BYE", "bye", "-", "?", "", "spielfrei", None])
def test_a_rest_day_is_no_game_and_no_player(tmp_path, nobody):
    rests = [game(f"{name}?1", n, Black=nobody, moves="") for n, name in enumerate("ACB", start=1)]
    path = write_event(tmp_path, [*games(["BC=", "AB=", "CA0"]), *rests])
    assert points(path) == {"A": 1.5, "B": 1, "C": 0.5}


@pytest.mark.parametrize(
    "tags",
    [
        {"Result": "+/-"},
        {"Result": "+--"},
        {"Result": "1F-0F"},
        {"Result": "1-0 ff"},
        {"Result": "1-0"},
        {"Result": None, "moves": "+/-"},
        {"Result": "1-0", "Termination": "Unplayed", "moves": "1. e4 e5"},
        {"Result": "1-0", "Black": "default"},
    ],
)
def test_a_forfeit_scores_however_it_is_written(tmp_path, tags):
    first, *others = games(FOUR)
    path = write_event(tmp_path, [first | {"moves": ""} | tags, *others])
    assert points(path) == FOUR_POINTS
    assert load_event(path).tournament.rounds[0].matches[0].forfeit


def test_results_without_moves_are_no_forfeits_where_no_game_has_any(tmp_path, caplog):
    path = write_event(tmp_path, [each | {"moves": ""} for each in games(SIX)])
    assert not any(m.forfeit for s in load_event(path).tournament.rounds for m in s.matches)
    assert not caplog.text


def test_a_game_missing_from_the_file_is_still_to_be_played(tmp_path, caplog):
    path = write_event(tmp_path, games(FOUR)[1:])
    assert points(path) == FOUR_POINTS | {"A": 1.5}
    assert f"round 1 has none for {NAMES['A']} or {NAMES['D']}" in caplog.text
    assert 0.2 < forecast(path)["A"] < 0.8
    assert sum(forecast(path, "mean_mp").values()) == pytest.approx(6)


def test_a_result_that_is_lacking_does_not_hide_later_rounds(tmp_path, caplog):
    path = write_event(tmp_path, games(["AD* BC=", *FOUR[1:]]))
    assert points(path) == FOUR_POINTS | {"A": 1.5}
    assert "after round 3, but round 1 has no result" in caplog.text


@pytest.mark.parametrize("rest", ["left out", "forfeited", "never begun"])
def test_the_games_of_one_who_leaves_before_half_way_do_not_count(tmp_path, caplog, rest):
    words = {"forfeited": ["BF+", "FE-", "CF+"], "never begun": ["BF*", "FE*", "CF*"]}.get(rest, [])
    listed = games(without("F", 2)) + [game(word, n) for n, word in enumerate(words, start=3)]
    path = write_event(tmp_path, listed)
    assert points(path) == {"A": 2.5, "B": 2, "C": 2, "D": 1.5, "E": 2, "F": 0}
    assert "played 2 of 5 games, so none of them counts" in caplog.text
    assert forecast(path)["A"] == 1


def test_one_who_leaves_after_half_way_keeps_the_points_and_forfeits_the_rest(tmp_path):
    path = write_event(tmp_path, games(without("F", 3)))
    expected = {"A": 2.5, "B": 2, "C": 3, "D": 1.5, "E": 3, "F": 3}
    assert points(path) == forecast(path, "mean_mp") == expected


@pytest.mark.parametrize(
    ("settings", "mean", "total"),
    [
        ('withdrawn = "Femi Okafor"', 0, 10),
        ('withdrawn = ["Okafor"]\nwithdrawal_rule = "forfeit"', 2, 15),
    ],
)
def test_the_event_file_tells_of_a_withdrawal_at_once(tmp_path, settings, mean, total):
    expected = forecast(write_event(tmp_path, games(SIX[:2]), ROUND_ROBIN + settings), "mean_mp")
    assert (expected["F"], sum(expected.values())) == (mean, pytest.approx(total))


def test_the_event_file_can_say_that_nobody_has_withdrawn(tmp_path, caplog):
    path = write_event(tmp_path, games(without("F", 2)), f"{ROUND_ROBIN}withdrawn = []")
    assert forecast(path)["F"] > 0.3
    assert "Games are missing" in caplog.text


def test_a_withdrawal_is_unknown_until_it_shows(tmp_path):
    path = write_event(tmp_path, games(without("F", 2)))
    assert forecast(path, after_round=2)["F"] > 0.3
    replayed = [write_script(load_event(path), number).before for number in (3, 5)]
    assert [each.annulled for each in replayed] == [set(), {NAMES["F"]}]


def test_a_team_that_has_withdrawn_is_paired_no_more(tmp_path):
    before = swiss(teams=24, played=2)
    write_tables(tmp_path, before)
    leaver = before.teams[0].name
    (tmp_path / "event.toml").write_text(f'withdrawn = "{leaver}"')
    assert leaver not in pairings.pair(tmp_path, 3, [], None).present
    assert leaver in pairings.pair(tmp_path, 2, [], None).present
    assert forecast(tmp_path, "mean_mp")[leaver] == pytest.approx(points(tmp_path)[leaver])


def test_games_that_are_listed_ahead_are_the_schedule(tmp_path):
    path = write_event(tmp_path, games(["AD1 BC=", "DC* AB*", "BD* CA*"]))
    pins = [f"{n}:{NAMES[letter]}=win" for n, letter in ((2, "D"), (2, "B"), (3, "D"), (3, "C"))]
    assert forecast(path, "mean_mp", pins=pins) == pytest.approx(
        {"A": 1, "B": 1.5, "C": 1.5, "D": 2}
    )


def test_a_forecast_from_an_earlier_round_follows_the_real_pairings(tmp_path):
    path = write_event(tmp_path, games(SIX))
    pins = [f"5:{NAMES[letter]}=win" for letter in "CDE"] + [f"4:{NAMES[x]}=win" for x in "FAB"]
    expected = {"A": 2, "B": 2, "C": 2.5, "D": 2, "E": 2.5, "F": 4}
    assert forecast(path, "mean_mp", after_round=3, pins=pins) == pytest.approx(expected)


def test_direct_encounter_can_be_applied_again(tmp_path):
    """A, B and C end level, and beat each other in a ring. C has the fewest wins, and B beat A."""
    ring = ["AF1 BE1 CD=", "FD= EC= AB0", "BF1 CA0 DE0", "FE1 AD1 BC0", "CF1 DB1 EA1"]
    order = 'tiebreaks = ["direct-encounter", "wins", "direct-encounter"]'
    rows = tournament.standings(write_event(tmp_path, games(ring), ROUND_ROBIN + order), None, None)
    assert [*by_letter((row.team, row.rank) for row in rows[:3]).items()] == [
        ("B", 1),
        ("A", 2),
        ("C", 3),
    ]


def test_rules_that_use_nothing_new_key_saved_runs_as_released():
    released = "Rules(format='olympiad', rounds=11, tiebreaks=(), playoff_winner=None, year=None)"
    assert repr(Rules()) == released != repr(Rules(schedule=((),)))
