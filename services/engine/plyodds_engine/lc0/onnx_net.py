"""An Lc0 network in ONNX Runtime."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from plyodds_common.chess.wdl import Wdl
from plyodds_common.errors import InputError
from plyodds_common.messages import NetView, Play
from plyodds_engine.lc0 import calibration
from plyodds_engine.lc0.planes import PLANES, NetInput, PositionHistory, encode

log = logging.getLogger(__name__)

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
INPUT, POLICY, WDL, MOVES_LEFT = "/input/planes", "/output/policy", "/output/wdl", "/output/mlh"

_UNLIKELY = 0.001
_DIGITS = 6
# The start, a gambit and a blunder. Files of one net differ by converter; its answers do not.
_SIGNATURE_LINES = ("", "e2e4 e7e5 f2f4 e5f4 g1f3", "d2d4 g8f6 c1h6", "c2c4 c7c5 b1c3 b8c6")


@dataclass(frozen=True, slots=True)
class Evaluation:
    """A network's raw outputs for one position."""

    odds: Wdl  # White's
    policy: dict[str, float]  # for every legal move
    moves_left: float | None


class OnnxNet:
    """An Lc0 network file, loaded and ready to evaluate positions."""

    def __init__(self, path: Path, device: str = "auto") -> None:
        self.name = path.name.removesuffix(".onnx")
        self.session = _session(path, device)
        self.provider: str = self.session.get_providers()[0]
        given, heads = self.session.get_inputs()[0], {o.name for o in self.session.get_outputs()}
        if (given.name, given.shape[1:]) != (INPUT, [PLANES, 8, 8]) or POLICY not in heads:
            raise InputError(f"{path} is not an Lc0 network, as `lc0 leela2onnx` writes them")
        if WDL not in heads:
            raise InputError(f"{path} has no WDL head, so it cannot tell a draw from a toss-up")
        self._heads = [head for head in (POLICY, WDL, MOVES_LEFT) if head in heads]
        self._type = np.float16 if "float16" in given.type else np.float32
        known = self.evaluate([_input_after(line.split()) for line in _SIGNATURE_LINES])
        self.draw_rate = known[0].odds.draw
        self.signature = tuple(
            round(value, 4)
            for each in known
            for value in (*each.odds[:2], max(each.policy.values()))
        )

    def evaluate(self, inputs: Sequence[NetInput]) -> list[Evaluation]:
        """Of unfinished positions, in one batch."""
        planes = encode(inputs).astype(self._type, copy=False)
        logits, odds, *moves_left = self.session.run(self._heads, {INPUT: planes})
        lefts = moves_left[0][:, 0].tolist() if moves_left else [None] * len(inputs)
        return [
            Evaluation(wdl if each.white_to_move else wdl.mirrored(), _policy(each, row), left)
            for each, row, wdl, left in zip(
                inputs, logits, map(Wdl._make, odds.tolist()), lefts, strict=True
            )
        ]

    def views_of(self, play: Play, plies: Collection[int]) -> dict[int, NetView]:
        history, inputs = PositionHistory(play.start_fen), {}
        for ply in range(max(plies, default=-1) + 1):
            if ply:
                history.push(play.moves[ply - 1])
            if ply in plies:
                inputs[ply] = history.input()
        found = self.evaluate([*inputs.values()]) if inputs else []
        return {ply: self.view(each, play) for ply, each in zip(inputs, found, strict=True)}

    def view(self, evaluation: Evaluation, play: Play) -> NetView:
        raw, suits = evaluation.odds, calibration.suits(self.draw_rate)
        ratings = calibration.ratings_of(play)
        return NetView(
            anchor=_rounded(
                calibration.calibrated(raw, *ratings, self.draw_rate) if suits else raw
            ),
            calibrated=suits,
            raw=_rounded(raw),
            policy={m: round(p, 4) for m, p in evaluation.policy.items() if p >= _UNLIKELY},
            moves_left=evaluation.moves_left,
            signature=self.signature,
        )


def _session(path: Path, device: str) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: no such network")
    try_cuda = device != "cpu" and CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not try_cuda:
        raise InputError(
            "PLYODDS_DEVICE is cuda, which needs onnxruntime-gpu in place of onnxruntime"
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # Stockfish needs the cores
    options.log_severity_level = 4
    providers = [CUDA, CPU] if try_cuda else [CPU]
    try:
        if try_cuda and hasattr(onnxruntime, "preload_dlls"):
            onnxruntime.preload_dlls()  # finds CUDA where pip has put it
        session = onnxruntime.InferenceSession(str(path), options, providers)
    except Exception as error:  # ONNX Runtime's errors share no base class
        cause = str(error).rpartition(" : ")[2].strip()
        raise InputError(f"cannot load the network {path}: {cause}") from error
    session.disable_fallback()
    # CUDA is listed as available even where it cannot start, so only the session knows.
    if try_cuda and session.get_providers()[0] != CUDA:
        problem = "ONNX Runtime could not start CUDA; check the driver, CUDA and cuDNN"
        if device == "cuda":
            raise InputError(f"PLYODDS_DEVICE is cuda, but {problem}")
        log.warning("The network runs on the CPU: %s", problem)
    return session


def _policy(position: NetInput, logits: Any) -> dict[str, float]:
    legal = logits[list(position.entries.values())].astype(float)
    weights = np.exp(legal - legal.max())
    return dict(zip(position.entries, (weights / weights.sum()).tolist(), strict=True))


def _input_after(moves: Sequence[str]) -> NetInput:
    history = PositionHistory(None)
    for move in moves:
        history.push(move)
    return history.input()


def _rounded(odds: Wdl) -> Wdl:
    return Wdl(*(round(each, _DIGITS) for each in odds))
