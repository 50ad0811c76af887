"""`fair` and `portfolio`, their Python twins, the positions file and the worked example."""

import runpy
from pathlib import Path

import pytest

import plyodds
from plyodds.runtime.wiring import DEMO
from plyodds.tasks.positions_table import read_positions
from tests.support.builders import plyodds as command
from tests.support.builders import rows_of

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAYERS, BOOKS = (EXAMPLES / "candidates" / n for n in ("players.csv", "synthetic_books.jsonl"))
QUICK = {"preset": "candidates", "runs": 4000}
FLAGS = ("--preset", "candidates", "--runs", 4000)


def test_fair_prints_what_simulate_does_under_any_spelling_of_a_name():
    typed = ["win:Wei Yi", "WIN: wei", "top3:Wei, Yi", "ahead:Wei>Giri", "ahead:Giri>Wei"]
    rows = rows_of("fair", PLAYERS, *typed, *FLAGS)
    assert ([*rows[0]], [row["contract"] for row in rows]) == (["contract", "p", "p_se"], typed)
    p = [float(row["p"]) for row in rows]
    wei = plyodds.simulate(PLAYERS, **QUICK).filter(team="Wei, Yi").row(0, named=True)
    assert p[:3] == pytest.approx([wei["p_win"], wei["p_win"], wei["p_medal"]])
    assert p[3] + p[4] == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("win:Anish Gori", "no player is named 'Anish Gori'"),
        ("ahead:Giri>Anish", "it names Giri, Anish twice"),
        ("podium:Giri", "is not a contract; write win:NAME"),
        ("top:Giri", "top takes a number"),
        ("reach4:Giri", "no knock-out"),
        ("game:Giri>Wei", "no game between these players"),
    ],
)
def test_a_contract_that_cannot_be_valued_is_refused_with_the_reason(text, why):
    with pytest.raises(plyodds.InputError, match=why):
        plyodds.fair(PLAYERS, text, **QUICK)


def test_a_finished_event_pays_as_its_standings_say():
    table = plyodds.standings(DEMO)
    (first, points), fourth = table.select("team", "mp").row(0), table["team"][3]
    texts = [f"win:{first}", f"points{points:g}:{first}", f"place4:{fourth}", f"top3:{fourth}"]
    assert plyodds.fair(DEMO, texts, runs=10)["p"].to_list() == [1, 1, 1, 0]


def test_the_printed_orders_are_a_positions_file_that_leaves_nothing_to_order(tmp_path):
    """The books are made deep, since a level that an order empties would be found full again."""
    (books := tmp_path / "deep.jsonl").write_text(BOOKS.read_text().replace('"150"', '"9000"'))
    done = command("portfolio", PLAYERS, "--books", books, *FLAGS, "--format", "csv")
    assert done.stdout.startswith("venue,outcome,side,shares,limit,stake\npolymarket,")
    assert "SYNTHETIC" in done.stderr
    (held := tmp_path / "held.csv").write_text(done.stdout)
    assert plyodds.portfolio(PLAYERS, books, positions=held, **QUICK).is_empty()
    before, after = (
        plyodds.portfolio(PLAYERS, books, positions=each, show="prospects", **QUICK)
        for each in (None, held)
    )
    assert before.row(1)[1:] == pytest.approx(after.row(0)[1:], abs=0.05)  # orders are in cents


def test_the_example_goes_from_names_to_orders(capsys):
    runpy.run_path(str(EXAMPLES / "sized_book.py"))
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("top3:Sindarov", "Javokhir Sindarov", "buy", "sell"))


@pytest.mark.parametrize(
    ("text", "shares", "cost"),
    [
        ("outcome,shares\nA,100", 100, None),
        ("outcome,shares,price\nA,-100,0.3", -100, 70),
        ("outcome,side,shares,price\nA,Sell,100,30c", -100, 70),
        ("outcome,side,shares,price\nA,No,100,0.3", -100, 30),
        ("Contract;Quantity;Cost\nA;1.200,5;600,25", 1200.5, 600.25),
        ('outcome,shares,cost\nA,"3,000.00","$1,200.50"', 3000, 1200.5),
    ],
)
def test_a_position_can_be_written_as_venues_and_spreadsheets_do(tmp_path, text, shares, cost):
    (file := tmp_path / "p.csv").write_text(text)
    (line,) = read_positions(file)
    assert (line.outcome, line.shares, line.cost) == ("A", shares, pytest.approx(cost))


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ('A,buy,"1,200",', "could be thousands or a decimal"),
        ("A,buy,100,45", "write 45 cents as 0.45"),
        ("A,lay,100,", "write buy or sell"),
        ("A,buy,-100,", "which means sold"),
        ("A,buy,,0.5", "shares is blank"),
    ],
)
def test_an_unclear_position_is_refused_by_its_line(tmp_path, row, why):
    (file := tmp_path / "p.csv").write_text(f"outcome,side,shares,price\n{row}\n")
    with pytest.raises(plyodds.InputError, match=f"line 2: .*{why}"):
        read_positions(file)
