"""Tables as people and spreadsheets save them: read alike, or refused with the cause."""

import csv
import gzip
import io
from datetime import time

import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plyodds_common.csv_cells import write_csv
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Player, Rules
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.squads import read_player_list
from plyodds_ingest.tables.to_tournament import read_tables

TABLES = {
    "teams": "team_no,team\n1,Alba\n2,Brenna\n3,#1 Club\n4,Dovra\n5,Estia\n",
    "matches": "round,white_no,black_no,white_gp,black_gp,status,note\n"
    "1,1,3,2.5,1.5,played,\n1,4,2,4,0,forfeit,\n1,5,,,,bye,\n"
    "2,5,1,1,3,played,\n2,3,4,2,2,played,\n2,2,,,,unpaired,\n",
    "players": 'team_no,name,fide_id,rating\n1,"Arvel, Tomas",9900011,2700\n3,Ilka Brisk,,2600\n',
    "boards": "round,board,white_no,black_no,white_name,result\n"
    '1,1,1,3,"Arvel, Tomas",1-0\n1,2,3,1,Ilka Brisk,1/2-1/2\n',
}
FUZZED = settings(
    derandomize=True,
    max_examples=100,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def read(tmp_path):
    """The event, after replacing each old text in one table by the new one that follows it."""

    def changed(table="teams", *changes):
        for name, text in TABLES.items():
            for old, new in zip(changes[::2], changes[1::2], strict=True) if name == table else ():
                assert old in text
                text = text.replace(old, new, 1)
            (tmp_path / f"{name}.csv").write_text(text)
        return read_tables(tmp_path, Rules())

    return changed


def test_the_plain_tables(read):
    tournament = read()
    first, second = tournament.rounds
    assert [(m.white, m.white_gp, m.black_gp, m.forfeit) for m in first.matches] == [
        ("Alba", 2.5, 1.5, False),
        ("Dovra", 4, 0, True),
    ]
    assert (first.byes, second.unpaired) == (("Estia",), ("Brenna",))
    assert [(b.result, b.white.rating) for b in first.matches[0].boards] == [
        ("1-0", None),
        ("1/2-1/2", None),
    ]


@pytest.mark.parametrize(
    "change",
    [
        ("matches", "2.5,1.5", "2½–1½,"),
        ("matches", "4,0,forfeit", "+,-,"),
        ("matches", "4,0,forfeit", "4F,0F,"),
        ("matches", "forfeit", "W/O"),
        ("matches", "1,5,,,,bye", "1,5,BYE,2,0,"),
        ("matches", "1,5,,,,bye", "1,-1,5,,2,bye"),
        ("matches", "2,2,,,,unpaired", "2,2,not paired,,,"),
        ("matches", "2,5,1,", "Round 2,estia,Alba,"),
        ("matches", "1,4,2", "# checked by the arbiter, twice\n-----\n1,4,2"),
        ("matches", "1.5,played,", '1.5,played,"late, by bus,\n""very"" late"'),
        ("matches", "2,5,1", "Round,White no,Black no,White gp,Black gp,Status,Note\n2,5,1"),
        ("teams", "team_no,team\n", 'sep=,\n"Team\nNo.",Team name\n'),
        ("teams", "4,Dovra", '="4",\u200b\x1b[32mDovra\u00a0'),
        ("teams", "5,Estia\n", "5,Estia\n6,BYE\n\x1a"),
        ("players", "fide_id,rating", "FideID,Rtg"),
        ("players", "9900011,2700", '9.900011E+06,"2,700"'),
        ("boards", ",1-0", ",1–0", "1/2-1/2", "0.5-0.5"),
        ("boards", ",1-0", ",1:0", "1/2-1/2", "½"),
    ],
)
def test_another_way_of_writing_gives_the_same_event_without_a_word(read, caplog, change):
    assert (read(*change), caplog.text) == (read(), "")


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (("matches", "2,5,1", "Round 2,,,\n2,5,1"), "line 5: 'Round 2' is taken for a note"),
        (("matches", "unpaired,\n", "unpaired,\nTotal,,,9.5,6.5\n"), "'Total' is taken for a note"),
        (("matches", "1,5,,,,bye", "1,5,,4,0,bye"), "bye is worth 2 game points, not 4"),
        (("boards", "1,2,3", "1,1,1,2,Who,1-0\n1,2,3"), "line 3: 1 boards belong to no match"),
        (("players", "2600\n", "2600\n,Total,,5300\n"), "'Total' is taken for a note"),
        (("teams", "team\n", "team,fedd\n"), "'fedd' is not read; did you mean fed"),
    ],
)
def test_what_is_left_out_is_warned_of(read, caplog, change, warning):
    assert read(*change) == read()
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("matches", "forfeit,", 'forfeit,"late'), "line 3: a quotation mark is opened"),
        (("matches", "unpaired,", 'unpaired,"late'), "line 7: a quotation mark is opened"),
        (("matches", "forfeit,", 'forfeit,"a', "3,played,", '3,played,b"'), "line 3: a quotation"),
        (("teams", "Brenna", '"Brenna', "#1 Club", '"Club"'), "line 3: a quotation mark"),
        (("matches", "2,5,1", "#REF!,5,1"), "line 5: round is '#REF!', a spreadsheet's error"),
        (("matches", "2,5,1", "#N/A,5,1"), "line 5: round is blank"),
        (("matches", "2,5,1", "#2,5,1"), "line 5: round is '#2', which begins with #"),
        (("teams", "4,Dovra", "#4,Dovra"), "line 5: team_no is '#4'"),
        (("teams", "Dovra", "#NAME?"), "line 5: team is '#NAME\\?'"),
        (("matches", "2,5,1,1,3,played,", "2;5;1;1;3;played;"), "line 5: round is '2;5;1"),
        (("teams", "team_no,team\n1,Alba", "1,Alba\nteam_no,team"), "line 1: this row is above"),
        (("matches", "2,5,1", "2,Estya,1"), "not in teams.csv; did you mean 'Estia'"),
        (("matches", "2.5,1.5", "02-May,01-May"), "looks like a date"),
        (("matches", "1,5,,,,bye", "1,5,,4,0,"), "Estia has no opponent"),
        (("matches", "2,2,played", "2,2,bye"), "two are given"),
        (("matches", "4,0,forfeit", ",,forfeit"), "a forfeit needs its game points"),
        (("matches", "note", "white_gp", "1.5,played,", "1.5,played,3"), "two columns are named"),
        (("players", "9900011", "9.9E+06"), "fide_id is '9.9E\\+06', which has lost digits"),
        (("players", "2700", "27000"), "rating is '27000', which is not a rating"),
        (("players", "3,Ilka Brisk,", "1,T. Arvel,9900011"), "line 3: T. Arvel is in Alba twice"),
        (("boards", ",1-0", ",Jan-00"), "looks like a date"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(read, change, cause):
    with pytest.raises(InputError, match=cause):
        read(*change)


def test_a_deleted_match_and_a_score_at_odds_with_its_boards_are_warned_of(read, caplog):
    read("matches", "2,3,4,2,2,played,\n", "")
    assert "no row for #1 Club in round 2, Dovra in round 2, so no points" in caplog.text
    read("boards", "1/2-1/2\n", "1/2-1/2\n1,3,1,3,,1-0\n1,4,3,1,,0-1\n")
    assert "matches.csv, line 2: this score counts, but differs from its boards" in caplog.text


def test_a_score_may_be_one_column_and_a_round_of_noughts_is_not_yet_played(read, tmp_path):
    read()
    rows = "1,1,3,2½ : 1½\n1,4,2,+:-\n2,2,1,0:0\n2,3,4,0:0\n"
    (tmp_path / "matches.csv").write_text(f"round,white_no,black_no,result\n{rows}")
    scores = [
        [(m.white_gp, m.black_gp, m.forfeit) for m in sheet.matches]
        for sheet in read_tables(tmp_path, Rules()).rounds
    ]
    assert scores == [[(2.5, 1.5, False), (4, 0, True)], [(None, None, False)] * 2]


def test_a_table_is_found_whatever_its_case_or_type(read, tmp_path, caplog):
    clean = load_event(read() and tmp_path).tournament
    (tmp_path / "teams.csv").rename(tmp_path / "Teams.CSV")
    (tmp_path / "players.csv.gz").write_bytes(gzip.compress(TABLES["players"].encode()))
    head, *rows = csv.reader(io.StringIO(TABLES["matches"]))
    with xlsxwriter.Workbook(tmp_path / "matches.xlsx", {"strings_to_numbers": True}) as book:
        book.add_worksheet("Empty")
        for number in "12":
            sheet = book.add_worksheet(f"Round {number}")
            for at, row in enumerate([head, *(row for row in rows if row[0] == number)]):
                sheet.write_row(at + 2, 1, row[::-1])
    for name in ("players.csv", "matches.csv"):
        (tmp_path / name).unlink()
    assert (load_event(tmp_path).tournament, caplog.text) == (clean, "")
    (tmp_path / "players.csv.gz").rename(tmp_path / "players (1).csv")
    load_event(tmp_path)
    assert "if players (1).csv is that table, save it as players.csv" in caplog.text


def test_a_result_that_a_spreadsheet_made_a_time_is_still_the_result(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "h:mm"}) as book:
        book.add_worksheet().write_column(0, 0, ["result", time(1, 0), time(0, 1)])
    assert [r.text("result") for r in read_table(tmp_path / "a.xlsx", ["result"])] == ["1:0", "0:1"]


def test_a_list_finds_a_player_by_id_alias_or_name_and_never_a_namesake(tmp_path):
    (tmp_path / "list.csv").write_text(
        "name,fide_id,rating,team\nX,7,2401,\nTomas ARVEL,,2402,\nNick,,2403,\n"
        '"Wei, Li",,2404,Alba\n"Wei, Li",,2405,Brenna\n'
    )
    listed = read_player_list(tmp_path / "list.csv", "rating", {"Nick": "Brisk, Ilka"})
    players = [Player(name="Y", fide_id=7), Player(name="Arvel, Tomas"), Player(name="Brisk, Ilka")]
    players += [Player(name="Wei, Li", team="Brenna"), Player(name="Wei, Li")]
    assert [listed.complete(each).rating for each in players] == [2401, 2402, 2403, 2405, None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: "".join(f"{n},Team {n}\n" for n in range(20_000)), "limit of 512 teams"),
        (lambda: "1,A\n" * 2**21, "limit of 1,048,576 lines"),
        (lambda: "," * 200_000, "limit of 100,000 characters"),
        (lambda: ("1," + "A" * 60_000 + "\n") * 1200, "limit of 64 MiB"),
    ],
)
def test_a_table_past_a_limit_is_refused_with_the_limit(read, tmp_path, content, cause):
    read()
    (tmp_path / "teams.csv").write_bytes(gzip.compress(f"team_no,team\n{content()}".encode(), 1))
    with pytest.raises(InputError, match=cause):
        load_event(tmp_path)


def test_a_sheet_with_far_away_cells_is_refused_with_the_limit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for at in range(0, 10**6, 1000):
            sheet.write(at, 16383, "x")
    with pytest.raises(InputError, match="limit of 2,097,152 cells"):
        read_table(tmp_path / "a.xlsx", ["team"])


@FUZZED
@given(st.lists(st.text("ab #=\"';,\t|-é", min_size=1, max_size=6), min_size=1, max_size=5))
def test_every_row_that_we_write_is_read_back(tmp_path, names):
    names = [" ".join(f"{name}z".split()) for name in names if not name.strip().startswith("'")]
    with (tmp_path / "a.csv").open("w") as file:
        write_csv(file, [["team", "team_no"], *([name, n] for n, name in enumerate(names))])
    assert [r.text("team") for r in read_table(tmp_path / "a.csv", ["team_no", "team"])] == names


@FUZZED
@given(
    st.sampled_from(list(TABLES)),
    st.lists(
        st.tuples(st.integers(0, 200), st.integers(0, 3), st.text('"#,;\n019½-e²\0', max_size=3)),
        min_size=1,
        max_size=3,
    ),
)
def test_a_damaged_table_never_crashes_or_loses_a_row_in_silence(read, caplog, table, edits):
    text = TABLES[table]
    for at, length, new in edits:
        start = at % len(text)
        text = text[:start] + new + text[start + length :]
    caplog.clear()
    try:
        tournament = read(table, TABLES[table], text)
    except InputError as error:
        assert ".csv" in str(error)
        return
    if table == "matches" and not caplog.text:
        intact = set(text.splitlines()) & set(TABLES[table].splitlines()[1:])
        rows = sum(len(s.matches) + len(s.byes) + len(s.unpaired) for s in tournament.rounds)
        assert rows >= len(intact)
