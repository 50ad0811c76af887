"""Chess-Results' pages of individual events."""

import time

import pytest

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Rules
from plyodds_ingest.chess_results.client import ChessResults
from plyodds_ingest.chess_results.poller import PagePoller
from plyodds_ingest.chess_results.saved import read_saved_pages
from plyodds_ingest.settings import source_settings
from plyodds_ingest.trf.reader import read_trf
from tests.support.crosstables import SWISS, site_crosstable, starting_list, trf_text
from tests.support.mocks.chess_results import html_of

RULES = Rules(format="round-robin")
GAME_LABELS = ["Bo.", "No.", "Rtg", "", "White", "Result", "", "Black", "Rtg", "No."]
THREE = dict(list(SWISS.items())[:3])
ALL_PLAY_ALL = [
    ["Round 1 on 2030/01/05 at 10:00"],
    GAME_LABELS,
    [1, 2, 2480, "", "Birch, Ben *)", "½ - ½", "", "Cedar, Cora", 2440, 3, ""],
    [2, 1, 2510, "", "Alder, Ann", "0", "", "bye", "", ""],
    ["Round 2 on 2030/01/06 at 10:00"],
    GAME_LABELS,
    [1, 1, 2510, "", "Alder, Ann", "- - +", "", "Birch, Ben *)", 2480, 2, ""],
    ["Round 3 on 2030/01/07 at 10:00"],
    GAME_LABELS,
    [1, 3, 2440, "", "Cedar, Cora", "", "", "Alder, Ann", 2510, 1, ""],
]
GRID = [["No.", "", "Name", "Rtg", "1", "2", "3", "Rk."]] + [
    [n, "", name, rating, "", "", "", 4 - n]
    for n, (name, (rating, _)) in enumerate(THREE.items(), 1)
]


def saved(folder, *pages):
    for number, rows in enumerate(pages):
        (folder / f"{number}.html").write_text(html_of(rows))
    return read_saved_pages(folder)


def results(event):
    return [
        (
            [(m.white, m.black, m.white_gp, m.black_gp, m.forfeit) for m in sheet.matches],
            (sheet.byes, sheet.half_point_byes, sheet.unpaired, sheet.ranks),
        )
        for sheet in event.rounds
    ]


def test_a_swiss_reads_as_its_trf_does(tmp_path):
    (tmp_path / "a.trf").write_text(trf_text())
    event = saved(tmp_path, starting_list(), site_crosstable()).tournament(RULES)
    assert results(event) == results(read_trf(tmp_path / "a.trf").tournament(RULES))
    assert [team.squad[0].fide_id for team in event.teams] == [101, 102, 103, 104, 105]


def test_a_list_from_before_the_players_were_renumbered_gives_nobody_anothers_id(tmp_path):
    stale = starting_list(dict(reversed(SWISS.items())))
    event = saved(tmp_path, stale, site_crosstable()).tournament(RULES)
    assert [team.squad[0].fide_id for team in event.teams] == [None, None, 103, None, None]


def test_a_round_robin_has_its_rounds_and_colours_from_the_page_of_games(tmp_path):
    record = saved(tmp_path, ALL_PLAY_ALL)
    assert (record.crosstable.round_robin, record.year, record.warnings) == (True, 2030, [])
    assert [games for games, _ in results(record.tournament(RULES))] == [
        [("Birch, Ben", "Cedar, Cora", 0.5, 0.5, False)],
        [("Alder, Ann", "Birch, Ben", 0, 1, True)],
        [("Cedar, Cora", "Alder, Ann", None, None, False)],
    ]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (GRID, "add its games, art=2"),
        ([["Rk.", *site_crosstable()[0][1:-1]], *(r[:-1] for r in site_crosstable()[1:])], "art=5"),
        ([[c if c != "4w1" else "4x1" for c in row] for row in site_crosstable()], "'4x1' stands"),
    ],
)
def test_a_page_that_cannot_give_the_rounds_is_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        saved(tmp_path, rows)


async def polled(site, pages, cycles):
    """The record after each cycle, for which `pages` gives the site's rows by `art`."""
    now = time.time()
    async with ChessResults(source_settings(), lambda: now) as client:
        poller = PagePoller(client, 1, None, 300)
        for cycle in range(cycles):
            site.pages = pages(cycle)
            await poller.refresh()
            now += 300
            assert poller.problems.current == ()
    return poller.record


async def test_a_running_swiss_costs_one_page_a_cycle(chess_results):
    before = {name: (rating, rounds[:1]) for name, (rating, rounds) in SWISS.items()}
    record = await polled(
        chess_results,
        lambda cycle: {0: starting_list(), 5: site_crosstable(SWISS if cycle else before)},
        cycles=10,
    )
    assert (len(record.tournament(RULES).rounds), chess_results.requests) == (3, 12)


async def test_a_running_round_robin_is_followed_on_its_page_of_games(chess_results):
    pages = {0: starting_list(THREE), 5: GRID, 2: ALL_PLAY_ALL}
    record = await polled(chess_results, lambda _: pages, cycles=2)
    assert record.tournament(RULES).completed == 2


@pytest.mark.parametrize("name", ["arad-2026", "british-2026"])
def test_a_real_crosstable_has_the_games_of_its_trf(tmp_path, data, name):
    folder = data / "events" / "swiss" / name
    lines = (folder / "crosstable-official.tsv").read_text().splitlines()
    ours = saved(tmp_path, [line.split("\t") for line in lines]).crosstable
    for row, other in zip(ours.rows, read_trf(folder / "event.trf").rows, strict=True):
        both = zip(row.entries, other.entries, strict=False)
        assert all((a.opponent, a.points) == (b.opponent, b.points) for a, b in both)
    assert len(ours.tournament(RULES).rounds) == 9
