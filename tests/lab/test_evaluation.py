"""The measures of `evaluate`, on made-up prices whose faults are known."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from plyodds_lab.evaluation.evaluate import evaluate
from plyodds_lab.evaluation.measures import gain_interval, movement_and_slope, reliability
from plyodds_lab.evaluation.priced import Priced
from plyodds_pricer.quote import ALTERNATIVES
from tests.support.builders import plyodds


def without_draws(white):
    return np.stack([white, 0 * white, 1 - white], -1).reshape(-1, 3)


def test_a_fair_price_has_movement_1_and_slope_0_and_noise_spoils_both():
    dice = np.random.default_rng(0)
    white = 0.5 + np.cumsum(dice.choice([-0.04, 0.04], (4000, 10)), axis=1)
    won = np.repeat(dice.random(4000) < white[:, -1], 10).astype(float)
    games, results = np.arange(4000).repeat(10), without_draws(won)
    fair = movement_and_slope(games, without_draws(white), results)
    assert fair == pytest.approx((1, 0), abs=0.02)
    noisy = without_draws(white + dice.normal(0, 0.06, white.shape))
    movement, slope = movement_and_slope(games, noisy, results)
    assert movement > 1.2
    assert slope == pytest.approx(-(0.06**2) / (0.04**2 + 2 * 0.06**2), abs=0.02)


def test_a_price_that_lags_shows_less_of_a_blunder_and_its_error_is_checked_against_eval():
    by_eval, lagging = [0.5, 0.9, 0.9, 0.9], [0.5, 0.6, 0.8, 0.9]  # Black errs at ply 2
    odds = without_draws(np.array([*lagging, *by_eval]))[:, None].repeat(len(ALTERNATIVES), 1)
    rows = replace(
        Priced(*[np.zeros(8, int)] * 15),
        ply=np.tile([1, 2, 3, 4], 2),
        deep=np.arange(8) >= 4,
        alternatives=odds,
        error=np.full(8, 0.1),
    )
    probe, deep = (s for s in evaluate(rows) if (s.split, s.forecaster) == ("all", "model"))
    assert (probe.blunder_shown, deep.blunder_shown) == pytest.approx((0.25, 1))
    assert probe.error_ratio == pytest.approx(np.sqrt((0.3**2 + 0.1**2) / 4) / 0.1)


def test_probes_of_another_kind_than_the_models_are_refused(tmp_path, released):
    columns = ("file", "game", "ply", "depth", "scores", "moves", "by_depth", "pv", "bound")
    pl.DataFrame(dict.fromkeys((*columns, "recheck"), 1)).write_parquet(tmp_path / "p.parquet")
    model = ("--model", released / "light-1.onnx")
    done = plyodds("evaluate", tmp_path, "--probes", tmp_path / "p.parquet", *model)
    assert done.returncode != 0
    assert "one-line searches" in done.stderr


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
