"""Training and evaluation, on synthetic games: these check the machinery, not accuracy."""

import numpy as np
import pytest
import torch

from plyodds_common.messages import ONE_LINE, Play
from plyodds_common.tournament.model import Player
from plyodds_lab.data.table import Table
from plyodds_lab.synthetic.files import pgn_text
from plyodds_lab.training.columns import columns, mirror_matrix
from plyodds_lab.training.light.memory import MEMORY_NAMES
from plyodds_lab.training.light.outcome import OutcomeNetwork
from plyodds_lab.training.ratings.fit_games import Results, fit_game_model
from plyodds_lab.training.ratings.fit_teams import match_losses, refit_form
from plyodds_lab.training.targets import what_followed
from plyodds_lab.training.tendencies import fit_tendencies
from plyodds_pricer.features.ply import GROUPS, NAMES
from plyodds_pricer.models.light import Model
from tests.support.builders import MODEL, demo_games, plyodds, rows_of, swiss

TIMES = ("time", "pace", "reserve")


@pytest.fixture
def untaught():
    """An outcome network with random weights, and random inputs with both clocks known."""
    torch.manual_seed(0)
    network = OutcomeNetwork(8).requires_grad_(False)
    for weights in network.context.parameters():
        weights += 0.3 * torch.randn(weights.shape)
    rows, memory = torch.randn(200, len(NAMES)), torch.randn(200, len(MEMORY_NAMES))
    rows[:, columns(["has_clocks", "period_ahead"])] = 1
    rows[:, columns(f"{time}_{side}" for time in TIMES for side in "wb")] = 7 * torch.rand(200, 6)
    return network, rows, memory, torch.ones(200, len(GROUPS)), 2 * torch.randn(200, 1)


def test_swapping_the_colours_mirrors_the_odds(untaught):
    network, rows, memory, shown, scores = untaught
    swapped = rows @ mirror_matrix(NAMES), memory @ mirror_matrix(MEMORY_NAMES), shown, -scores
    odds = network(rows, memory, shown, scores)
    assert torch.allclose(network(*swapped), odds.flip(-1), atol=1e-5)


@pytest.mark.parametrize("better", ["score", *TIMES])
def test_whatever_the_weights_a_better_score_or_more_time_cannot_hurt(untaught, better):
    network, rows, memory, shown, scores = untaught
    helped = rows + 0.3 * torch.tensor([name == f"{better}_w" for name in NAMES])
    odds = network(helped, memory, shown, scores + 0.3 * (better == "score"))
    gain = (odds - network(rows, memory, shown, scores))[:, 0] @ torch.tensor([1, 0.5, 0])
    assert gain.min() > -1e-5
    assert gain.max() > 0.01


def test_a_target_is_a_fading_mean_of_later_prices_that_ends_in_the_result():
    game, ply, thinking = np.array([[0, 0, 0, 1], [1, 1, 2, 1], [0, 30, 0, 0]])
    rows = Table(game, ply, thinking, np.array([0, 0, 0, 1]), *np.zeros((3, 4)))
    targets = what_followed(rows, np.tile([0, 0, 1], (4, 1)))
    assert targets[2:].tolist() == [[1, 0, 0], [0, 1, 0]]
    assert targets[0].tolist() == targets[1].tolist()
    assert 0.5 < targets[0, 0] == pytest.approx(1 - targets[0, 2]) != 1


@pytest.mark.timeout(900)  # two exports, each of which takes PyTorch a quarter of a minute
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
    assert (card.format, card.search, card.kinds) == (2, ONE_LINE, ("classical",))
    assert b"plyodds_lab" not in (tmp_path / "first.onnx").read_bytes()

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
