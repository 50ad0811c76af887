"""Training and evaluation, on synthetic games: these check the machinery, not accuracy."""

import numpy as np
import pytest

from plyodds_common.messages import Play
from plyodds_common.tournament.model import Player
from plyodds_lab.evaluation.evaluate import gain_interval, reliability
from plyodds_lab.synthetic.files import pgn_text
from plyodds_lab.training.mlp import Mlp, softmax
from plyodds_lab.training.ratings.fit_games import Results, fit_game_model
from plyodds_lab.training.ratings.fit_teams import match_losses, refit_form
from plyodds_lab.training.tendencies import fit_tendencies
from plyodds_pricer.features.light import NAMES
from plyodds_pricer.models.light import Model
from tests.support.builders import MODEL, demo_games, plyodds, rows_of, swiss


@pytest.fixture
def network():
    dice = np.random.default_rng(0)
    network = Mlp.untrained(NAMES, 5, dice)
    network.linear += dice.normal(0, 0.1, network.linear.shape)
    network.output += dice.normal(0, 0.5, network.output.shape)
    return network, dice.normal(size=(7, len(NAMES))).astype("f4")


def test_swapping_the_colours_mirrors_the_networks_odds(network):
    network, features = network
    assert network.logits(features @ network.mirror) == pytest.approx(
        network.logits(features)[:, ::-1], abs=1e-5
    )


def test_the_gradients_are_those_of_the_loss(network):
    network, features = network
    gradients = network._gradients(features, lambda logits: softmax(logits) - [1, 0, 0])
    for weights, gradient in zip(
        (network.linear, network.hidden, network.bias, network.output), gradients, strict=True
    ):
        direction = np.random.default_rng(1).normal(0, 0.002, weights.shape)
        losses = []
        for step in (1, -2):
            weights += step * direction
            losses.append(-np.log(softmax(network.logits(features))[:, 0]).sum())
        weights += direction
        assert (losses[0] - losses[1]) / 2 == pytest.approx((gradient * direction).sum(), rel=0.02)


def test_train_gives_a_repeatable_model_that_price_and_evaluate_can_use(tmp_path, stockfish):
    pgn, log, counted = tmp_path / "games.pgn", tmp_path / "searches", tmp_path / "stockfish"
    counted.write_text(f"#!/bin/sh\necho >> {log}\nexec {stockfish}\n")
    counted.chmod(0o755)
    texts = []
    for game in demo_games(6):
        play = game.parse().play
        opening = play.model_copy(update={"moves": play.moves[:30], "clocks": play.clocks[:30]})
        texts.append(pgn_text(opening, game.headers))
    pgn.write_text("".join(texts))
    settings = {"cache": tmp_path / "cache", "stockfish": counted}
    starts = []
    for name in ("first.onnx", "second.onnx"):
        done = plyodds("train", pgn, "-o", tmp_path / name, **settings)
        assert done.returncode == 0, done.stderr
        starts.append(len(log.read_text()))
    assert starts[1] - starts[0] == 1  # to learn its name; the probes were cached
    assert (tmp_path / "first.onnx").read_bytes() == (tmp_path / "second.onnx").read_bytes()
    card = Model(tmp_path / "first.onnx").card
    assert (card.features, card.engine[:9], card.deep_engine) == (NAMES, "Stockfish", None)

    own = ("--model", tmp_path / "first.onnx")
    scores = rows_of("evaluate", pgn, *own, "--chart", tmp_path / "reliability.png", **settings)
    loss = {row["forecaster"]: float(row["log_loss"]) for row in scores if row["split"] == "all"}
    assert loss["model"] < loss["ratings"]
    assert (tmp_path / "reliability.png").exists()
    column = {"1-0": "white", "1/2-1/2": "draw", "0-1": "black"}
    results = {str(game.number): column[game.result] for game in demo_games(6)}
    served = [float(row[results[row["game"]]]) for row in rows_of("price", pgn, *own)]
    assert -np.log(served).mean() == pytest.approx(loss["model"], abs=0.002)


def test_the_ratings_fit_finds_the_model_that_made_the_games():
    dice = np.random.default_rng(0)
    ratings = dice.uniform(1900, 2700, (20_000, 1)) + dice.normal(0, 120, (20_000, 2))
    ages = dice.uniform(12, 60, ratings.shape)
    odds = MODEL.games.wdl(*(ratings + MODEL.games.age_adjustment(ages)).T)
    outcomes = (dice.random((len(odds), 1)) > odds.cumsum(axis=1)).sum(axis=1)
    fitted = fit_game_model(Results(ratings, ages, outcomes, np.zeros(len(odds))))
    assert fitted.wdl(*ratings.T).mean(axis=0) == pytest.approx(
        MODEL.games.wdl(*ratings.T).mean(axis=0), abs=0.01
    )
    assert fitted.wdl(2500, 2300) == pytest.approx(MODEL.games.wdl(2500, 2300), abs=0.02)
    assert fitted.youth == pytest.approx(MODEL.games.youth, abs=1.5)


def test_the_form_fit_finds_uncertainty_where_there_is_some():
    event = swiss(teams=200, played=11)
    certain = MODEL.model_copy(update={"teams": refit_form(MODEL, [event], ["form_by_level"])})
    assert refit_form(MODEL, [event]).form_sd == pytest.approx(MODEL.teams.form_sd, abs=0.08)
    assert match_losses(MODEL, event).mean() < match_losses(certain, event).mean()


def test_a_draw_tendency_is_shrunk_and_a_repeated_game_counts_once():
    def draws(name, count):
        play = Play(
            white=Player(name=name, rating=2500), black=Player(name="", rating=2500), year=2020
        )
        return [(str(day), play, "1/2-1/2") for day in range(count)]

    found = fit_tendencies([*draws("Few", 2), *draws("Many", 40), *draws("Twice", 2) * 2], MODEL)
    assert found["twice"] == found["few"]
    assert found["many"][0][0] == 2021
    assert 0 < found["few"][0][1] < found["many"][0][1] / 5


def test_intervals_resample_games_so_more_plies_of_the_same_games_do_not_narrow_them():
    losses = np.random.default_rng(0).uniform(0.5, 1, 50)
    once, often = (
        gain_interval(np.arange(50).repeat(n), losses.repeat(n), np.ones(50 * n)) for n in (1, 80)
    )
    assert once == pytest.approx(often)
    assert once[0] < 1 - losses.mean() < once[1]


def test_reliability_bins_by_tenths():
    count, said, seen = reliability(np.array([0.05, 0.95, 1.0]), np.array([False, False, True]))
    assert (count[9], said[9], seen[9], count[0]) == (2, 1.95, 1, 1)
