"""Who must win a game, and for whom a draw is enough."""

from dataclasses import replace

import pytest

from plyodds_common.tournament.stages import Stage
from plyodds_common.tournament.stakes import game_stakes
from plyodds_ingest.event.loader import load_event
from tests.simulator.staged import LADDER, NORWAY, event
from tests.support.builders import swiss, with_round_under_way

MUST, ENOUGH = "must-win", "draw-is-enough"
ROUND_ROBIN = (Stage(kind="round-robin"),)
KNOCK_OUT = (Stage(kind="knock-out", tie=LADDER),)
MATCH = (Stage(kind="round-robin", meetings=4, ends_when_decided=True),)


def needs(tournament):
    return {game: (s.white, s.black) for game, s in game_stakes(tournament).items()}


def test_in_a_last_round_the_leader_needs_a_draw_and_the_chaser_a_win():
    before = "AD1 BC=", "CA0 DB="
    assert needs(event("ABCD", ROUND_ROBIN, 3, *before, "BA* CD*")) == {"3.1.1": (MUST, ENOUGH)}
    assert needs(event("ABCD", ROUND_ROBIN, 3, before[0], "CA* DB*")) == {}


def test_nothing_is_at_stake_once_the_title_is_won():
    rounds = "AB1 CD= EF=", "AC1 BE= DF=", "AD1 BF= CE=", "AE1 BD= CF=", "AF* BC* DE*"
    assert needs(event("ABCDEF", ROUND_ROBIN, 5, *rounds)) == {}


def test_the_rounds_own_results_do_not_change_what_was_at_stake():
    before = "AD1 BC=", "CA0 DB="
    open_, over = (event("ABCD", ROUND_ROBIN, 3, *before, last) for last in ("BA* CD*", "BA0 CD1"))
    assert game_stakes(open_) == game_stakes(over)


@pytest.mark.parametrize(
    ("tie", "expected"),
    [
        ("AB=*", {}),
        ("AB1*", {"1.1.2": (MUST, ENOUGH)}),  # B has White in the second game
        ("AB0*", {"1.1.2": (ENOUGH, MUST)}),
        ("AB10=*", {"1.1.2": (MUST, ENOUGH)}),
        ("AB==0*", {"1.1.4": (ENOUGH, MUST)}),
    ],
)
def test_in_a_tie_whoever_trails_in_the_last_game_of_a_series_must_win(tie, expected):
    assert needs(event("AB", KNOCK_OUT, 1, tie)) == expected


def test_a_match_is_at_stake_when_the_lead_is_all_that_is_left_to_play_for():
    assert needs(event("AB", MATCH, 4, "AB1", "BA=", "AB*")) == {}
    stakes = game_stakes(event("AB", MATCH, 4, "AB1", "BA0", "AB*"))["3.1.1"]
    assert stakes.reason == "A needs only a draw and B must win, with the match at stake"
    assert stakes.flags == ("must_win", "draw_is_enough")


def test_with_three_points_for_a_win_a_drawn_game_and_its_armageddon_fall_short():
    stages = (Stage(kind="round-robin", tie=NORWAY),)
    assert needs(event("ABCD", stages, 3, "AD1 BC1", "CA0 DB=1", "BA* CD*")) == {
        "3.1.1": (MUST, ENOUGH)
    }


def test_team_events_have_none():
    assert game_stakes(with_round_under_way(swiss(played=10))) == {}


def test_caruana_and_nepomniachtchi_both_had_to_win_in_round_14(data):
    path = data / "games/test/2024_fide-candidates-2024-open.pgn.zst"
    tournament = load_event(path, preset="candidates").tournament
    stakes = game_stakes(tournament)
    found = {
        (match.white.split(",")[0], match.black.split(",")[0]): (own.white, own.black, own.reason)
        for match in tournament.rounds[-1].matches
        if (own := stakes.get(match.boards[0].game))
    }
    assert found.pop(("Caruana", "Nepomniachtchi")) == (
        *(MUST, MUST),
        "Both must win, with first place at stake",
    )
    assert [each[:2] for each in found.values()] == [(MUST, None)]  # Nakamura, against Gukesh
    assert game_stakes(replace(tournament, rounds=tournament.rounds[:13])) == {}
