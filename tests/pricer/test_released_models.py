"""Models that releases made, as users have stored them, go on pricing as they did."""

import pytest

from plyodds_common.messages import NetView, Play, Search
from plyodds_common.settings import Settings
from plyodds_common.tournament.model import Player
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import load_models
from plyodds_pricer.quote import Quoter
from tests.support.builders import MODEL, uci

MOVES = uci("e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5")
PLAY = Play(
    white=Player(name="A", rating=2700),
    black=Player(name="B", rating=2600),
    moves=MOVES,
    clocks=tuple(5400 - 25 * ply * (1 + ply % 2) for ply in range(len(MOVES))),
)


def quoter(models):
    timeline = GameTimeline(PLAY)
    for ply in range(len(MOVES) + 1):
        best = 9 * ply * (-1) ** ply
        scores, moves = (best, best - 20, best - 70), ("a4b3", "a4b5", "h2h3")
        probe = Search(nodes=10_000, depth=8, scores=scores, moves=moves, by_depth=scores[::-1])
        timeline.add_probe(ply, probe)
    timeline.add_deep_score(len(MOVES), 160)
    return Quoter(models, MODEL, timeline)


@pytest.mark.parametrize(
    ("name", "from_probe", "deeper"),
    [
        ("light-1.onnx", (0.5999, 0.3482), (0.5934, 0.3403)),
        ("light-1-decisive.onnx", (0.5999, 0.3482), (0.5934, 0.3403)),
        ("light-2.onnx", (0.5582, 0.3684), (0.6149, 0.3217)),
    ],
)
def test_a_light_model(released, name, from_probe, deeper):
    priced = quoter(load_models(Settings(), released / name))
    assert priced.quote(12).odds[:2] == pytest.approx(from_probe, abs=1e-4)
    assert priced.quote(12, 100_000, thinking=300).odds[:2] == pytest.approx(deeper, abs=1e-4)


@pytest.mark.parametrize("light", ["light-1.onnx", "light-1-decisive.onnx"])
def test_a_full_model_of_the_first_release(released, tmp_path, light):
    (tmp_path / "full-mine.onnx").write_bytes((released / "full-1.onnx").read_bytes())
    models = load_models(Settings(models=tmp_path), released / light)
    assert len(models.full) == 2  # the user's, and then the one that is still shipped
    signature, raw = models.full[0].card.signature, (0.5, 0.2, 0.3)
    view = NetView(anchor=raw, calibrated=False, raw=raw, policy={"a4b3": 0.6}, signature=signature)
    quote = quoter(models).quote(12, 100_000, view=view)
    assert (quote.tier, quote.error) == ("full", None)
    assert quote.odds[:2] == pytest.approx((0.5666, 0.4007), abs=1e-4)
