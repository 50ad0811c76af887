"""Real Swisses: their published pairings and ranks, and what `pair` makes of a TRF."""

import csv
from dataclasses import replace

import pytest

from plyodds.tasks import pairings, tournament
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Match, RoundSheet
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats.swiss.table import pair_round
from plyodds_simulator.formats.verify import check_pairings, same_ranks
from tests.support.builders import rows_of
from tests.support.crosstables import SWISS, trf_text

ARAD = ["opponents-performance", "direct-encounter", "aroc-1", "buchholz-cut-1"]


@pytest.fixture
def swiss(data):
    return data / "events/swiss"


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def event_file(folder, trf, **keys):
    lines = {"trf": str(trf), "format": "swiss", **keys}.items()
    (folder / "event.toml").write_text("".join(f"{key} = {value!r}\n" for key, value in lines))
    return folder


def loaded(path):
    return load_event(path).required_tournament()


@pytest.mark.parametrize(
    ("event", "number", "games"),
    [
        ("world-rapid-2024", 9, 89),  # after a forfeit, with a withdrawal and a bye
        ("womens-world-rapid-2024", 1, 55),
        ("womens-world-rapid-2024", 11, 55),  # with topscorers
        ("arad-2026", 8, 99),
    ],
)
def test_published_rounds_are_paired_exactly(swiss, event, number, games):
    found = check_pairings(loaded(swiss / event / "event.trf"), number)
    assert (found.matches, found.same_colours, found.same_bye) == (games, games, True)


def test_the_rule_book_is_that_of_2026(swiss):
    """The British's last round has four other games under that of 2017."""
    event = loaded(swiss / "british-2026/event.trf")
    names = [team.name for team in event.teams]
    cells = [row["9.Rd"] for row in table(swiss / "british-2026/crosstable-official.tsv")]
    games = [
        Match(table=1, white=name, black=names[int(cell.partition("w")[0]) - 1])
        for name, cell in zip(names, cells, strict=True)
        if "w" in cell
    ]
    byes = [name for name, cell in zip(names, cells, strict=True) if cell == "-1"]
    last = RoundSheet(matches=games, byes=byes)
    found = check_pairings(replace(event, rounds=(*event.rounds, last)), 9)
    assert (found.matches, found.same_colours, found.same_bye) == (50, 50, True)


def test_the_runs_pairer_gives_nearly_all_of_the_top_boards(swiss):
    event, same = loaded(swiss / "world-rapid-2024/event.trf"), 0
    for number, sheet in enumerate(event.rounds[1:], start=2):
        ours = pair_round(event, number, sheet.present, exact=False)
        games = {(match.white, match.black) for match in ours.matches}
        same += sum((match.white, match.black) in games for match in sheet.matches[:10])
        assert ours.present == sheet.present
    assert same >= 114  # of 120


def test_arad_ends_in_its_official_order(swiss, tmp_path):
    official = table(swiss / "arad-2026/crosstable-official.tsv")
    event = event_file(tmp_path, swiss / "arad-2026/event.trf", tiebreaks=ARAD)
    ours = {row["team"]: row for row in rows_of("standings", event)}
    rows = [ours[team.name] for team in loaded(event).teams]

    def differing(column, theirs):
        return [
            int(own["No."])
            for row, own in zip(rows, official, strict=True)
            if float(row[column]) != float(own[theirs].replace(",", "."))
        ]

    assert differing("rank", "Rk.") == differing("mp", "Pts.") == []
    assert differing("opponents_performance", "TB1") == differing("aroc_1", "TB3") == []
    assert differing("buchholz_cut_1", "TB4") == [140]  # whose first game was cancelled


def test_the_british_is_in_its_published_order(swiss, tmp_path):
    """It has no tie-breaks, and was published when a few had their points of round 9."""
    event = event_file(tmp_path, swiss / "british-2026/event.trf", tiebreaks=[])
    official = table(swiss / "british-2026/crosstable-official.tsv")
    ranks = {
        team.name: int(row["Rk."])
        for team, row in zip(loaded(event).teams, official, strict=True)
        if not row["9.Rd"].endswith(("1", "½", "+"))
    }
    ours = [row.team for row in tournament.standings(event, None, None) if row.team in ranks]
    assert (len(ours) > 90, ours) == (True, sorted(ranks, key=ranks.get))


def test_any_order_of_those_whom_nothing_parts_is_right(tmp_path):
    event = loaded(event_file(tmp_path, after_two_rounds(tmp_path), tiebreaks=[]))
    by_initial = {name[0]: name for name in SWISS}  # C has 2, A and B 1½, E ½ and D 0
    for order, same in ("CABED", 5), ("CBAED", 5), ("ACBED", 3):
        published = {by_initial[each]: rank for rank, each in enumerate(order, start=1)}
        assert same_ranks(event, 2, published) == same


@pytest.mark.parametrize("event", ["world-rapid-2024", "womens-world-rapid-2024"])
def test_the_world_rapids_buchholz_is_that_of_2023(swiss, event):
    rows = tournament.standings(swiss / event / "event.trf", None, None)
    ours = {row.team: (row.mp, *row.tiebreaks.values()) for row in rows}
    assert ours == {
        row["name"]: tuple(float(row[key]) for key in ("points", "buchholz_cut1", "buchholz"))
        for row in table(swiss / event / "ranks-computed.tsv")
    }


def after_two_rounds(folder, **third):
    """`third` has, by surname, the cell that an arbiter has filled in before pairing."""
    players = {
        name: (rating, [*cells[:2], *filter(None, [third.get(name.partition(",")[0])])])
        for name, (rating, cells) in SWISS.items()
    }
    (folder / "a.trf").write_text(trf_text(players))
    return folder / "a.trf"


@pytest.mark.parametrize("cell", ["0 - Z", "0 - H", "0 - F"])
def test_an_absence_in_the_next_round_is_followed(tmp_path, cell):
    sheet = pairings.pair(after_two_rounds(tmp_path, Elm=cell), 3, [], None)
    assert [(m.white[0], m.black[0]) for m in sheet.matches] == [("C", "A"), ("D", "B")]
    assert sheet == pairings.pair(after_two_rounds(tmp_path), 3, ["elm"], None)
    assert pairings.pair(after_two_rounds(tmp_path), 3, [], None).byes


@pytest.mark.parametrize(
    ("without", "cause"),
    [
        (["Oak"], "no player is named 'Oak'"),
        (["Birch", "Cedar", "Elm"], "round 3 has no legal pairing"),
        (["Birch", "Cedar", "Dogwood", "Elm"], "fewer than two players"),
    ],
)
def test_what_cannot_be_paired_is_refused(tmp_path, without, cause):
    with pytest.raises(InputError, match=cause):
        pairings.pair(after_two_rounds(tmp_path), 3, without, None)


def test_a_tiebreak_that_is_dropped_is_named(tmp_path, caplog):
    event = event_file(tmp_path, after_two_rounds(tmp_path), tiebreaks=["aroc-1", "buchholz"])
    assert list(tournament.standings(event, None, None)[0].tiebreaks) == ["buchholz"]
    assert "without aroc-1, as FIDE's rules say when players have no rating: Elm" in caplog.text
