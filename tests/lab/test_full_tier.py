"""The full tier, on a random net and synthetic games: the machinery, not its accuracy."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import topics
from plyodds_common.settings import Settings
from plyodds_common.store.memory import MemoryStore
from plyodds_engine.lc0.backends import OnnxBackend
from plyodds_engine.lc0.onnx_net import OnnxNet
from plyodds_engine.lc0.worker import Lc0Worker
from plyodds_engine.service import build_workers
from plyodds_lab.evaluation.full import Comparison
from plyodds_lab.synthetic.files import pgn_text
from plyodds_lab.training.full import BASELINES, CANDIDATE, shortfall
from plyodds_pricer.game_pricer import GamePricer
from plyodds_pricer.models.full import load_models
from plyodds_pricer.service import Pricer
from tests.pricer.test_game_pricer import ANALYSES, STATES, feed, odds
from tests.support.builders import (
    MODEL,
    analysis,
    collect,
    demo_games,
    game,
    heartbeat,
    plyodds,
    rows_of,
    started,
    until,
)
from tests.support.tiny_net import write_onnx


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, stockfish):
    """Settings with a tiny net and a model for it, the games, and what the fit printed."""
    folder = tmp_path_factory.mktemp("full")
    texts = []
    for source in demo_games(5):
        play = source.parse().play
        opening = play.model_copy(update={"moves": play.moves[:16], "clocks": play.clocks[:16]})
        texts.append(pgn_text(opening, source.headers))
    (folder / "games.pgn").write_text("".join(texts))
    settings = {"cache": folder / "cache", "models": folder / "models", "stockfish": stockfish}
    settings["net"] = str(write_onnx(folder / "tiny.onnx"))
    output = ("--every", 1, "-o", folder / "models/full-tiny.onnx")
    scores = rows_of("train-full", folder / "games.pgn", *output, **settings)
    return settings, folder / "games.pgn", scores


def viewed(net, state):
    ply = len(state.moves)
    (view,) = OnnxNet(Path(net)).views_of(state, [ply]).values()
    return analysis(state, ply).model_copy(update={"search": None, "engine": "tiny", "net": view})


def test_price_serves_the_model_that_train_full_judged(fitted):
    settings, pgn, scores = fitted
    loss = {r["forecaster"]: float(r["log_loss"]) for r in scores if r["engine_input"] == "both"}
    assert set(BASELINES) < set(loss)
    assert loss[CANDIDATE] != loss["current price"]
    column = {"1-0": "white", "1/2-1/2": "draw", "0-1": "black"}[demo_games(5)[-1].result]
    rows = [r for r in rows_of("price", pgn, "--tier", "full", **settings) if r["game"] == "5"][1:]
    assert {row["tier"] for row in rows} == {"full"}
    served = -np.log([float(row[column]) for row in rows]).mean()
    assert served == pytest.approx(loss[CANDIDATE], abs=0.003)


def test_a_model_is_promoted_only_if_it_clearly_beats_the_price_and_the_net():
    baselines = [Comparison("both", name, 9, 9, 0.8, 0, -0.1, -0.2, 0) for name in BASELINES]
    good = Comparison("both", CANDIDATE, 9, 9, 0.7, 0, 0.02, 0.01, 0.03)
    assert shortfall([*baselines, good]) is None
    assert "not clear of zero" in shortfall([*baselines, replace(good, gain_low=-0.01)])
    assert "does better" in shortfall([*baselines, replace(good, log_loss=0.9)])


def test_a_model_that_is_no_better_than_the_current_one_is_not_promoted(fitted):
    settings, pgn, _ = fitted
    done = plyodds("train-full", pgn, "--every", 1, **settings)
    assert (done.returncode, "Not promoted" in done.stderr) == (0, True)


def test_another_net_runs_in_shadow_and_never_feeds_the_model(fitted, tmp_path):
    settings, pgn, _ = fitted
    other = write_onnx(tmp_path / "tiny.onnx", seed=1)  # the same name
    assert (
        "train-full" in plyodds("price", pgn, "--tier", "full", **settings | {"net": other}).stderr
    )
    game_pricer = GamePricer(load_models(Settings(**settings)), MODEL, 1)
    light = feed(game_pricer, [STATES[-1], *ANALYSES])[-1]
    seen = viewed(other, STATES[-1])
    (shadowed,) = game_pricer.on_analysis(seen)
    assert (shadowed.tier, odds(shadowed), shadowed.lc0) == ("light", odds(light), seen.net.anchor)


def test_a_view_gives_one_price_whenever_it_comes_and_a_change_of_tier_is_marked(fitted):
    settings, _, _ = fitted
    models, seen = load_models(Settings(**settings)), viewed(settings["net"], STATES[9])
    early = feed(GamePricer(models, MODEL, 1), [seen, STATES[9], *ANALYSES[:10]])[-1]
    game_pricer = GamePricer(models, MODEL, 1)
    *_, light, full = feed(game_pricer, [STATES[9], *ANALYSES[:10], seen, seen])
    assert (light.tier, full.tier, odds(full)) == ("light", "full", odds(early))
    assert full.tier_shift == pytest.approx(np.subtract(odds(full), odds(light)))
    (moved,) = feed(game_pricer, [STATES[10], ANALYSES[10]])
    assert (moved.tier, moved.tier_shift) == ("light", pytest.approx(-np.array(full.tier_shift)))


async def test_boards_in_focus_get_the_full_tier_and_the_rest_stay_light(fitted):
    settings = Settings(**fitted[0], watch=("y",), focus_boards=1, engines=1, deep_nodes=())
    bus, store = MemoryBus(), MemoryStore()
    prices = collect(bus, topics.PRICES)
    models = load_models(settings)
    services = (
        build_workers(bus, store, settings, models.light.card.search),
        Pricer(bus, store, models, MODEL),
    )

    def tiers():
        return {price.game: price.tier for price in prices if price.current}

    async with started(bus, *services):
        await bus.publish(topics.STATUS, heartbeat(0))
        for name in "yx":
            await bus.publish(topics.GAMES, game("e4 e5", game=name))
        await until(lambda: tiers() == {"x": "light", "y": "full"})
    assert {price.game for price in prices if price.lc0} == {"y"}


async def test_a_network_on_the_cpu_gives_way_while_probes_are_behind(tmp_path):
    bus, asked = MemoryBus(), []
    analyses = collect(bus, topics.ANALYSES)

    def overloaded():
        asked.append(len(analyses))
        return len(asked) < 4

    backend = OnnxBackend(OnnxNet(write_onnx(tmp_path / "tiny.onnx"), "cpu"))
    async with started(bus, Lc0Worker(bus, backend, Settings(), overloaded)):
        await bus.publish(topics.GAMES, game("e4"))
        await bus.publish(topics.STATUS, heartbeat(0))
        await until(lambda: analyses)
    assert asked[:4] == [0] * 4
