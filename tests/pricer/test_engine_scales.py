import pytest

from plyodds_common.messages import MATE, Search
from plyodds_pricer.models.engine_scales import caveat, on_scale_of


def test_another_stockfish_is_brought_to_the_models_scale():
    scores = (MATE - 3, 400, 0)
    search = Search(nodes=10_000, depth=9, scores=scores, moves=("a1a2",) * 3, by_depth=(-400, 30))
    assert on_scale_of("Stockfish 15.1", "Stockfish 15.1", search, 60) is search
    mapped = on_scale_of("Stockfish 15.1", "Stockfish 19", search, 60)
    mate, middling, level = mapped.scores
    assert (mate, level, mapped.by_depth[0]) == (MATE - 3, 0, -middling)
    assert 200 < middling != 400
    back = on_scale_of("Stockfish 19", "Stockfish 15.1", mapped, 60)
    assert back.scores[1] == pytest.approx(400, abs=15)
    assert caveat("Stockfish 19", "Stockfish 15.1") is None
    assert "19's is used" in caveat("Stockfish 21", "Stockfish 15.1")
    assert "may be off" in caveat("Otherfish 2", "Stockfish 15.1")
