"""Every preset from a bare list of players to its last play-off, and events that really were."""

import csv
import random
from dataclasses import replace

import pytest

import plyodds
from plyodds.cli.tables import VIEWS
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Board, Match, RoundSheet, game_id
from plyodds_common.tournament.preset import PRESETS
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats.individual.berger import berger_table
from plyodds_simulator.formats.registry import current_round, format_of
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.monte_carlo.projection import leverages, projection_of
from tests.simulator.staged import forecast, p_win
from tests.support.builders import MODEL, stamp

FIELDS = {
    "candidates": 4,
    "gct-rapid-blitz": 3,
    "grand-swiss": 17,
    "norway-chess": 3,
    "tata-steel": 5,
    "world-blitz": 26,
    "world-championship": 2,
    "world-cup": 11,
    "world-rapid": 20,
}


def players(folder, size):
    rows = (f"Player {n},{2800 - 9 * n}" for n in range(size))
    (folder / "players.csv").write_text("\n".join(["name,rating", *rows]))
    return folder / "players.csv"


def paired(tournament):
    """The next round. A round robin's lots are its starting numbers."""
    if (sheet := current_round(tournament)).matches:
        return sheet
    names, plan = [team.name for team in tournament.teams], tournament.rules.plan
    stage, games = [
        (at, games)
        for at, stage in enumerate(plan)
        for games in berger_table(names, stage.meetings)
    ][len(tournament.rounds)]
    matches = (Match(table=n, white=w, black=b) for n, (w, b) in enumerate(games, start=1))
    return RoundSheet(matches=tuple(matches), stage=stage)


def with_results(tournament, sheet, results):
    """With that round played, each game's result being the next of `results`."""
    people = {t.name: t.squad[0].model_copy(update={"team": t.name}) for t in tournament.teams}
    number, matches = len(tournament.rounds) + 1, []
    for match in sheet.matches:
        while not (score := tournament.rules.score_of(match, sheet.stage)):
            board = len(match.boards) + 1
            white, black = (people[match.white], people[match.black])[:: 1 if board % 2 else -1]
            game = game_id(number, match.table, board)
            played = Board(board=board, game=game, white=white, black=black, result=next(results))
            match = match.model_copy(update={"boards": (*match.boards, played)})
        matches.append(match.model_copy(update={"white_gp": score[0], "black_gp": score[1]}))
    sheet = sheet.model_copy(update={"matches": tuple(matches)})
    return replace(tournament, rounds=(*tournament.rounds, sheet))


def under_way(tournament):
    """As it was when the last round began."""
    *earlier, sheet = tournament.rounds
    begun = sheet.model_copy(update={"matches": tuple(m.unplayed() for m in sheet.matches)})
    return replace(tournament, rounds=(*earlier, begun))


def test_no_preset_is_left_out():
    assert {*FIELDS, "olympiad"} == set(PRESETS)


@pytest.mark.parametrize("preset", FIELDS)
def test_a_bare_list_gives_odds_and_standings(tmp_path, preset):
    path = players(tmp_path, FIELDS[preset])
    odds = plyodds.simulate(path, runs=2000, preset=preset)
    by_player = dict(odds.select("team", "p_win").rows())
    assert sum(by_player.values()) == pytest.approx(1)
    assert by_player["Player 0"] > by_player[f"Player {FIELDS[preset] - 1}"]
    assert plyodds.standings(path, preset=preset)["mp"].to_list() == [0] * FIELDS[preset]


@pytest.mark.parametrize("preset", sorted(FIELDS.keys() - {"grand-swiss", "world-rapid"}))
def test_an_event_of_many_draws_is_followed_to_its_winner(tmp_path, preset, seed=1):
    tournament = load_event(players(tmp_path, FIELDS[preset]), preset=preset).tournament
    dice, rules = random.Random(seed), tournament.rules
    results = iter(lambda: dice.choices(["1-0", "1/2-1/2", "0-1"], [1, 20, 1])[0], None)
    while tournament.completed < format_of(tournament).last_round(tournament):
        tournament = with_results(tournament, paired(tournament), results)
        if tournament.completed >= rules.rounds - 2:
            live = forecast(under_way(tournament), runs=200, model=MODEL)
            assert projection_of(live, stamp()).round == tournament.completed
            assert len(leverages(live)) == len(tournament.rounds[-1].matches)
            assert live.ranks.sum(axis=0) == pytest.approx(1)
    first, second, *_ = standings(tournament)
    assert (p_win(forecast(tournament, runs=50))[first.team], second.rank) == (1, 2)


@pytest.mark.parametrize("preset", ["norway-chess", "world-cup"])
def test_every_table_has_a_heading_for_each_column(tmp_path, preset):
    tournament = load_event(players(tmp_path, 4), preset=preset).tournament
    begun = under_way(with_results(tournament, paired(tournament), iter(["1-0", "0-1"] * 4)))
    simulation = forecast(begun, runs=500)
    for name, view in VIEWS.items():
        if (name, preset) == ("reach", "norway-chess"):
            with pytest.raises(InputError, match="no knock-out"):
                view(simulation)
            continue
        columns, rows = view(simulation)
        assert {len(row) for row in rows} == {len(columns)}


def real(data, folder, settings, *files):
    """With equal ratings, as some files have few, and results do not depend on them."""
    (folder / "event.toml").write_text(f"pgn = {[str(data / name) for name in files]}\n{settings}")
    tournament = load_event(folder).tournament
    teams = (
        team.model_copy(update={"squad": (team.squad[0].model_copy(update={"rating": 2700}),)})
        for team in tournament.teams
    )
    return replace(tournament, teams=tuple(teams))


def surname(name):
    return name.replace(",", " ").split()[0]


def table(tournament, rows):
    """The head of the standings, whose leader must be the certain winner."""
    ranked = standings(tournament)
    assert p_win(forecast(tournament, runs=20))[ranked[0].team] == 1
    return ", ".join(f"{row.rank} {surname(row.team)} {row.mp:g}" for row in ranked[:rows])


FINALS = """[[stages]]
kind = "round-robin"
[[stages]]
kind = "knock-out"
entrants = "top"
top = 4
tie = [{ games = 2 }, { games = 2, time_control = "3+2" }, { until_decided = true }]
"""


@pytest.mark.parametrize(
    ("settings", "files", "head"),
    [
        (
            'preset = "norway-chess"',
            ["norway/norway-2025.pgn.zst"],
            "1 Carlsen 16, 2 Caruana 15.5, 3 Gukesh 14.5, 4 Nakamura 14, 5 Erigaisi 13, 6 Wei 9.5",
        ),
        (
            'preset = "norway-chess"',
            ["norway/norway-2026.pgn.zst"],
            "1 Praggnanandhaa 18, 2 So 17, 3 Firouzja 15.5, 4 Carlsen 13, 5 Keymer 11, 6 Gukesh 8",
        ),
        (
            'preset = "gct-rapid-blitz"',
            [f"rapid-blitz/zagreb-2022/{speed}.pgn.zst" for speed in ("rapid", "blitz")],
            "1 Carlsen 22.5, 2 Firouzja 22, 2 Vachier 22",
        ),
        (
            'format = "round-robin"\ntiebreaks = ["playoff"]',
            [f"round-robin/german-women-2025/{name}" for name in ("games.pgn.zst", "playoff.pgn")],
            "1 Wagner 6.5, 2 Klek 6.5",
        ),
        (
            FINALS,
            [f"round-robin/jerusalem-2025/{name}.pgn.zst" for name in ("games", "knockout")],
            "1 Erigaisi 7.5, 2 Anand 7.5",
        ),
    ],
    ids=["norway-2025", "norway-2026", "zagreb", "german-women", "jerusalem"],
)
def test_real_events_end_as_they_did(data, tmp_path, settings, files, head):
    assert table(real(data / "events", tmp_path, settings, *files), head.count(",") + 1) == head


CUP_2023 = """preset = "world-cup"
[[stages]]
name = "Knock-out"
tie = [
    { games = 2, colours = "lots" },
    { games = 2, time_control = "25+10", colours = "lots" },
    { games = 2, time_control = "10+10", colours = "lots" },
    { games = 2, time_control = "5+3", colours = "lots" },
    { time_control = "3+2", until_decided = true },
]
"""


def test_the_world_cup_of_2023_pairs_and_ends_as_it_did(data, tmp_path):
    folder = data / "events/knockout/world-cup-2023"
    cup = real(folder, tmp_path, CUP_2023, "games.pgn.zst")
    assert table(cup, 4) == "1 Carlsen 8, 2 Praggnanandhaa 7, 3 Caruana 6, 4 Abasov 6"
    with (folder / "matches.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for number in range(3, 9):  # the first two rounds have walkovers, which no game shows
        ours = current_round(cup.after_round(number - 1)).matches
        met = {frozenset((r["winner"], r["loser"])) for r in rows if int(r["round"]) == number}
        assert {frozenset((match.white, match.black)) for match in ours} == met


def test_a_pin_in_the_candidates_is_one_game_of_the_real_schedule(data, tmp_path):
    pgn = "games/test/2024_fide-candidates-2024-open.pgn.zst"
    whole = real(data, tmp_path, 'preset = "candidates"', pgn)
    for number in (11, 13):
        match = whole.rounds[number - 1].matches[0]
        pinned = forecast(whole.after_round(9), f"{number}:{match.white}=loss", runs=200)
        gains = {
            player.team: player.path[number - 1].mean - player.path[number - 2].mean
            for player in projection_of(pinned, stamp()).teams
        }
        assert [gains.pop(match.white), gains.pop(match.black)] == pytest.approx([0, 1], abs=1e-5)
        assert list(gains.values()) == pytest.approx([0.5] * 6, abs=0.2)
