"""Loading events from tables, team PGNs and event files."""

import re

import pytest

from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.tournament.checks import why_no_title_odds
from plyodds_ingest.event.loader import load_event
from plyodds_lab.synthetic.files import pgn_text, write_tables
from plyodds_simulator.model.scenario import Scenario
from tests.support import pgn_events
from tests.support.builders import MODEL, SHORT_PGN, swiss, uci, with_round_under_way


@pytest.fixture
def folder(tmp_path):
    write_tables(tmp_path, swiss(teams=25, played=2))
    return tmp_path


def edit(path, change):
    path.write_text(change(path.read_text()))


def test_tables_give_back_the_tournament(folder):
    loaded, written = load_event(folder).tournament, swiss(teams=25, played=2)
    assert (loaded.teams, loaded.rounds) == (written.teams, written.rounds)


SAVED_AS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".5", ",5"),
    "tabs": lambda text: text.replace(",", "\t"),
    "halves": lambda text: text.replace("0.5", "½").replace(".5", "½"),
    "title and empty rows": lambda text: "Results,,\n\n" + text.replace("\n", "\n,,\n", 3),
    "other letter case": lambda text: text.upper().replace("_", " "),
    "spaces": lambda text: text.replace(",", " , "),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_table_is_read_the_same_however_it_was_saved(folder, how):
    clean = load_event(folder).tournament
    edit(folder / "matches.csv", SAVED_AS[how])
    assert load_event(folder).tournament == clean


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,99,1,2,2,2,played", r"matches.csv, line 28: .* is in round 2 twice; see also line \d+"),
        ("3,1,1,2,3,2,played", "impossible score 3-2 on 4 boards"),
        ("3,1,1,2,2.25,1.75,played", "impossible score"),
        ("3,1,1,2,3,,played", "only one side"),
        ("3,1,1,99,2,2,played", "black_no is 99, which is not in teams.csv"),
        ("3,1,1,2,two,2,played", "white_gp is 'two', which is not a number"),
        ("3,1,1,2,2,5,1,5,played", "9 cells under 7 column names"),
        ("3,1,1,2,2,2,adjourned", "status is 'adjourned'"),
    ],
)
def test_a_bad_row_is_named(folder, row, cause):
    edit(folder / "matches.csv", lambda text: f"{text}{row}\n")
    with pytest.raises(InputError, match=cause):
        load_event(folder)


def test_a_round_with_only_absences_is_not_yet_played_and_a_missing_round_is_named(folder):
    edit(folder / "matches.csv", lambda text: f"{text}3,,1,,,,unpaired\n")
    tournament = load_event(folder).tournament
    paired = Scenario.of(tournament, MODEL).current.present
    assert (tournament.completed, paired) == (2, {team.name for team in tournament.teams[1:]})
    edit(folder / "matches.csv", lambda text: f"{text}4,1,1,2,2,2,played\n")
    assert why_no_title_odds(load_event(folder).tournament) == "round 3 has no matches"


def test_a_misspelt_key_in_the_event_file_is_named(folder):
    (folder / "event.toml").write_text("ronds = 9\n")
    with pytest.raises(InputError, match="unknown key 'ronds'; did you mean 'rounds'"):
        load_event(folder)


def test_missing_squads_stop_only_title_odds_and_can_be_supplied(folder):
    ratings = (folder / "players.csv").rename(folder / "ratings.csv")
    assert "most ratings are missing" in why_no_title_odds(load_event(folder).tournament)
    assert load_event(folder, ratings).tournament.teams == swiss(teams=25).teams


def team_pgn(tournament, results):
    texts = []
    for match in tournament.rounds[0].matches:
        for board, result in zip(match.boards, results, strict=True):
            play = Play(
                white=board.white, black=board.black, moves=uci("e4 e5"), clocks=(None, None)
            )
            headers = {"Round": f"1.{match.table}", "Board": str(board.board), "Result": result}
            texts.append(pgn_text(play, headers))
    return "".join(reversed(texts))


def test_a_team_pgn_gives_teams_squads_and_scores(tmp_path):
    tournament = with_round_under_way(swiss())
    (tmp_path / "games.pgn").write_text(team_pgn(tournament, ["1-0", "0-1", "1/2-1/2", "0-0"]))
    loaded = load_event(tmp_path / "games.pgn").tournament
    assert [(t.name, t.squad) for t in loaded.teams] == [
        (t.name, t.squad[:4]) for t in tournament.teams
    ]
    pairs = [(m.white, m.black, 2.5, 0.5) for m in tournament.rounds[0].matches]
    assert [(m.white, m.black, m.white_gp, m.black_gp) for m in loaded.rounds[0].matches] == pairs


def test_ratings_that_a_pgn_lacks_can_be_supplied_by_name(tmp_path):
    tournament = with_round_under_way(swiss())
    write_tables(tmp_path, tournament)
    pgn = tmp_path / "unrated.pgn"
    pgn.write_text(re.sub(r"\[\w+Elo .*\n", "", team_pgn(tournament, ["1-0"] * 4)))
    assert "96 of 96 players have none" in why_no_title_odds(load_event(pgn).tournament)
    supplied = load_event(pgn, ratings=tmp_path / "players.csv").tournament
    assert [team.name for team in supplied.teams] == [team.name for team in tournament.teams]
    assert supplied.rounds[0].matches[0].boards[0].white.rating


def test_a_rating_far_from_the_lists_is_kept_with_a_warning(tmp_path, caplog):
    event = pgn_events.write_event(tmp_path, pgn_events.games(pgn_events.FOUR))
    (listed := tmp_path / "list.csv").write_text("name,rating\nAda Holt,2050\nBjorn Vik,2560\n")
    teams = load_event(event, ratings=listed).tournament.teams
    assert {team.squad[0].rating for team in teams} == {2500}
    assert caplog.messages[-1].endswith("are kept: Holt, Ada has 2500, not 2050")


def test_federations_in_team_tags_do_not_make_a_team_event(tmp_path):
    tagged = SHORT_PGN.replace("[Result", '[WhiteTeam "AAA"]\n[BlackTeam "BBB"]\n[Result', 1)
    (tmp_path / "open.pgn").write_text(tagged)
    event = load_event(tmp_path / "open.pgn")
    assert event.tournament is None
    assert "do not form team matches" in event.unsupported
