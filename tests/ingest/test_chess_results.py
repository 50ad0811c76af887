import io
import shutil
import time
import zipfile
from dataclasses import replace

import pytest
import xlsxwriter

from plyodds_common.errors import InputError
from plyodds_ingest.chess_results.client import ChessResults
from plyodds_ingest.chess_results.grid import PageError, read_grid
from plyodds_ingest.chess_results.pages import Kind, read_pages
from plyodds_ingest.chess_results.poller import PagePoller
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
        (lambda html: html.replace("<td>Team</td>", "<td></td>"), "are not those of"),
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
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for place, row in enumerate([["Synthetic Open 2030"], *rows]):
                sheet.write_row(place, 0, row)
    assert standings(load_event(tmp_path).tournament) == standings(PLAYED)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=rf"2-2\.{ending}: it is cut short"):
        load_event(tmp_path)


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
