"""Playing out the rest of an Olympiad, many times over."""

import math
from typing import Any, NamedTuple

import numpy as np

from plyodds_simulator.formats.olympiad.pairing import pair_round
from plyodds_simulator.formats.olympiad.state import (
    NOBODY,
    Swiss,
    close_round,
    open_round,
    record_bye,
    record_match,
    rewind,
)
from plyodds_simulator.formats.olympiad.tiebreaks import write_final_order
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.model.match_odds import SCORES
from plyodds_simulator.monte_carlo.dice import FORM, LOTS, run_key, uniform
from plyodds_simulator.monte_carlo.jit import ONE, ZERO, compiled, inner
from plyodds_simulator.monte_carlo.vector import padded, prefetch

ANY_SCORE = 2**SCORES - 1
NORMAL_BITS = 12


class Inputs(NamedTuple):
    """What the compiled loop starts from. The current round has known pairings and odds."""

    start: Any  # the Swiss before the current round
    rounds: int
    pairs: Any  # [match, white or black]
    byes: Any
    totals: Any  # [match]: the halves that its teams share
    thresholds: Any  # [match, score]: the cumulative odds that it is drawn from
    weights: Any  # [match, score]: its true odds over those it is drawn from
    form_mean: Any  # [team, its halves in the current round]
    form_sd: Any
    normals: Any  # evenly spaced quantiles
    score_odds: Any  # [white team, black team, score], before form
    allowed: Any  # [round, team]: a bit for each of its scores that no pin rules out
    pinned: Any  # [round]


@compiled
def play_out(
    state: Any, given: Inputs, seed: int, first_run: int, paths: Any, met_next: Any, out: Outputs
) -> bool:
    """Play `len(out.weight)` runs. False if a round of one could not be paired.

    `paths` is room for the points [round, run, team], and `met_next` for opponents [run, team].
    """
    s, start = state[0], given.start[0]
    for run in range(len(out.weight)):
        key = run_key(seed, first_run + run)
        rewind(s, start)
        weight = 1.0
        if s.rounds < given.rounds:
            weight = _play_current_round(s, given, key, out.scores[run])
        if s.rounds < given.rounds:
            _draw_form(s, given, key)
        while s.rounds < given.rounds:
            if not pair_round(s):
                return False
            weight *= _play_paired_round(s, given, key)
        lots = np.int64(uniform(key, LOTS, ZERO) * NOBODY)
        out.shared[run] = write_final_order(s, lots, out.order[run])  # type: ignore[arg-type]
        out.weight[run] = weight
        _write_finish(s, out.order[run], out.points[run], out.place[run])
        for played in range(start.rounds, s.rounds):
            for team in range(s.teams):
                paths[played, run, team] = s.points_after[played, team]
        for team in range(s.teams if start.rounds + 1 < s.rounds else 0):
            met_next[run, team] = s.opponent[start.rounds + 1, team]
    _tally(start.rounds, paths, met_next, out)
    return True


@inner
def _play_current_round(s: Swiss, given: Inputs, key: Any, scores: Any) -> float:
    open_round(s)
    weight = 1.0
    for match in range(len(given.pairs)):
        white, black = given.pairs[match, 0], given.pairs[match, 1]
        chance, score = uniform(key, s.rounds, white), ZERO
        for lower in range(SCORES - 1):
            score += chance >= given.thresholds[match, lower]
        scores[match] = score
        weight *= given.weights[match, score]
        record_match(s, s.rounds, white, black, score, given.totals[match] - score)
    for team in given.byes:
        record_bye(s, team)
    close_round(s)
    return weight


@inner
def _draw_form(s: Swiss, given: Inputs, key: Any) -> None:
    """How much better than its ratings each team is in this run, given the round just drawn."""
    for team in range(s.teams):
        halves = s.halves[s.rounds - 1, team]
        normal = given.normals[int(uniform(key, FORM, team) * 2**NORMAL_BITS)]
        s.form[team] = math.exp(
            given.form_mean[team, halves] + given.form_sd[team, halves] * normal
        )


@inner
def _play_paired_round(s: Swiss, given: Inputs, key: Any) -> float:
    """Return the chance that the round would have met the pins by itself."""
    now, pairs, score_odds = np.uint8(s.rounds), s.pairs, given.score_odds
    for pair in range(pairs):
        white, black = s.white[pair], s.black[pair]
        prefetch(score_odds[white, black], 0)
        prefetch(score_odds[white, black], SCORES - 1)
        s.tilt[pair], s.chance[pair] = s.form[white] / s.form[black], uniform(key, now, white)
    for pair in range(pairs):
        odds = score_odds[s.white[pair], s.black[pair]]
        for score in range(SCORES):
            s.odds[score, pair] = odds[score]
    weight = _apply_pins(s, given.allowed[now]) if given.pinned[now] else 1.0
    for pair in range(padded(pairs)):  # apart from the look-ups, so that it is vectorised
        tilt, factor, total = s.tilt[pair], np.float32(1), np.float32(0)
        for score in range(SCORES):
            total += s.odds[score, pair] * factor
            s.odds[score, pair] = total
            factor *= tilt
        chance, drawn = s.chance[pair] * total, np.float32(0)
        for lower in range(SCORES - 1):
            drawn += np.float32(chance > s.odds[lower, pair])
        s.score[pair] = drawn
    open_round(s)
    for pair in range(pairs):
        halves = s.score[pair]
        record_match(s, now, s.white[pair], s.black[pair], halves, SCORES - 1 - halves)
    if s.bye != NOBODY:
        record_bye(s, s.bye)
    close_round(s)
    return weight


@inner
def _apply_pins(s: Swiss, allowed: Any) -> float:
    weight = 1.0 if s.bye == NOBODY or allowed[s.bye] == ANY_SCORE else 0.0
    for pair in range(s.pairs):
        white_may, black_may = allowed[s.white[pair]], allowed[s.black[pair]]
        factor, total, kept = 1.0, 0.0, 0.0
        for score in range(SCORES):
            total += s.odds[score, pair] * factor
            s.odds[score, pair] *= (white_may >> score) & (black_may >> (SCORES - 1 - score)) & 1
            kept += s.odds[score, pair] * factor
            factor *= s.tilt[pair]
        weight *= kept / total
    return weight


@inner
def _write_finish(s: Swiss, order: Any, points: Any, place: Any) -> None:
    shared, key = ZERO, -ONE
    for rank in range(s.teams):
        team = order[rank]
        if s.rank_key[team] != key:
            shared, key = rank + 1, s.rank_key[team]
        points[team], place[team] = s.points[team], shared


@inner
def _tally(known: int, paths: Any, met_next: Any, out: Outputs) -> None:
    """One table at a time, so that each stays in the processor's cache."""
    rounds, runs, teams = paths.shape
    for played in range(known, rounds):
        path = out.path[played]
        for run in range(runs):
            weight, points = out.weight[run], paths[played, run]
            for team in range(teams):
                path[team, points[team]] += weight
    for run in range(runs):
        weight = out.weight[run]
        for rank in range(teams):
            out.ranks[out.order[run, rank], rank] += weight
    for run in range(runs if known + 1 < rounds else 0):
        weight = out.weight[run]
        for team in range(teams):
            if met_next[run, team] != NOBODY:
                out.opponents[team, met_next[run, team]] += weight
