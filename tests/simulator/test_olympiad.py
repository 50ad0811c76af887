"""The compiled rules against the plain Python oracle, and against real Olympiads."""

import csv
import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyodds.tasks import pairings
from plyodds.tasks import tournament as events
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Match, RoundSheet, Rules, Team, Tournament
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats.olympiad.pairing import pair_next_round
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.formats.verify import check_pairings
from tests.support import oracle


def field(teams):
    return Tournament(Rules(), tuple(Team(name=f"T{n}", number=n) for n in range(1, teams + 1)), ())


def random_result(match, dice, style):
    if dice.random() < 0.03:
        score = dice.choice([(4, 0), (0, 4), (0, 0)])
        return match.model_copy(
            update={"white_gp": score[0], "black_gp": score[1], "forfeit": True}
        )
    favourite = 4 * (int(match.white[1:]) < int(match.black[1:]))
    points = {"any": dice.randrange(9) / 2, "favourite": favourite, "white": 3, "draw": 2}[
        style if dice.random() < 0.9 else "any"
    ]
    return match.model_copy(update={"white_gp": points, "black_gp": 4 - points})


def play_against_the_oracle(teams, seed, style):
    dice, tournament, met = random.Random(seed), field(teams), set()
    for played in range(11):
        names = [team.name for team in tournament.teams]
        present = set(dice.sample(names, max(teams - dice.choice([0, 0, 1, 3]), 23)))
        sheet = pair_next_round(tournament, played, present)
        pairs, bye = oracle.pair_round(
            [t for t in oracle.teams_after(tournament, played) if t.name in present]
        )
        assert {(m.white, m.black) for m in sheet.matches} == {(w.name, b.name) for w, b in pairs}
        assert sheet.byes == ((bye.name,) if bye else ())
        assert (sheet.present, len(sheet.matches)) == (present, len(present) // 2)
        meetings = {frozenset((match.white, match.black)) for match in sheet.matches}
        assert not meetings & met
        met |= meetings
        results = tuple(random_result(match, dice, style) for match in sheet.matches)
        tournament = replace(
            tournament, rounds=(*tournament.rounds, RoundSheet(matches=results, byes=sheet.byes))
        )
    expected = {team.name: oracle.tiebreaks(team) for team in oracle.teams_after(tournament, 11)}
    for row in standings(tournament):
        assert (row.mp, row.sb, row.gp, row.opp_mp) == expected[row.team]
        assert row.rank == 1 + sum(other > expected[row.team] for other in expected.values())


STYLES = st.sampled_from(["any", "favourite", "white", "draw"])


@settings(max_examples=150)
@given(st.integers(24, 40), st.integers(), STYLES)
def test_small_fields_pair_as_the_oracle_does_with_no_rematch(teams, seed, style):
    play_against_the_oracle(teams, seed, style)


@pytest.mark.parametrize(
    ("teams", "style"), [(67, "white"), (128, "draw"), (207, "favourite"), (400, "any")]
)
def test_large_fields_pair_as_the_oracle_does_with_no_rematch(teams, style):
    play_against_the_oracle(teams, 0, style)


def test_round_one_is_top_half_against_bottom_half_with_alternating_colours():
    sheet = pair_next_round(field(7), 0, {f"T{n}" for n in range(1, 8)})
    assert [(m.white, m.black) for m in sheet.matches] == [("T4", "T1"), ("T2", "T5"), ("T6", "T3")]
    assert sheet.byes == ("T7",)


def test_a_round_that_needs_a_rematch_is_refused():
    sheet = RoundSheet(matches=(Match(table=1, white="T1", black="T2", white_gp=2, black_gp=2),))
    with pytest.raises(InputError, match="meeting again"):
        pair_next_round(replace(field(2), rounds=(sheet,)), 1, {"T1", "T2"})


def test_2022_is_paired_as_it_was(data):
    later = pairings.check(data / "olympiad/2022-open", None)[1:]
    assert sum(row.matches for row in later) == 926
    assert sum(row.same_opponents for row in later) >= 922
    assert sum(row.same_colours for row in later) >= 921


def test_2026_is_paired_as_it_was_but_for_two_matches_made_by_hand(data):
    tournament = load_event(data / "olympiad/2026-open").tournament
    name = {team.number: team.name for team in tournament.teams}
    by_hand = {2: (name[134], name[205]), 4: (name[204], name[206])}
    checks = []
    for number, sheet in enumerate(tournament.rounds, start=1):
        kept = tuple(m for m in sheet.matches if (m.white, m.black) != by_hand.get(number))
        rounds = (*tournament.rounds[: number - 1], sheet.model_copy(update={"matches": kept}))
        checks.append(check_pairings(replace(tournament, rounds=rounds), number))
    assert sum(found.same_opponents for found in checks[1:]) == 1026
    assert all(found.same_bye for found in checks)
    assert all(
        found.same_colours == found.matches for found in checks[:10]
    )  # round 11's are unknown


@pytest.mark.parametrize("event", ["2022-open", "2026-open"])
def test_final_ranks_and_tiebreaks_are_the_published_ones(data, event):
    with (data / "olympiad" / event / "final.csv").open() as file:
        columns = ("rank", "tb1_mp", "tb2_sb", "tb3_gp", "tb4_opp_mp")
        final = {row["team"]: tuple(float(row[c]) for c in columns) for row in csv.DictReader(file)}
    ours = events.standings(data / "olympiad" / event, None, None)
    assert {row.team: (row.rank, row.mp, row.sb, row.gp, row.opp_mp) for row in ours} == final
