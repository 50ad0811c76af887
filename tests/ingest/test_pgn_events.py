"""Making a tournament of a PGN: who is who, which round each game is in, and which games score."""

import pytest

from plyodds_common.errors import InputError
from plyodds_ingest.event import loader
from plyodds_ingest.event.loader import load_event
from tests.support.pgn_events import (
    FOUR,
    FOUR_POINTS,
    NAMES,
    ROUND_ROBIN,
    SIX,
    game,
    games,
    points,
    write_event,
)

IDS = {name: 7_000_000 + n for n, name in enumerate(NAMES.values())}
MATCH = 'format = "match"\nrounds = 4\n'


def with_ids(listed):
    return [g | {"WhiteFideId": IDS[g["White"]], "BlackFideId": IDS[g["Black"]]} for g in listed]


def renamed(listed, names):
    return [g | {side: names.get(g[side], g[side]) for side in ("White", "Black")} for g in listed]


@pytest.mark.parametrize(
    "spelling",
    [
        "Ada Holt",
        "HOLT Ada",
        "Holt,A",
        "A. Holt",
        "Holt",
        "WGM Holt, Ada (NOR)",
        "Хольт, Ада",
        "Holt, Ada Marie",
    ],
)
def test_a_name_spelt_another_way_is_the_same_player(tmp_path, spelling):
    listed = games(FOUR)
    listed[-1]["Black"] = spelling
    assert points(write_event(tmp_path, listed)) == FOUR_POINTS


def test_an_id_or_an_alias_joins_unlike_names_and_nothing_else_does(tmp_path):
    listed = with_ids(games(FOUR))
    listed[-1]["Black"] = "Berg, Ada"
    assert points(write_event(tmp_path, listed)) == FOUR_POINTS
    listed[-1]["BlackFideId"] = 0
    alias = '[aliases]\n"Ada Berg" = "Holt, Ada"'
    assert points(write_event(tmp_path, listed, ROUND_ROBIN + alias)) == FOUR_POINTS
    with pytest.raises(InputError, match=r"never play in the same round.*\[aliases\]"):
        points(write_event(tmp_path, listed))


def test_namesakes_stay_apart_by_id_or_by_rating(tmp_path):
    listed = renamed(with_ids(games(FOUR)), {NAMES["C"]: NAMES["A"]})
    del listed[0]["WhiteFideId"]
    expected = {"Holt, Ada (7000000)": 2.5, "B": 2, "Holt, Ada (7000002)": 1, "D": 0.5}
    assert points(write_event(tmp_path, listed)) == expected
    rated = [
        g | {f"{side}Elo": 2310 for side in ("White", "Black") if g[side] == NAMES["C"]}
        for g in games(FOUR)
    ]
    found = points(write_event(tmp_path, renamed(rated, {NAMES["C"]: NAMES["A"]})))
    assert (found["Holt, Ada (2500)"], found["Holt, Ada (2310)"]) == (2.5, 1)
    with pytest.raises(InputError, match="FIDE ids"):
        points(write_event(tmp_path, renamed(games(FOUR), {NAMES["C"]: NAMES["A"]})))


def test_a_surname_goes_to_the_sibling_who_is_free_in_that_round(tmp_path):
    listed = renamed(games(FOUR), {NAMES["B"]: "Holt, Ben"})
    listed[0]["White"] = "Holt"
    assert points(write_event(tmp_path, listed)) == {"A": 2.5, "Holt, Ben": 2, "C": 1, "D": 0.5}


@pytest.mark.parametrize(
    ("fide_id", "warning"),
    [(70000009, "two FIDE ids"), (IDS[NAMES["B"]], "share a FIDE id"), ("7E+06", "lost digits")],
)
def test_a_wrong_id_in_one_game_makes_no_new_player(tmp_path, caplog, fide_id, warning):
    listed = with_ids(games(FOUR))
    listed[0]["WhiteFideId"] = fide_id
    assert points(write_event(tmp_path, listed)) == FOUR_POINTS
    assert warning in caplog.text


def test_a_match_has_two_players_however_they_are_spelt(tmp_path):
    listed = games(["AB1", "BA=", "AB0", "BA0"])
    for each, name in zip(listed[::2], ["Ada H", "Holt Ada"], strict=True):
        each["White"] = name
    path = write_event(tmp_path, listed, f'{MATCH}playoff_winner = "Bjorn Vik"')
    assert points(path) == {"A": 2.5, "B": 1.5}
    assert load_event(path).tournament.rules.playoff_winner == NAMES["B"]


NUMBERED_AS = {
    "tables": lambda n: {"Round": f"{n}.1"},
    "words": lambda n: {"Round": f"Round {n}"},
    "odd": lambda n: {"Round": 2 * n - 1},
    "even": lambda n: {"Round": 2 * n},
    "counting on": lambda n: {"Round": n + 9},
    "from zero": lambda n: {"Round": n - 1},
    "event": lambda n: {"Round": None, "Event": f"Round {n}: Holt - Vik"},
    "study": lambda n: {"Round": "?", "StudyName": f"{n}. Runde"},
    "address": lambda n: {"Round": "-", "GameURL": f"https://example.org/x-2031/game-{n}/R9abcdef"},
    "title over a stuck tag": lambda n: {"Round": 1, "StudyName": f"Round {n}"},
    "dates": lambda n: {"Round": "?.1", "Date": f"2031.03.{3 * n:02}"},
    "order alone": lambda n: {"Round": None},
    "one round untagged": lambda n: {"Round": None if n == 2 else n},
}


@pytest.mark.parametrize("how", NUMBERED_AS)
def test_rounds_are_found_however_they_are_given(tmp_path, how):
    listed = [each | NUMBERED_AS[how](each["Round"]) for each in games(FOUR)]
    path = write_event(tmp_path, listed)
    assert points(path) == FOUR_POINTS
    if how != "from zero":
        assert points(path, after_round=2) == {"A": 1.5, "B": 1, "C": 1, "D": 0.5}


def test_a_postponed_game_goes_back_to_its_own_round(tmp_path, caplog):
    first, *others = games(FOUR)
    path = write_event(tmp_path, [*others, first | {"Round": 3}])
    assert points(path, after_round=1) == {"A": 1, "B": 0.5, "C": 0.5, "D": 0}
    assert "Ishida, Daichi) in round 1" in caplog.text


def test_games_in_no_order_and_with_no_round_are_refused(tmp_path):
    listed = sorted((g | {"Round": "?"} for g in games(SIX)), key=lambda g: g["White"])
    with pytest.raises(InputError, match="line 1 has no usable Round tag"):
        points(write_event(tmp_path, listed))


@pytest.mark.parametrize("tags", [["1.1", "1.2", "2.1"], ["1"] * 3, [None] * 3, [1, 3, 5]])
def test_a_match_has_one_game_to_a_round(tmp_path, tags):
    listed = [game(word, tag) for word, tag in zip(["AB1", "BA=", "AB0"], tags, strict=True)]
    assert points(write_event(tmp_path, listed, MATCH), after_round=2) == {"A": 1.5, "B": 0.5}


SHORT_CLOCKS = "1. e4 {[%clk 0:10:00]} e5 {[%clk 0:07:00]}"


@pytest.mark.parametrize(
    "extra",
    [
        game("AB0", 2, Event="Fjord Masters Armageddon"),
        game("AB0", 2, moves="1. d4 f5"),
        game("AB0", 2, moves=SHORT_CLOCKS),
        game("BA1", 1, Event="Fjord Masters TB", Black="Ada Holt"),
        game("BA1", 4),
    ],
)
def test_an_armageddon_or_a_playoff_scores_nothing_and_says_so(tmp_path, caplog, extra):
    listed = [each | {"TimeControl": "5400+30"} for each in (*games(FOUR), extra)]
    assert points(write_event(tmp_path, listed)) == FOUR_POINTS
    assert "score nothing: game 7" in caplog.text


def test_unmarked_armageddons_in_the_even_rounds_are_no_return_games(tmp_path):
    listed = games(["AD1 BC=", "BC0", "DC= AB=", "DC1 AB0"])
    path = write_event(tmp_path, listed, 'format = "double-round-robin"')
    assert points(path) == {"A": 1.5, "B": 1, "C": 1, "D": 0.5}


def test_a_later_copy_corrects_a_result_aloud_but_never_takes_one_away(tmp_path, caplog):
    listed = games(FOUR)
    assert points(write_event(tmp_path, [*listed, *listed, game("AD*", 1)])) == FOUR_POINTS
    assert not caplog.text
    assert points(write_event(tmp_path, [game("AD0", 1), *listed])) == FOUR_POINTS
    assert "counts as 1-0, and not game 1" in caplog.text


def team_match(number, winner, loser, **tags):
    """`tags` has the names under which the two squads are listed."""
    sides = [(team, tags.get(team, team)) for team in (winner, loser)]
    for board in range(1, 5):
        (white, white_tag), (black, black_tag) = sides[:: 1 if board % 2 else -1]
        names = {"White": f"{white}son, No{board}", "Black": f"{black}son, No{board}"}
        teams = {"WhiteTeam": white_tag, "BlackTeam": black_tag, "Board": board}
        yield game("AB1" if board % 2 else "AB0", number, **names, **teams)


@pytest.mark.parametrize(
    "second_round",
    [
        [*team_match(2, "Mar", "Oro"), *team_match(2, "Maris", "Pel", Maris="Mar")],
        [*team_match(2, "Mar", "Oro", Oro="Mar"), *team_match(2, "Maris", "Pel")],
        [*team_match(2, "Mar", "Oro", Mar="Mar Republic"), *team_match(2, "Maris", "Pel")],
        [
            *[*team_match(2, "Mar", "Oro", Mar="Mra")][:1],
            *[*team_match(2, "Mar", "Oro")][1:],
            *team_match(2, "Maris", "Pel"),
        ],
    ],
    ids=["two as one", "against itself", "renamed", "one board misspelt"],
)
def test_squads_are_known_by_their_players(tmp_path, caplog, second_round):
    listed = [*team_match(1, "Mar", "Pel"), *team_match(1, "Oro", "Maris"), *second_round]
    assert points(write_event(tmp_path, listed, "")) == {"Mar": 4, "Oro": 2, "Maris": 2, "Pel": 0}
    assert "told apart by their players" in caplog.text


def test_an_empty_board_is_no_player_and_a_bye_no_team(tmp_path):
    *boards, last = team_match(1, "Mar", "Pel")
    empty = last | {"White": "default", "WhiteTeam": None, "Result": "-/+", "moves": ""}
    bye = game("A?+", 1, Black="BYE", WhiteTeam="Oro", BlackTeam="BYE")
    path = write_event(tmp_path, [*boards, empty, bye], 'format = "olympiad"')
    assert points(path) == {"Mar": 2, "Oro": 1, "Pel": 0}
    squads = {team.name: len(team.squad) for team in load_event(path).tournament.teams}
    assert squads == {"Mar": 4, "Pel": 3, "Oro": 1}


def test_tags_that_cannot_be_right_are_named(tmp_path, caplog):
    listed = games(FOUR)
    listed[0] |= {"WhiteElo": 25000, "BlackElo": "2,500"}
    listed[1] |= {"Result": "2-0", "moves": "1. e4 e5 1/2-1/2 {agreed}"}
    path = write_event(tmp_path, listed)
    pgn = tmp_path / "games.pgn"
    pgn.write_text(pgn.read_text().replace("} 2-0", "}").replace('"Vik, Bjorn"]', "Vik, Bjorn]"))
    first = load_event(path).games[0]
    assert (first.white.rating, first.black.rating, points(path)) == (None, 2500, FOUR_POINTS)
    assert "WhiteElo is '25000'" in caplog.text
    assert "Result is '2-0'" in caplog.text


def test_limits_are_named(tmp_path, monkeypatch):
    crowd = [game("AB1", 1, White=f"W{n}", Black=f"B{n}") for n in range(600)]
    with pytest.raises(InputError, match="a field of 1,200 is over the limit of 512"):
        load_event(write_event(tmp_path, crowd))
    with pytest.raises(InputError, match="has 39 rounds; the limit is 32"):
        load_event(write_event(tmp_path, crowd[:20]))
    monkeypatch.setattr(loader, "MAX_GAMES", 5)
    with pytest.raises(InputError, match="more games than the limit of 5"):
        load_event(write_event(tmp_path, games(FOUR)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("name = " + "[" * 5000 + "]" * 5000, "nested more deeply"),
        ("[overrides]\n" + "1." * 5000 + '1 = "1-0"', "nested more deeply"),
        ("rounds = " + "9" * 5000, "not valid TOML"),
        ("delay = inf", "finite"),
        ("[starts]\n1 = 14", "write a start as"),
        ('withdrawn = "Hole, Ida"', "is not in the field; did you mean 'Holt, Ada'"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_event_file_gives_one_message(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        load_event(write_event(tmp_path, games(FOUR), ROUND_ROBIN + settings))


def test_an_event_file_is_read_as_it_is_typed(tmp_path):
    settings = (
        'format =\u00a0\u201cRound Robin\u201d\ntiebreaks = "Sonneborn Berger"\n'
        '[starts]\n1 = 2031-03-01\n2 = "2031-03-02"\n3 = 2031-03-03T00:00:00Z\n'
        '[overrides]\n"1.1.1" = "-/+"'
    )
    path = write_event(tmp_path, games(FOUR), settings)
    assert [load_event(path).start_of(number).hour for number in (1, 2, 3)] == [12, 12, 0]
    assert points(path) == FOUR_POINTS | {"A": 1.5, "D": 1.5}
