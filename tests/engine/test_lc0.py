"""Lc0's networks in ONNX Runtime, and the program itself."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnxruntime
import pytest

from plyodds_common.chess.wdl import Wdl
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Player
from plyodds_engine.lc0 import calibration
from plyodds_engine.lc0.download import convert
from plyodds_engine.lc0.onnx_net import CPU, CUDA, OnnxNet
from plyodds_engine.lc0.planes import PositionHistory, encode
from plyodds_engine.lc0.policy import ENTRIES
from plyodds_engine.lc0.uci_engine import Lc0
from plyodds_engine.uci.parse import read_three_lines, read_wdl
from tests.support.builders import game, plyodds, rows_of, until
from tests.support.tiny_net import write_onnx, write_weights

LINES = (
    "e4",
    "e4 e6 e5 d5",
    "e4 e5 Nf3 Nf6 Bc4 Bc5 O-O",
    "Nf3 Nf6 Ng1 Ng8 Nf3",
    "h4 g5 hxg5 h6 gxh6 Nf6 h7 Rg8",
)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return write_weights(tmp_path_factory.mktemp("nets") / "tiny.pb.gz")


@pytest.fixture(scope="module")
def golden(data):
    def read(name):
        lines = (data / "engines/golden" / f"{name}.jsonl").read_text().splitlines()
        return list(map(json.loads, lines))

    return read


def net_input(case):
    history = PositionHistory(case["start_fen"])
    for move in case["moves"]:
        history.push(move)
    return history.input()


def test_the_encoder_gives_the_golden_planes_and_policy_entries(data, golden):
    names = (data / "engines/golden/policy_index.txt").read_text().split()
    assert [move.uci() for move in ENTRIES] == names
    cases, inputs = golden("planes"), list(map(net_input, golden("positions")))
    assert [each.entries for each in inputs] == [p["legal_index"] for p in golden("positions")]
    for planes, case in zip(encode(inputs), cases, strict=True):
        masks = [[int(mask, 16) >> bit & 1 for bit in range(64)] for mask in case["masks"]]
        expected = np.array(masks, "f4")
        expected[109] *= case["plane109_value"]
        assert (planes.reshape(112, 64) == expected).all(), case["id"]


@pytest.mark.parametrize("name", ["maia-2200", "random-8x1"])
def test_a_network_gives_the_golden_outputs(data, golden, name):
    cases = [case for case in golden("golden") if case["net"] == name]
    inputs = list(map(net_input, cases))
    found = OnnxNet(data / f"engines/nets/{name}.onnx").evaluate(inputs)
    assert len(cases) == 200
    for case, position, ours in zip(cases, inputs, found, strict=True):
        for_mover = ours.odds if position.white_to_move else ours.odds[::-1]
        assert for_mover == pytest.approx(case["wdl_exact"], abs=1e-5)
        assert ours.moves_left == pytest.approx(case["moves_left"], abs=0.06)
        for top in case["top5"]:
            (move,) = (move for move, at in position.entries.items() if at == top["index"])
            assert ours.policy[move] == pytest.approx(top["p"], abs=0.001)


def test_calibration_agrees_with_what_lc0_printed(golden):
    cases = [case for case in golden("calibration") if case["net"] == "random-8x1"]
    assert len(cases) == 100
    for case in cases:
        side = 1 if case["white_to_move"] else -1
        ours = calibration.calibrated(
            Wdl(*case["raw_wdl"][::side]), case["elo"], case["contempt"], case["draw_ref"]
        )
        assert ours[::side] == pytest.approx(np.array(case["lc0_wdl"]) / 1000, abs=0.005)


def test_calibration_favours_the_stronger_and_spares_a_net_that_sees_no_draws(tmp_path):
    ours = calibration.calibrated(Wdl(0.30, 0.55, 0.15), 2800, 100, 0.58)
    assert ours == pytest.approx((0.5649, 0.3330, 0.1021), abs=1e-4)
    (view,) = (
        OnnxNet(write_onnx(tmp_path / "n.onnx", draw_bias=-2)).views_of(game("e4"), [1]).values()
    )
    assert (view.calibrated, view.anchor) == (False, view.raw)


def test_the_transcripts_are_read(data):
    def searches(name):
        text = (data / "engines/transcripts" / f"{name}.txt").read_text()
        return [part.replace("\n< ", "\n") for part in text.split("> go ")[1:]]

    # The first line's odds, though the third line comes last.
    assert (0.486, 0.069, 0.445) in [
        pytest.approx(odds, abs=0.001) for odds in map(read_wdl, searches("lc0_terminal")) if odds
    ]
    assert read_wdl(searches("lc0_terminal")[0]) is None
    assert read_wdl(searches("lc0_maia-2200_calibrated")[0])[0] > 0.75
    found = [
        read_three_lines(each, 10**6) for each in searches("stockfish15.1_terminal_and_multipv")
    ]
    assert (found[0], found[-1].scores) == (None, (-35, -65))


def test_a_net_that_cannot_price_is_refused_by_name(tmp_path):
    (tmp_path / "text.onnx").write_text("not a net")
    for path, cause in (
        (write_onnx(tmp_path / "old.onnx", wdl=False), "no WDL head"),
        (tmp_path / "text.onnx", "cannot load"),
        (tmp_path / "absent.onnx", "no such network"),
    ):
        with pytest.raises(InputError, match=cause):
            OnnxNet(path)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_asking_for_a_gpu_and_not_getting_one_is_an_error(tmp_path, monkeypatch, caplog):
    if CUDA in onnxruntime.get_available_providers():
        pytest.skip("this machine has onnxruntime-gpu")
    path = write_onnx(tmp_path / "tiny.onnx")
    with pytest.raises(InputError, match="needs onnxruntime-gpu"):
        OnnxNet(path, "cuda")
    # As with the GPU build on a machine without CUDA: listed, and silently not used.
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    with pytest.raises(InputError, match="could not start CUDA"):
        OnnxNet(path, "cuda")
    assert OnnxNet(path).provider == CPU
    assert "runs on the CPU" in caplog.text


async def test_the_real_lc0_and_onnx_runtime_give_the_same_calibrated_anchor(lc0, weights):
    network, program = OnnxNet(convert(weights, lc0)), Lc0(lc0, weights, nodes=1, options={})
    try:
        for line in LINES:
            anchors = []
            for white, black in ((2750, 2450), (2300, 2400)):
                players = {"white": Player(name="A", rating=white)}
                play = game(line, black=Player(name="B", rating=black), **players)
                (ours,) = network.views_of(play, [len(play.moves)]).values()
                theirs = await program.view(play, white_to_move=len(play.moves) % 2 == 0)
                assert (ours.calibrated, theirs.calibrated) == (True, True)
                assert ours.anchor == pytest.approx(theirs.anchor, abs=0.01)
                anchors.append(theirs.anchor)
            assert anchors[0][0] > anchors[1][0] + 0.2
    finally:
        await program.stop()


async def test_an_lc0_with_no_weights_is_rested_and_then_replaced(lc0, weights, tmp_path):
    program = Lc0(lc0, tmp_path / "late.pb.gz", nodes=5, options={})
    try:
        assert await program.view(game("e4"), False) is None
        assert ("weights" in program.fault, program.back_off.resting) == (True, True)
        (tmp_path / "late.pb.gz").symlink_to(weights)
        await until(lambda: not program.back_off.resting)
        assert sum((await program.view(game("e4"), False)).anchor) == pytest.approx(1)
    finally:
        await program.stop()


def test_net_downloads_and_converts_and_doctor_reports_it(lc0, weights, tmp_path, stockfish):
    (weights.parent / "cut.pb.gz").write_bytes(weights.read_bytes()[:9000])
    handler = partial(SimpleHTTPRequestHandler, directory=weights.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = [
            plyodds(
                "net",
                f"http://127.0.0.1:{server.server_port}/{name}.pb.gz",
                cache=tmp_path,
                lc0=lc0,
            )
            for name in ("tiny", "cut", "absent")
        ]
        server.shutdown()
    assert [each.returncode for each in done] == [0, 2, 2]
    assert ("not a whole" in done[1].stderr, "HTTP 404" in done[2].stderr) == (True, True)
    assert sorted(path.name for path in (tmp_path / "nets").iterdir()) == [
        "tiny.onnx",
        "tiny.pb.gz",
    ]

    settings = {"cache": tmp_path, "stockfish": stockfish, "net": "tiny", "engines": 1}
    found = {row["subject"]: row["detail"] for row in rows_of("doctor", "--offline", **settings)}
    assert "tiny in ONNX Runtime, on" in found["Lc0"]
    assert found["tiers"].startswith("light, ratings; the network runs in shadow")
    assert "probes a second" in found["boards"]
    without = plyodds(
        "doctor", "--offline", **settings | {"stockfish": "none", "lc0": lc0, "lc0_nodes": 2}
    )
    assert (without.returncode, "over UCI" in without.stdout) == (1, True)
