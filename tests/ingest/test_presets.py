"""Presets, stages in an event file, and an event that is only a table of players."""

import pytest

from plyodds_common.errors import InputError
from plyodds_common.tournament.checks import what_odds_lack, why_no_title_odds
from plyodds_common.tournament.preset import PRESETS
from plyodds_ingest.event.loader import load_event
from tests.support.crosstables import trf_text

# The size of the field, and then the rounds and the speed that it should give.
EVENTS = {
    "candidates": (8, 14, "classical"),
    "gct-rapid-blitz": (10, 27, "rapid"),
    "grand-swiss": (40, 11, "classical"),
    "norway-chess": (6, 10, "classical"),
    "olympiad": (96, 11, "classical"),
    "tata-steel": (14, 13, "classical"),
    "world-blitz": (40, 21, "blitz"),
    "world-championship": (2, 14, "classical"),
    "world-cup": (206, 8, "classical"),
    "world-rapid": (40, 13, "rapid"),
}


def field(folder, size, name="players.csv"):
    rows = (f"Player {n},{2400 + n},{2700 - n},Team {n % 24}" for n in range(size))
    (folder / name).write_text("\n".join(["name,rating,rapid_rating,team", *rows]))
    return folder / name


def rules(folder, settings, size=8):
    field(folder, size)
    (folder / "event.toml").write_text(settings)
    return load_event(folder).tournament.rules


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_makes_an_event_of_a_table_of_players(tmp_path, preset):
    size, rounds, speed = EVENTS[preset]
    tournament = load_event(field(tmp_path, size), preset=preset).tournament
    assert (tournament.rules.rounds, tournament.rules.speed) == (rounds, speed)
    assert sum(len(team.squad) for team in tournament.teams) == size
    assert why_no_title_odds(tournament) is None
    (lack,) = what_odds_lack(tournament)
    assert lack.startswith(f"Ages are absent for {size} of {size} players.")


def test_a_bare_field_has_this_years_ages_and_names_those_whom_it_leaves_blank(tmp_path, caplog):
    (tmp_path / "field.csv").write_text("name,rating,born\nHolt,2700,2010\nVik,,1990\nNovak,2600,")
    event = load_event(tmp_path / "field.csv", preset="candidates")
    event.warn_of_odds(tournament := event.required_tournament())
    assert tournament.rules.year >= 2026
    assert "Ages are absent for 1 of 3 players (Novak)" in caplog.text
    assert "Ratings are absent for 1 of 3 players (Vik)" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chat.csv", '```csv\nname,rating\n"Holt, Ada",2600\nVik,2500\n```'),
        ("notes.md", "| Name | Elo |\n|---|---|\n| Holt, Ada | 2600 |\n| Vik | 2500 |"),
        ("list.txt", "The field\n\nPlayer\tRating\nHolt, Ada\t2600\nVik\t2500"),
    ],
)
def test_a_field_may_be_pasted(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    teams = load_event(tmp_path / name, preset="world-championship").tournament.teams
    assert [(t.name, t.squad[0].rating) for t in teams] == [("Holt, Ada", 2600), ("Vik", 2500)]


def test_a_list_of_names_alone_is_told_what_it_lacks(tmp_path):
    (tmp_path / "names.txt").write_text("Ada Holt\nBjorn Vik")
    with pytest.raises(InputError, match="has no column named name, rating"):
        load_event(tmp_path / "names.txt", preset="world-championship")


def test_a_swiss_is_seeded_by_the_rating_of_its_speed_unless_the_table_numbers_it(tmp_path):
    path = field(tmp_path, 40, "entries.txt")
    tops = [load_event(path, preset=p).tournament.teams[0] for p in ("grand-swiss", "World Rapid")]
    assert [team.name for team in tops] == ["Player 39", "Player 0"]
    path.write_text("No.;Player;Elo;Fed\n2;Holt, Ada;2600;NOR\n1;Vik, Bjorn;2500;SWE")
    event = load_event(path, preset="world-championship")
    assert [team.federation for team in event.tournament.teams] == ["SWE", "NOR"]
    assert event.numbers_known


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Ada Holt,2500,1\nHolt Ada,2400,2", "line 3: Holt Ada is listed twice"),
        ("Ada Holt,2500,1\n,2400,2", "line 3: name is blank"),
        ("Ada Holt,2500,1\nBjorn Vik,2400,", "line 3: each player needs a number"),
        ("Holt, Ada,2500,1", "line 2: 4 cells under 3 column names; put quotes round a name"),
        ("Ada Holt,2500,1", "a field of 1 does not fit"),
    ],
)
def test_a_bad_table_of_players_gives_one_message(tmp_path, rows, cause):
    (tmp_path / "field.csv").write_text(f"name,rating,seed\n{rows}")
    with pytest.raises(InputError, match=cause):
        load_event(tmp_path / "field.csv", preset="candidates")


def test_a_table_of_players_needs_rules(tmp_path):
    with pytest.raises(InputError, match="needs a format, or one of --preset candidates"):
        load_event(field(tmp_path, 8)).required_tournament()
    with pytest.raises(InputError, match="no preset 'canidates'; did you mean 'candidates'"):
        load_event(field(tmp_path, 8), preset="canidates")


def test_any_key_of_a_preset_can_be_overridden(tmp_path):
    assert rules(tmp_path, 'preset = "norway-chess"\nformat = "round-robin"').rounds == 7
    assert rules(tmp_path, 'preset = "world-championship"\nrounds = 12', 2).rounds == 12
    plain = rules(tmp_path, 'preset = "candidates"\ntiebreaks = "wins"\ntime_control = "3+2"')
    assert ([stage.tiebreaks for stage in plain.plan], plain.speed) == ([("wins",)], "blitz")
    settings = 'preset = "world-blitz"\nrounds = 13\n[[stages]]\nname = "knock-out"\ntop = 8'
    blitz = rules(tmp_path, settings, 40)
    assert (blitz.rounds, blitz.plan[1].top, blitz.plan[1].tie[0].games) == (16, 8, 4)
    assert load_event(tmp_path, preset="world-blitz").tournament.rules == blitz


def test_a_playoff_is_both_a_stage_and_a_tiebreak(tmp_path):
    main = '[[stages]]\nkind = "Round Robin"\ntiebreaks = '
    assert [s.entrants for s in rules(tmp_path, f'{main}"playoff"').plan] == ["all", "level"]
    final = '[[stages]]\nkind = "knock-out"\nentrants = "level"\ntie = { draw_odds = true }'
    assert rules(tmp_path, f'{main}"wins"\n{final}').plan[0].tiebreaks == ("wins", "playoff")


@pytest.mark.parametrize(
    ("stage", "cause"),
    [
        ('kind = "swiss"\nrunds = 5', "stage 1: unknown key 'runds'; did you mean 'rounds'"),
        ('kind = "swiss"\nyear = 2030', r"'year'; it must come before \[\[stages\]\]"),
        ('kind = "round-robin"\ntie = [{ game = 2 }]', "unknown key 'game'; did you mean 'games'"),
        ('kind = "league"', "stage 1: kind = 'league'"),
        ("meetings = 2", "stage 1: kind is missing"),
        ('kind = "knock-out"', "needs a winner"),
        ('kind = "swiss"', "a Swiss needs `rounds`"),
        ('kind = "swiss"\ntiebreaks = ["bucholz"]', "did you mean 'buchholz'"),
        ('kind = "round-robin"\ntie = [{ time_control = "fast" }]', "'fast': write it like 3"),
        ('kind = "round-robin"\ntie = [{ points = [0, 1, 3] }]', "a win, a draw and a loss"),
        ('kind = "round-robin"\nentrants = "level"', "the first stage is for all"),
    ],
)
def test_a_bad_stage_gives_one_message(tmp_path, stage, cause):
    with pytest.raises(InputError, match=cause):
        rules(tmp_path, f"[[stages]]\n{stage}")


def test_a_trf_is_an_event_and_knows_its_own_length(tmp_path):
    (tmp_path / "open.trf").write_text(trf_text().replace("white1", "black1"))
    for preset in (None, "grand-swiss"):
        event = load_event(tmp_path / "open.trf", preset=preset)
        (stage,) = event.tournament.rules.plan
        assert (event.name, stage.rounds, stage.first_colour) == ("Synthetic Open", 5, "black")
