import contextlib
import io
import random
import shutil
import time
import zipfile
from dataclasses import replace

import pytest
import xlsxwriter

from plyodds_common.errors import InputError
from plyodds_ingest.chess_results.client import ChessResults
from plyodds_ingest.chess_results.grid import PageError, read_grid
from plyodds_ingest.chess_results.model import Kind
from plyodds_ingest.chess_results.pages import read_pages
from plyodds_ingest.chess_results.poller import PagePoller
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.event.birth_years import read_fide_list
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.settings import source_settings
from plyodds_simulator.formats.standings import standings
from tests.support.builders import swiss, with_round_under_way
from tests.support.mocks.chess_results import LIMIT_PAGE, html_of, rows_of_page

PLAYED = swiss(25, played=2)
CYCLE = 300


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


async def watched(clock, cycles=1):
    """As after a restart, each time."""
    async with ChessResults(source_settings(), clock) as client:
        site = PagePoller(client, 1, 11, CYCLE)
        for _ in range(cycles):
            await site.refresh()
            clock.now += CYCLE
    return site


def table_of(site):
    return standings(site.record.tournament(PLAYED.rules))


def page_of(rows):
    return read_pages(read_grid(html_of(rows).encode()))[0]


async def test_a_tournament_is_read_whole_and_a_restart_costs_no_requests(chess_results):
    chess_results.tournament, clock = PLAYED, Clock()
    site = await watched(clock)
    read = site.record.tournament(PLAYED.rules)
    assert standings(read) == standings(PLAYED)
    assert [p.rating for p in read.teams[0].squad] == [p.rating for p in PLAYED.teams[0].squad]
    asked, clock.now = chess_results.requests, clock.now - CYCLE
    assert table_of(await watched(clock)) == standings(PLAYED)
    assert chess_results.requests - asked <= 8  # only pages that do not exist yet


async def test_a_day_of_play_fits_half_the_budget_and_corrections_are_seen(chess_results):
    chess_results.tournament, clock = PLAYED, Clock()
    await watched(clock)
    first, second = PLAYED.rounds
    top = first.matches[0].model_copy(update={"white_gp": 0.5, "black_gp": 3.5, "boards": ()})
    first = first.model_copy(update={"matches": (top, *first.matches[1:])})
    chess_results.tournament = with_round_under_way(replace(PLAYED, rounds=(first, second)))
    site = await watched(clock, cycles=24 * 3600 // CYCLE)
    assert (site.problems.current, chess_results.requests <= 750) == ((), True)
    assert site.record.tournament(PLAYED.rules).rounds[0].matches[0].white_gp == 0.5


async def test_the_budget_survives_restarts(chess_results, set_env):
    set_env(chess_results_budget=5)
    chess_results.tournament, clock = PLAYED, Clock()
    for _ in range(3):
        site = await watched(clock)
    assert (chess_results.requests, "its 5 requests" in site.problems.current[0]) == (5, True)


async def test_the_limit_page_stops_it_dead_and_loses_nothing(chess_results):
    chess_results.tournament, clock = PLAYED, Clock()
    await watched(clock)
    chess_results.spoil = lambda _: LIMIT_PAGE
    await watched(clock)
    asked, clock.now = chess_results.requests, clock.now + 10**6
    site = await watched(clock, cycles=3)
    assert (chess_results.requests, table_of(site)) == (asked, standings(PLAYED))
    assert "over its limit" in site.problems.current[0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda html: html[: len(html) // 2], "cut short"),
        (lambda html: html.replace("<td>Team</td>", "<td>Equipe</td>"), "are not those of"),
    ],
)
async def test_a_spoilt_page_is_a_loud_error_and_the_last_good_one_is_kept(
    chess_results, spoil, cause
):
    chess_results.tournament, clock = PLAYED, Clock()
    await watched(clock)
    chess_results.spoil, clock.now = spoil, clock.now + 10**6
    site = await watched(clock)
    assert any(cause in text and "last good copy" in text for text in site.problems.current)
    assert table_of(site) == standings(PLAYED)


@pytest.mark.parametrize("art", [2, 16, 32])
def test_a_new_column_shifts_nothing(art):
    rows = rows_of_page(PLAYED, art, 1)
    wider = [[r[0], "Group" if r[0] == "No." else "A", *r[1:]] if r[1:] else r for r in rows]
    assert page_of(wider) == page_of(rows)


def test_a_score_that_is_no_score_is_refused():
    rows = rows_of_page(PLAYED, 2, 1)
    rows[2][3] = "two"
    with pytest.raises(PageError, match=r"'two' : .* is not a match's score"):
        page_of(rows)


@pytest.mark.parametrize("ending", ["html", "xlsx"])
def test_saved_pages_and_exports_are_an_event(tmp_path, ending):
    for art, number in ((32, 0), (16, 0), (2, 1), (2, 2)):
        rows, path = rows_of_page(PLAYED, art, number), tmp_path / f"{art}-{number}.{ending}"
        if ending == "html":
            path.write_text(html_of(rows), "cp1252", "xmlcharrefreplace")
            continue
        export(path, [["Synthetic Open 2030"], *rows])
    assert standings(load_event(tmp_path).tournament) == standings(PLAYED)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=rf"2-2\.{ending}: it is cut short"):
        load_event(tmp_path)


async def test_the_mirror_is_asked_directly_after_the_first_redirect(chess_results):
    chess_results.tournament = PLAYED
    async with ChessResults(source_settings()) as client:
        for number in (1, 2, 1):
            await client.fetch(1, (Kind.PAIRINGS, number))
    assert chess_results.requests == 4


SHORTER = {
    "players cut at the end": (16, lambda rows: rows[:-1]),
    "half of the teams": (32, lambda rows: rows[::2]),
    "matches cut": (2, lambda rows: rows[:8]),
    "results gone": (2, lambda rows: rows[:2] + [[*r[:3], "", ":", ""] for r in rows[2:]]),
}


@pytest.mark.parametrize("how", SHORTER)
async def test_a_shorter_page_does_not_replace_a_good_one(chess_results, how):
    chess_results.tournament, chess_results.updated, clock = PLAYED, 10, Clock()
    whole = (await watched(clock)).record.tournament(PLAYED.rules)
    kind, shorten = SHORTER[how]
    chess_results.edit = lambda rows, art, _: shorten(rows) if rows and art == kind else rows
    chess_results.updated, clock.now = 11, clock.now + 10**6
    site = await watched(clock)
    assert site.record.tournament(PLAYED.rules) == whole
    assert "in place of" in site.problems.current[0]


async def test_an_organiser_can_remove_a_player(chess_results):
    chess_results.tournament, chess_results.updated, clock = PLAYED, 10, Clock()
    await watched(clock)
    chess_results.edit = lambda rows, art, _: rows[:2] + rows[3:] if art == 16 else rows
    chess_results.updated, clock.now = 11, clock.now + 10**6
    squad = (await watched(clock)).record.tournament(PLAYED.rules).teams[0].squad
    assert len(squad) == len(PLAYED.teams[0].squad) - 1


async def test_a_bye_outlasts_its_row_and_one_never_seen_is_warned_of(chess_results, tmp_path):
    chess_results.tournament, clock = PLAYED, Clock()
    await watched(clock)
    chess_results.edit = lambda rows, *_: [row for row in rows if "bye" not in row]
    for _ in range(2):
        clock.now += 10**6
        site = await watched(clock)
        assert (table_of(site), site.problems.current) == (standings(PLAYED), ())
    shutil.rmtree(tmp_path / "cache/sources")
    warning = (await watched(clock)).record.warnings[0]
    assert f"round 1 shows no match and no bye for {PLAYED.rounds[0].byes[0]}" in warning


NAMES = ["Alba", "Brenna", "Calda & Dovra", "Estia 2", "Estia 3", "Fornland United Chess Club"]
TEAMS = [["No.", "Team", "FED"], *([n, name, "SYN"] for n, name in enumerate(NAMES, start=1))]
POINTS = dict(zip(NAMES, [4, 1, 2, 1, 4, 0], strict=True))


def pairings(number, spelt=None):
    games = {1: ["0 1 3 1", "2 3 2½ 1½", "4 5 4 0"], 2: ["5 0 1 3", "1 3 2 2", "2 4 ½ 3½"]}[number]
    names = [(spelt or {}).get(name, name) for name in NAMES]
    rows = (
        [table, names[int(a)], names[int(b)], own, ":", other]
        for table, (a, b, own, other) in enumerate(map(str.split, games), start=1)
    )
    return [[f"Round {number}"], ["No.", "Team", "Team", "Res.", ":", "Res."], *rows]


def export(path, *sheets):
    with xlsxwriter.Workbook(path) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)


def match_points(folder):
    tournament = load_event(folder).tournament
    points = dict.fromkeys((team.name for team in tournament.teams), 0)
    for match in (match for sheet in tournament.rounds for match in sheet.matches):
        lead = (match.white_gp > match.black_gp) - (match.white_gp < match.black_gp)
        points[match.white] += 1 + lead
        points[match.black] += 1 - lead
    return points


def test_every_sheet_of_an_export_is_read(tmp_path, caplog):
    notes = [["To do", "when"], ["check table 3", "tonight"]]
    export(tmp_path / "all.xlsx", [], notes, TEAMS, pairings(1), pairings(2))
    assert match_points(tmp_path) == POINTS
    assert "sheet 'Sheet2', is not read" in caplog.text


@pytest.mark.parametrize("order", ["345012", "034512", "120345", "134520"])
def test_an_export_with_its_columns_moved_is_read_alike(tmp_path, order):
    moved = [[row[int(at)] for at in order] if row[1:] else row for row in pairings(2)]
    export(tmp_path / "all.xlsx", [row[::-1] for row in TEAMS], pairings(1), moved)
    assert match_points(tmp_path) == POINTS


@pytest.mark.parametrize(
    "labels", [["No.", "", "FED", "Team", "Team", "RtgAvg", "Captain"], ["No."]]
)
def test_a_team_list_with_codes_or_blank_labels_gives_the_names(tmp_path, labels):
    rows = [
        [n, "", "SYN", f"SYN{n}", name, 2600 - n, f"Captain {name}"] for n, name, _ in TEAMS[1:]
    ]
    export(tmp_path / "teams.xlsx", [["Lakeside Teams"], ["Starting rank"], labels, *rows])
    teams = load_event(tmp_path).tournament.teams
    assert [[team.number, team.name, team.federation] for team in teams] == TEAMS[1:]


def test_pairings_players_and_boards_with_blank_labels_are_read_alike():
    for art, tournament in ((2, PLAYED), (16, PLAYED), (3, with_round_under_way(swiss()))):
        rows = rows_of_page(tournament, art, 1)
        labels = ("Team", "Res.", ":", "Name", "FideID", "Rtg", "Bo.")
        headers = [row for row in rows if row[0] in ("No.", "Bo.")]
        blank = [["" if c in labels else c for c in r] if r in headers else r for r in rows]
        assert page_of(blank) == page_of(rows)


@pytest.mark.parametrize(
    ("name", "spelt", "warned"),
    [
        ("Brenna", "BRENNA", False),
        ("Calda & Dovra", "Calda and Dovra", False),
        ("Brenna", "Brena", True),
        ("Alba", "Abla", True),
        ("Estia 2", "Estya 2", True),
        ("Fornland United Chess Club", "Fornland Unit", True),
    ],
)
def test_a_misspelt_team_is_not_a_new_one(tmp_path, caplog, name, spelt, warned):
    export(tmp_path / "all.xlsx", TEAMS, pairings(1), pairings(2, {name: spelt}))
    assert match_points(tmp_path) == POINTS
    assert (f"is taken for {name!r}" in caplog.text) == warned


def test_a_round_that_lacks_a_match_is_warned_of(tmp_path, caplog):
    export(tmp_path / "all.xlsx", TEAMS, pairings(1), pairings(2)[:-1])
    load_event(tmp_path)
    assert "round 2 shows no match and no bye for Calda & Dovra, Estia 3" in caplog.text


def test_a_name_that_may_be_a_new_team_needs_an_alias(tmp_path):
    export(tmp_path / "all.xlsx", TEAMS, pairings(1), pairings(2, {"Estia 2": "Estia 4"}))
    with pytest.raises(InputError, match='put "Estia 4" = "Estia 2" under'):
        load_event(tmp_path)
    (tmp_path / "event.toml").write_text('[aliases]\n"Estia 4" = "Estia 2"\n')
    assert match_points(tmp_path) == POINTS


def test_forfeits_are_read_and_an_impossible_rating_is_unknown(tmp_path, caplog):
    first = pairings(1)
    first[-1][3:] = ["+", ":", "-"]
    players = [["No.", "Name", "Rtg", "Team"], [1, "Doe, Jan", 27000, "Alba"]]
    export(tmp_path / "all.xlsx", TEAMS, players, first)
    tournament = load_event(tmp_path).tournament
    last = tournament.rounds[0].matches[-1]
    assert (last.white_gp, last.black_gp, last.forfeit) == (4, 0, True)
    assert tournament.teams[0].squad[0].rating is None
    assert "Doe, Jan's rating is '27000'" in caplog.text


def test_a_board_whose_number_became_a_date_is_refused():
    rows = rows_of_page(with_round_under_way(swiss()), 3, 1)
    rows[3][0] = "2030-02-01 00:00:00"
    with pytest.raises(PageError, match="stands where a board's number"):
        page_of(rows)


def test_a_scrambled_page_is_read_or_refused_and_never_crashes():
    chance, tournament = random.Random(0), with_round_under_way(swiss())
    junk = ["", "-", ":", "Team", "bye", "Bo.", "Rtg", "Name", "1.1", "0", "²", "#REF!", "Round 1"]
    for _ in range(300):
        rows = [list(row) for row in rows_of_page(tournament, chance.choice([2, 3, 16, 32]), 1)[:8]]
        order = chance.sample(range(len(rows[1])), len(rows[1]))
        if chance.random() < 0.3:
            rows = [[row[at] for at in order] if row[1:] else row for row in rows]
        for row in chance.choices(rows, k=chance.randrange(3)):
            at = chance.randrange(len(row) + 1)
            row[at : at + chance.randrange(3)] = chance.choices(junk, k=chance.randrange(3))
        with contextlib.suppress(InputError):
            pages = read_pages(read_grid(html_of(rows).encode()))
            record = OfficialRecord({(page.kind, page.round): page for page in pages})
            assert all(team.name for team in record.tournament(tournament.rules).teams)


def test_the_recorded_pages_are_read(data, tmp_path):
    folder = data / "samples/chess-results"
    pages = {
        path.stem: read_pages(read_grid(path.read_bytes()))[0]
        for path in folder.glob("*.html")
        if "button" not in path.name
    }
    for name, page in pages.items():
        kind = {"team": Kind.PAIRINGS, "board": Kind.BOARDS, "player": Kind.PLAYERS}
        assert page.kind == kind[name.partition("-")[0]]
        assert page.entrants or page.pairings
    assert all(sum(each.score) for each in pages["team-pairings-played"].pairings)
    assert {each.score for each in pages["team-pairings-unplayed"].pairings} == {None}
    boards = [b for each in pages["board-pairings-played"].pairings for b in each.boards]
    assert {b.left_has_white for b in boards} == {True, False}
    assert (
        "cb_alleDetails"
        in read_grid((folder / "details-button-form.html").read_bytes()).details_form
    )
    shutil.copy(folder / "team-pairings-played.html", tmp_path)
    assert load_event(tmp_path).file.saved_pages == tmp_path


def test_fides_list_is_read_by_its_header():
    lines = [
        "ID Number  Name        B-day Flag",
        "12         Doe, J      2004  w",
        "13         Roe, R      0000",
    ]
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("list.txt", "\r\n".join(lines))
    assert read_fide_list(zipped, [12, 13, 14]) == {12: 2004}
