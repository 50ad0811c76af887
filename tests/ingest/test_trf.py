"""Reading FIDE's Tournament Report File."""

import contextlib
import random

import pytest

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Rules
from plyodds_ingest.trf.reader import read_trf
from tests.support.crosstables import SWISS, trf_text

RULES = Rules(format="round-robin")


@pytest.fixture
def read(tmp_path):
    def saved_and_read(text, encoding="utf-8"):
        (tmp_path / "a.trf").write_bytes(text.encode(encoding))
        return read_trf(tmp_path / "a.trf")

    return saved_and_read


def test_games_forfeits_byes_and_details_are_read(read):
    table = read(trf_text())
    event = table.tournament(RULES)
    first, second, third = event.rounds
    assert (table.title, table.year, table.rounds) == ("Synthetic Open", 2030, 5)
    assert (table.first_has_white, table.warnings) == (True, [])
    alder = event.teams[0].squad[0]
    assert (alder.rating, alder.title, alder.fide_id, alder.birth_year) == (2510, "WGM", 101, 1991)
    assert [(m.white, m.white_gp, m.black_gp, m.forfeit) for m in first.matches] == [
        ("Alder, Ann", 1, 0, False),
        ("Elm, Eve", 0, 1, True),
    ]
    assert (first.byes, second.half_point_byes) == (("Cedar, Cora",), ("Elm, Eve",))
    assert (third.unpaired, third.started, event.completed) == (("Elm, Eve",), False, 2)
    assert (second.ranks["Birch, Ben"], third.ranks) == (2, {})


def test_the_leader_has_the_first_board(read):
    players = {
        "Alder, Ann": (2500, ["3 w 0", "4 b  "]),
        "Birch, Ben": (2400, ["4 b 1", "3 w  "]),
        "Cedar, Cora": (2300, ["1 b 1", "2 b  "]),
        "Elm, Eve": (2200, ["2 w 0", "1 w  "]),
    }
    top = read(trf_text(players)).tournament(RULES).rounds[1].matches[0]
    assert (top.table, top.white, top.boards[0].game) == (1, "Birch, Ben", "2.1.1")


@pytest.mark.parametrize(
    ("saved", "encoding"),
    [
        (lambda text: text.replace("\n", "\r"), "utf-8"),
        (lambda text: text.replace("\n", "\r\n") + "\x1a", "cp1252"),
        (lambda text: "\n# from the arbiter\n" + text.replace("\n", "   \n\n"), "utf-16"),
        (lambda text: "\n".join(map(str.rstrip, text.splitlines())), "utf-8-sig"),
        (lambda text: text.replace(" w 1", " W 1").replace("0000 - U", "     - U"), "utf-8"),
        (lambda text: text.replace("Dogwood, Dénes ", "Dogwood, Dénes"), "utf-8"),
    ],
)
def test_a_file_reads_alike_however_it_was_saved(read, saved, encoding):
    clean = read(trf_text()).tournament(RULES)
    assert read(saved(trf_text()), encoding).tournament(RULES) == clean


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4 w 1", "4 w 7", "line 5: round 1 is '4 w 7'"),
        ("1 b 0", "1 b 1", "round 1: Alder, Ann and Dogwood, Dénes have results that do not fit"),
        ("4 w 1", "4 b 1", "both have Black"),
        ("4 w 1", "3 w 1", "plays Cedar, Cora, whose own row says otherwise"),
        ("4 w 1", "9 w 1", "plays number 9"),
        ("Alder, Ann", "Alder, Annabel", "line 5: its columns are out of place"),
        ("Alder, Ann ", "Alder, Ann\t", "it has a tab"),
        ("001    2", "001    1", "number 1 is given twice"),
        ("2510", "9510", "the rating is '9510'"),
        ("XXR 5", "013 Grove   1 2", "it lists teams"),
        ("XXR 5", "Results", "line 3 does not begin with a TRF code"),
    ],
)
def test_a_fault_is_refused_with_its_cause(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(trf_text().replace(old, new, 1)).tournament(RULES)


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("XXR 5", "XXA    1  1.0", "accelerated"),
        ("XXR 5", "062 6", "lists 5 players, and says that there are 6"),
        (" 1.5    1", " 3.5    1", "Alder, Ann has 3.5 points, and the results give 1.5"),
        ("0000 - Z", "0000 - Z  0000 - Z  0000 - H", "byes that are asked for in later rounds"),
    ],
)
def test_what_is_not_followed_is_said(read, old, new, warning):
    (said,) = read(trf_text().replace(old, new, 1)).warnings
    assert warning in said


def test_namesakes_are_told_apart_by_number(read):
    event = read(trf_text().replace("Birch, Ben", "Alder, Ann")).tournament(RULES)
    assert [team.name for team in event.teams[:2]] == ["Alder, Ann (1)", "Alder, Ann (2)"]


def test_a_field_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match="limit of 512 players"):
        read(trf_text({f"Player {n}": (2000, []) for n in range(600)}))


def test_a_damaged_file_is_refused_or_keeps_each_round_whole(read):
    dice, clean, refused = random.Random(1), trf_text(), 0
    for _ in range(400):
        at, put = dice.randrange(len(clean)), dice.choice(["", *"0159wb+-= \n\t²½\0é", "  "])
        refused += 1
        with contextlib.suppress(InputError):
            event = read(clean[:at] + put + clean[at + dice.randrange(4) :]).tournament(RULES)
            refused -= 1
            for sheet in event.rounds:
                idle = (*sheet.half_point_byes, *sheet.full_point_byes, *sheet.unpaired)
                assert sorted([*sheet.present, *idle]) == sorted(t.name for t in event.teams)
            assert len(event.teams) == len(SWISS)
    assert 100 < refused < 400
