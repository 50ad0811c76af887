"""The commands that answer and exit."""

import json

import chess.pgn
import pytest

from plyodds_lab.evaluation.volatility import volatility
from plyodds_lab.synthetic.files import write_tables
from tests.support.builders import SHORT_PGN, plyodds, rows_of, swiss


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    write_tables(folder, swiss(teams=25, played=11))
    for name, text in {"short.pgn": SHORT_PGN, "empty.pgn": "", "notes.pgn": "Dear all,\n"}.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("price missing.pgn", "missing.pgn: no such file"),
        ("price empty.pgn", "empty.pgn is empty"),
        ("price notes.pgn", "is not a PGN file"),
        ("price .", "is a folder"),
        ("price short.pgn --tier full", "needs an Lc0 network"),
        ("price short.pgn --model notes.pgn", "is not an ONNX model"),
        ("price short.pgn --annotate short.pgn", "would overwrite"),
        ("replay missing.pgn", "no such file"),
        ("replay notes.pgn", "is not a PGN file"),
        ("replay short.pgn --round 7", "has no round 7"),
        ("replay short.pgn --speed fast", "--speed is 'fast'"),
        ("replay short.pgn --no-serve --books notes.pgn", "line 1: not JSON"),
        ("replay short.pgn --no-serve --data short.pgn", "cannot write the journal"),
        ("standings . --after-round 12", "there is no round 12"),
        ("standings short.pgn", "do not form team matches"),
        ("pair . --round 12", "round 12 cannot be paired"),
        ("pair . --round 3 --without Atlantis", "no team is named 'Atlantis'"),
        ("simulate . --after-round 3 --pin Atlantis=win", "'Atlantis' is no team"),
        ("export prices --data .", "has no journal"),
        ("export nonsense", "there is no topic"),
        ("elo 1600 1800 --score 2", "impossible in 1 game"),
    ],
)
def test_bad_input_exits_2_with_one_message(folder, command, cause):
    done = plyodds(*command.split(), cwd=folder)
    (message,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in message


def test_a_bad_setting_is_named(folder):
    assert "PLYODDS_RUNS=many" in plyodds("demo", cwd=folder, runs="many").stderr


def test_standings_pair_and_check(folder):
    tournament = swiss(teams=25, played=11)
    table = rows_of("standings", folder, "--after-round", 1)
    assert list(table[0]) == ["rank", "team", "mp", "sb", "gp", "opp_mp"]
    assert sum(int(row["mp"]) for row in table) == 25
    assert rows_of("pair", folder, "--round", 5) == [
        {"white": m.white, "black": m.black} for m in tournament.rounds[4].matches
    ]
    gone = tournament.teams[0].name
    without = rows_of("pair", folder, "--round", 5, "--without", gone.upper())
    assert {team for row in without for team in row.values()} == {
        t.name for t in tournament.teams
    } - {gone}
    assert [row["same_colours"] for row in rows_of("check", folder)] == ["12"] * 11


def test_simulate_prints_the_same_data_as_csv_and_json(folder):
    arguments = ("simulate", folder, "--after-round", 8, "--runs", 3000, "--seed", 4)
    as_json = json.loads(plyodds(*arguments, "--format", "json", "--threads", 1).stdout)
    assert list(as_json[0])[:6] == [
        "team",
        "p_win",
        "p_win_se",
        "p_top_shared",
        "p_medal",
        "mean_mp",
    ]
    assert [{k: str(v) for k, v in row.items()} for row in as_json] == rows_of(*arguments)


@pytest.mark.parametrize("view", ["points", "ranks", "paths", "opponents", "matches", "what-if"])
def test_every_view_of_a_simulation_names_teams(folder, view):
    rows = rows_of("simulate", folder, "--after-round", 8, "--runs", 1000, "--show", view)
    assert next(iter(rows[0].values())) in {team.name for team in swiss(teams=25).teams}


def test_backtest_scores_each_round_beside_its_peers(folder, tmp_path):
    winner = rows_of("standings", folder)[0]["team"]
    peers = tmp_path / "peers.csv"
    peers.write_text(
        f"forecaster,event,after_round,team,p_win\nother,{folder.name},3,{winner},0.25\n"
    )
    rows = rows_of("backtest", "tournament", folder, "--runs", 1000, "--peers", peers)
    assert [(row["after_round"], row["peers"]) for row in rows] == [
        (str(n), "other 0.250" * (n == 3)) for n in range(11)
    ]
    assert float(rows[10]["mae"]) < float(rows[0]["mae"])


def test_the_elo_calculator():
    def elo(*arguments):
        return {
            name: float(value or "nan") for name, value in rows_of("elo", *arguments)[0].items()
        }

    assert elo(2000, 1800)["expected"] == pytest.approx(0.76, abs=0.005)
    assert elo(1600, 1800, "--k", 20)["change_if_win"] == pytest.approx(15.2, abs=0.05)
    result = elo(1900, 1800, "--games", 5, "--score", 4)
    assert (result["performance_linear"], round(result["performance"])) == (2040, 2041)
    white, black = (elo(2700, 2700, "--colour", colour) for colour in ("white", "black"))
    assert white["win"] == pytest.approx(black["loss"])
    assert white["draw"] > white["win"] > black["win"]


def test_price_has_a_row_per_ply_and_never_looks_at_the_result_or_at_evals(folder, tmp_path):
    rows = rows_of("price", folder / "short.pgn")
    assert (
        " ".join(list(rows[0])[:10])
        == "game ply move white draw black anchor_white anchor_draw anchor_black tier"
    )
    assert [(r["game"], r["ply"]) for r in rows] == [
        (g, str(p)) for g, n in (("1", 8), ("2", 9)) for p in range(n)
    ]
    assert (rows[7]["move"], rows[7]["white"]) == ("Qxf7#", "1.0")
    lying = tmp_path / "lying.pgn"
    lying.write_text(
        SHORT_PGN.replace("1/2-1/2", "0-1").replace("O-O O-O", "O-O O-O {[%eval -9.0]}")
    )
    assert rows_of("price", lying, engines=1) == rows
    believed = rows_of("price", lying, "--use-evals")
    assert believed[:-1] == rows[:-1]
    assert float(believed[-1]["black"]) > 0.8
    assert rows_of("price", lying, "--nodes", 30_000)[-1]["draw"] != rows[-1]["draw"]


def test_price_goes_on_past_an_illegal_move_and_another_variant(tmp_path):
    text = SHORT_PGN.replace("2. Bc4", "2. Ke3") + '\n[Variant "Atomic"]\n\n1. e4 *'
    (tmp_path / "mixed.pgn").write_text(text)
    done = plyodds("price", tmp_path / "mixed.pgn", "--tier", "ratings", "--format", "json")
    assert [row["game"] for row in json.loads(done.stdout)] == [1] * 3 + [2] * 9
    assert ["illegal move 2.Ke3" in done.stderr, "Atomic is not standard chess" in done.stderr] == [
        True
    ] * 2


def test_price_writes_an_annotated_pgn_and_a_chart(folder, tmp_path):
    pgn, chart = tmp_path / "out.pgn", tmp_path / "out.png"
    rows = rows_of("price", folder / "short.pgn", "--annotate", pgn, "--chart", chart)
    with pgn.open(encoding="utf-8") as file:
        game = chess.pgn.read_game(file)
    assert (game.headers["White"], game.headers["Result"], game.next().clock()) == (
        "Équipe, A",
        "1-0",
        5420,
    )
    assert f"[%wdl {float(rows[1]['white']):.3f}," in " ".join(game.next().comments)
    assert chart.read_bytes()[1:4] == b"PNG"


def test_volatility_is_the_power_mean_of_changes_in_expected_score(folder, tmp_path):
    odds = [(0.2, 0.6, 0.2), (0.7, 0.2, 0.1), (0.3, 0.2, 0.5)]
    assert (volatility(odds), volatility(odds, 1)) == pytest.approx((0.125**0.5, 0.35))
    games = rows_of("volatility", folder / "short.pgn")
    assert [row["game"] for row in games] == ["1", "2"]
    players = rows_of(
        "volatility", folder / "short.pgn", "--by-player", "--chart", tmp_path / "v.svg"
    )
    assert [row["volatility"] for row in players] == [
        row["volatility"] for row in games for _ in range(2)
    ]
    assert "<svg" in (tmp_path / "v.svg").read_text()
