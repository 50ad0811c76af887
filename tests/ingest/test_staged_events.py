"""Swisses, knock-outs, ties and play-offs from PGNs, and how they are replayed."""

import csv
from collections import Counter

import pytest

from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.script import GameStep, MatchStep, write_script
from tests.support.pgn_events import (
    FOUR,
    NAMES,
    NORWAY,
    SIX,
    by_letter,
    game,
    games,
    text_of,
    write_event,
)

CUP = 'preset = "world-cup"\n'
LEVEL = ["AD1 BC1", "DC= AB=", "BD1 CA0"]  # A and B finish on 2½


def scores(tournament):
    total = Counter()
    for sheet in tournament.rounds:
        total.update(sheet.points() if tournament.rules.plan[sheet.stage].entrants == "all" else {})
    return by_letter(total.items())


def ties(sheet):
    letter = {name: each for each, name in NAMES.items()}
    return [
        (letter[m.white] + letter[m.black], m.white_gp, m.black_gp, len(m.boards))
        for m in sheet.matches
    ]


def knock_out(*rounds):
    """A tie is its games' words joined by commas, and is tagged round.game."""
    return [
        game(word, f"{number}.{place}")
        for number, own in enumerate(rounds, start=1)
        for tie in own.split()
        for place, word in enumerate(tie.split(","), start=1)
    ]


def load(folder, listed, settings):
    return load_event(write_event(folder, listed, settings))


def in_files(folder, settings, **files):
    for name, listed in files.items():
        (folder / f"{name}.pgn").write_text("".join(map(text_of, listed)))
    (folder / "event.toml").write_text(f"pgn = {[f'{name}.pgn' for name in files]}\n{settings}")
    return load_event(folder)


@pytest.mark.parametrize(
    "tags", [lambda n: {"Round": 2 * n}, lambda n: {"Round": n, "Event": "Armageddon"}]
)
def test_an_armageddon_is_the_second_game_of_its_tie(tmp_path, tags):
    odd = tags(1)["Round"] == 2
    listed = [g | {"Round": 2 * g["Round"] - 1} if odd else g for g in games(FOUR)]
    listed += [game(word, 0) | tags(n) for n, word in ((1, "BC="), (2, "DC1"), (2, "AB0"))]
    event = load(tmp_path, listed, NORWAY)
    assert scores(event.tournament) == {"A": 7, "B": 5.5, "C": 2.5, "D": 1.5}
    assert ties(event.tournament.rounds[0]) == [("AD", 3, 0, 1), ("BC", 1, 1.5, 2)]
    assert not any("score nothing" in warning for warning in event.warnings)


def test_a_tie_that_lacks_its_armageddon_is_named_and_can_be_overridden(tmp_path):
    event = load(tmp_path, games(FOUR), NORWAY)
    assert event.tournament.completed == 0
    assert "their later games are missing; see [overrides]: 1.2 (Vik" in event.warnings[0]
    event = load(tmp_path, games(FOUR), NORWAY + '[overrides]\n"1.2" = "1.5-1"\n"1.1.1" = "0-1"')
    assert ties(event.tournament.rounds[0]) == [("AD", 0, 3, 1), ("BC", 1.5, 1, 1)]


@pytest.mark.parametrize("layout", ["two files", "blitz first", "one file", "counting on"])
def test_rapid_and_blitz_are_two_stages(tmp_path, layout):
    rapid = [each | {"Event": "Fjord Rapid"} for each in games(FOUR)]
    returns = [" ".join(w[1] + w[0] + "0" for w in words.split()) for words in FOUR]
    blitz = [g | {"Event": "Fjord Blitz", "moves": "1. d4 d5"} for g in games([*FOUR, *returns])]
    counted = [g | {"Round": g["Round"] + 3, "Event": "Fjord Rapid"} for g in blitz]
    files = {
        "two files": {"rapid": rapid, "blitz": blitz},
        "blitz first": {"blitz": blitz, "rapid": rapid},
        "one file": {"games": rapid + blitz},
        "counting on": {"games": rapid + counted},
    }[layout]
    tournament = in_files(tmp_path, 'preset = "gct-rapid-blitz"', **files).tournament
    assert scores(tournament) == {"A": 9.5, "B": 8, "C": 4, "D": 2.5}
    assert [sheet.stage for sheet in tournament.rounds] == [0] * 3 + [1] * 6


def test_a_playoff_in_a_file_of_its_own_follows_the_last_round(tmp_path):
    playoff = [game("AB=", 1, White="Holt,A", moves="1. c4 c5"), game("BA1", 2, Black="Holt,A")]
    settings = 'format = "round-robin"\ntiebreaks = ["playoff"]\n'
    tournament = in_files(tmp_path, settings, main=games(LEVEL), more=playoff).tournament
    assert (tournament.rules.rounds, tournament.rounds[3].stage) == (3, 1)
    assert ties(tournament.rounds[3]) == [("AB", 0.5, 1.5, 2)]
    assert len(tournament.after_round(1).rules.schedule) == 3
    settings += 'playoff_winner = "Holt"'
    event = in_files(tmp_path, settings, main=games(LEVEL), more=playoff)
    assert (len(event.tournament.rounds), "score nothing" in event.warnings[-1]) == (3, True)


def test_three_who_are_level_play_all_and_then_two_play_on(tmp_path):
    main = games(["AD1 BC=", "DC0 AB=", "BD1 CA="])
    more = [game(w, n, Event="Tie-break") for n, w in enumerate(["AB=", "BC1", "CA0", "BA="], 1)]
    tournament = load(tmp_path, main + more, 'preset = "tata-steel"').tournament
    assert [(sheet.stage, ties(sheet)) for sheet in tournament.rounds[3:]] == [
        (1, [("AB", 0.5, 0.5, 1)]),
        (1, [("BC", 1, 0, 1)]),
        (1, [("CA", 0, 1, 1)]),
        (2, [("BA", None, None, 1)]),
    ]


def test_a_drawn_match_goes_to_its_tiebreaks(tmp_path):
    fast = [game(w, f"3.{n}") for n, w in enumerate(["BA=", "AB=", "BA=", "AB0"], start=1)]
    event = load(
        tmp_path, games(["AB1", "BA1"]) + fast, 'preset = "world-championship"\nrounds = 2'
    )
    assert ties(event.tournament.rounds[2]) == [("BA", 2.5, 1.5, 4)]


CUP_ROUNDS = ("CF1,FC= DE=,ED=,DE0,ED=", "AE1,EA0 BC=,CB1", "AC=,CA0 BE0,EB=")


@pytest.mark.parametrize("counted_by", ["round", "game"])
def test_a_knock_out_has_byes_a_bracket_and_a_third_place(tmp_path, counted_by):
    listed = knock_out(*CUP_ROUNDS)
    if counted_by == "game":
        listed = [g | {"Round": 4 * int(g["Round"][0]) + int(g["Round"][2])} for g in listed]
    tournament = load(tmp_path, listed[::-1], CUP).tournament
    first, _, last = tournament.rounds
    assert (ties(first), first.byes) == (
        [("DE", 1.5, 2.5, 4), ("CF", 1.5, 0.5, 2)],
        (NAMES["A"], NAMES["B"]),
    )
    assert ties(last) == [("AC", 1.5, 0.5, 2), ("BE", 0.5, 1.5, 2)]
    slots = by_letter((team.name, team.number) for team in tournament.teams)
    assert (slots["A"], slots["D"] + slots["E"], slots["C"] + slots["F"]) == (1, 9, 9)
    assert {slots["D"], slots["E"]} == {4, 5}


def test_a_knock_out_needs_its_field_until_those_with_byes_appear(tmp_path):
    listed = knock_out("AF1,FA0 BE1,EB0 CD1,DC0")
    assert "list the whole field in `players`" in load(tmp_path, listed, CUP).unsupported
    rows = [f"{name.split(',')[0]},{2600 - n}" for n, name in enumerate([*NAMES.values(), "Gray"])]
    (tmp_path / "field.csv").write_text("\n".join(["name,rating", *rows]))
    tournament = load(tmp_path, listed, CUP + 'players = "field.csv"\npgn = "games.pgn"').tournament
    assert (tournament.rounds[0].byes, tournament.rules.rounds) == (("Gray",), 3)
    assert tournament.rounds[0].matches[0].boards[0].white.rating == 2600


def test_whoever_plays_on_has_won_a_tie_whose_games_are_missing(tmp_path):
    event = load(tmp_path, knock_out("AD=,DA= BC1,CB0", "BD*"), CUP)
    assert ties(event.tournament.rounds[0])[0] == ("AD", 1, 1.5, 2)
    assert "whoever went on is put half a point ahead" in event.warnings[0]
    eight = [g | {"White": "Gray"} for g in knock_out("AB1,AB1")]
    listed = knock_out("AF1,FA0 CD1,DC0", "AC1,CA0", "AE*") + eight
    listed += [g | {"Black": "Hill"} for g in knock_out("EF1,EF1")]
    event = load(tmp_path, listed, CUP)
    (walkover,) = (match for match in event.tournament.rounds[1].matches if match.forfeit)
    assert (walkover.boards, event.tournament.rounds[1].points()["Gray"]) == ((), 0)


def test_a_swiss_is_numbered_by_its_first_round_and_keeps_its_byes(tmp_path):
    unrated = {"WhiteElo": None, "BlackElo": None}
    listed = [game(w, tag, **unrated) for w, tag in (("DC0", "1.2"), ("EB1", "1.1"))]
    listed += [game("A?1", 1, Black="BYE", moves="", **unrated)]
    listed += [game(w, 2, **unrated) for w in ("BD=", "CE=")]
    listed += [game("A?=", 2, Black="BYE", moves="", **unrated)]
    event = load(tmp_path, listed, 'format = "swiss"\nrounds = 3')
    first, second = event.tournament.rounds
    assert [team.name for team in event.tournament.teams] == [NAMES[each] for each in "ECBDA"]
    assert (first.byes, second.half_point_byes) == ((NAMES["A"],), (NAMES["A"],))
    assert [tie[0] for tie in ties(second)] == ["CE", "BD"]
    relayed = {s.past.game for s in write_script(event, 1, 1).steps if getattr(s, "ply", 0)}
    assert (relayed, event.seats["1.1.1"].white.name) == ({"1.1.1"}, NAMES["E"])


def test_the_top_boards_of_a_swiss_are_priced_without_title_odds(tmp_path):
    event = load(tmp_path, games(["AB1", "AC=", "DE1"]), 'preset = "grand-swiss"')
    assert "round 1 has only 2 of the 5 players" in event.unsupported
    assert write_script(event).games == 3


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        (games(SIX), "a round robin of 6 players"),
        (games([*FOUR, "DA= CB1"]), "a double round robin of 4 players"),
        (games(["AB1", "BA=", "AB="]), "a match of 4 games"),
        (games(SIX[:3]), None),
        (games(["AB1"]), None),
    ],
)
def test_a_plain_round_robin_or_match_needs_no_event_file(tmp_path, listed, words):
    write_event(tmp_path, listed)
    event = load_event(tmp_path / "games.pgn")
    assert (event.tournament is None) == (words is None)
    assert words is None or words in event.warnings[0]


@pytest.mark.parametrize(
    ("title", "rounds"),
    [("Norway Chess 2030", 10), ("Norway Chess 2030 Blitz", None), ("FIDE Candidates", None)],
)
def test_a_known_event_is_known_by_its_name_and_field_from_round_1(tmp_path, title, rounds):
    write_event(tmp_path, [each | {"Event": title} for each in games(["AF1 BE0 CD1"])])
    tournament = load_event(tmp_path / "games.pgn").tournament
    assert (tournament and tournament.rules.rounds) == rounds


@pytest.mark.parametrize(
    ("boards", "expected"),
    [([5, 30, 1, 2, 4], [1, 2]), ([5, 30, 1, 2, None], [1, 2]), ([None] * 5, [None, None])],
)
def test_loose_games_keep_their_tables_and_the_top_ones_are_relayed(tmp_path, boards, expected):
    listed = [
        game("AB1", 3, White=f"Ann {'X' * n}", Black=f"Bo {'Y' * n}", Board=board)
        for n, board in enumerate(boards)
    ]
    write_event(tmp_path, listed)
    steps = write_script(load_event(tmp_path / "games.pgn"), tables=2).steps
    relayed = {step.past.game: step.known().table for step in steps if step.ply}
    assert list(relayed.values()) == expected


def test_a_tie_is_replayed_game_by_game_at_its_own_speeds(tmp_path):
    listed = [each | {"TimeControl": "5400+30"} for each in knock_out(*CUP_ROUNDS)]
    script = write_script(load(tmp_path, listed, CUP), 1)
    assert [len(match.boards) for match in script.before.rounds[-1].matches] == [1, 1]
    shown, kinds = {"1.1.1", "1.2.1"}, {}
    for step in script.steps:
        if isinstance(step, MatchStep):
            shown |= {board.game for board in step.match.boards}
            assert all(b.game in kinds for b in step.match.boards[:-1])
            assert all(b.game in kinds for b in step.match.boards if b.result != "*")
        else:
            assert step.past.game in shown
            if step.result != "*":
                kinds[step.past.game] = step.known().stated_control.kind
    assert [kinds[f"1.1.{n}"] for n in (1, 2, 3, 4)] == ["classical"] * 2 + ["rapid"] * 2
    assert (script.games_by(script.start), script.games_by(script.steps[-1].at)) == (2, 6)


def test_a_replay_knows_the_schedule_but_not_the_playoff(tmp_path):
    more = [game("AB1", 1, Event="Play-off"), game("BA0", 2, Event="Play-off")]
    event = load(tmp_path, games(LEVEL) + more, 'preset = "candidates"\nformat = "round-robin"')
    before = write_script(event, 2).before
    assert (len(before.rounds), [len(each) for each in before.rules.schedule]) == (2, [0, 0, 2])
    assert write_script(event).round == 4


def real(data, folder, settings, *files):
    paths = [str(data / "events" / name) for name in files]
    (folder / "event.toml").write_text(f"pgn = {paths}\n{settings}")
    return load_event(folder)


@pytest.mark.parametrize(
    ("preset", "files", "leaders"),
    [
        ("norway-chess", ["norway/norway-2025"], {"Carlsen": 16, "Caruana": 15.5}),
        ("norway-chess", ["norway/norway-2026"], {"Praggnanandhaa R": 18, "So": 17}),
        (
            "gct-rapid-blitz",
            ["rapid-blitz/zagreb-2022/rapid", "rapid-blitz/zagreb-2022/blitz"],
            {"Carlsen": 22.5, "Firouzja": 22, "Vachier Lagrave": 22},
        ),
        ("world-rapid", ["swiss/womens-world-rapid-2024/games"], {"Koneru": 8.5}),
    ],
)
def test_real_events_score_as_they_did(data, tmp_path, preset, files, leaders):
    event = real(data, tmp_path, f'preset = "{preset}"', *(f"{name}.pgn.zst" for name in files))
    best = Counter(scores(event.tournament)).most_common(len(leaders))
    assert {name.partition(",")[0]: points for name, points in best} == leaders
    assert len(event.seats) == len(event.games)


def test_real_armageddons_are_replayed_as_such(data, tmp_path):
    event = real(data, tmp_path, 'preset = "norway-chess"', "norway/norway-2026.pgn.zst")
    starts = (s for s in write_script(event, 1).steps if isinstance(s, GameStep) and not s.ply)
    kinds = Counter((s.past.game[-1], s.known().stated_control.kind) for s in starts)
    assert kinds == {("1", "classical"): 3, ("2", "armageddon"): 2}


def test_the_world_cup_of_2023_has_every_match_and_its_real_bracket(data, tmp_path):
    tournament = real(data, tmp_path, CUP, "knockout/world-cup-2023/games.pgn.zst").tournament
    with (data / "events/knockout/world-cup-2023/matches.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["winner_points"]]
    points = [sheet.points() for sheet in tournament.rounds]
    slot = {team.name: team.number for team in tournament.teams}
    for row in rows:
        number, sides = int(row["round"]), (row["winner"], row["loser"])
        expected = [float(row["winner_points"]), float(row["loser_points"])]
        assert [points[number - 1][name] for name in sides] == expected
        held = [slot[name] for name in sides]
        for size in (2**power for power in range(8, 9 - number, -1)):
            held = [min(each, size + 1 - each) for each in held]
        assert sum(held) == 2 ** (9 - number) + 1 or row["winner_goes_to"] == "third-place"
    assert len(rows) == sum(len(sheet.matches) for sheet in tournament.rounds) == 204
