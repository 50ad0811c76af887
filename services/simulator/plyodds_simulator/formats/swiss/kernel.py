"""Playing out the rest of a Swiss, many times over."""

from typing import Any, NamedTuple

from plyodds_simulator.formats.olympiad.state import NOBODY, Swiss, rewind
from plyodds_simulator.formats.swiss.fast import pair_round
from plyodds_simulator.formats.swiss.history import WIN
from plyodds_simulator.formats.swiss.state import absorb_round
from plyodds_simulator.formats.tiebreaks.results import HAD_BLACK, NO_OPPONENT, Results
from plyodds_simulator.monte_carlo.dice import run_key, uniform
from plyodds_simulator.monte_carlo.jit import compiled, inner

ANY_RESULT = 0b111


class Inputs(NamedTuple):
    """What every run starts from."""

    start: Any  # the state before the current round
    pairs: Any  # [game, white or black] of the current round
    totals: Any  # [game]: the halves that its players share
    odds: Any  # [white, black, loss or win]: White's, for 1 of a draw, before form
    allowed: Any  # [round, player]: a bit for each number of halves that no pin rules out
    pinned: Any  # [round]


class Batch(NamedTuple):
    """A few runs: what was drawn for each, and what is made of it."""

    scores: Any  # [run, game]: White's halves in the current round
    form: Any  # [run, player]: the factor on their odds of a win
    weight: Any  # [run]
    points: Any  # [run, player]
    path: Any  # as in `Outputs`, and so is the next
    opponents: Any


@compiled
def play_out(
    state: Any, given: Inputs, seed: int, first_run: int, batch: Batch, results: Results
) -> None:
    """Fill in `results`, which has all but the scores of the current round already."""
    s, start = state[0], given.start[0]
    rounds, now = len(given.pinned), start.rounds
    for run in range(len(batch.weight)):
        key, weight = run_key(seed, first_run + run), batch.weight[run]
        rewind(s, start)
        for player in range(s.teams):
            s.floats[player], s.form[player] = start.floats[player], batch.form[run, player]
        for game in range(len(given.pairs)):
            halves = batch.scores[run, game]
            results.halves[run, now, given.pairs[game, 0]] = halves
            results.halves[run, now, given.pairs[game, 1]] = given.totals[game] - halves
        absorb_round(s, results, run)
        while s.rounds < rounds:
            pair_round(state, rounds)
            weight *= _play_round(s, given, key, results, run)
            absorb_round(s, results, run)
        batch.weight[run] = weight
        for player in range(s.teams):
            batch.points[run, player] = s.points[player]
        for played in range(now, rounds):
            for player in range(s.teams):
                batch.path[played, player, s.points_after[played, player]] += weight
        for player in range(s.teams if now + 1 < rounds else 0):
            if s.opponent[now + 1, player] != NOBODY:
                batch.opponents[player, s.opponent[now + 1, player]] += weight


@inner
def _play_round(s: Swiss, given: Inputs, key: Any, results: Results, run: int) -> float:
    """Return the chance that the round would have met the pins by itself."""
    now, pairs = s.rounds, s.pairs
    for pair in range(pairs):  # a loop of their own lets these look-ups overlap
        white, black = s.white[pair], s.black[pair]
        s.odds[0, pair], s.odds[2, pair] = given.odds[white, black, 0], given.odds[white, black, 1]
    for pair in range(pairs):
        tilt = s.form[s.white[pair]] / s.form[s.black[pair]]
        s.odds[1, pair], s.odds[2, pair] = tilt, s.odds[2, pair] * tilt * tilt
    weight = _apply_pins(s, given.allowed[now]) if given.pinned[now] else 1.0
    opponent, halves = results.opponent[run, now], results.halves[run, now]
    flags = results.flags[run, now]
    for pair in range(pairs):
        white, black = s.white[pair], s.black[pair]
        loss, no_win = s.odds[0, pair], s.odds[0, pair] + s.odds[1, pair]
        # The luck is the higher seed's, so it is the same against any opponent and in any colour.
        chance = abs((white > black) - uniform(key, now, min(white, black)))
        chance *= no_win + s.odds[2, pair]
        scored = (chance >= loss) + (chance >= no_win)
        opponent[white], halves[white], flags[white] = black, scored, 0
        opponent[black], halves[black], flags[black] = white, WIN - scored, HAD_BLACK
    if s.bye != NOBODY:
        opponent[s.bye], halves[s.bye], flags[s.bye] = NO_OPPONENT, WIN, 0
    return weight


@inner
def _apply_pins(s: Swiss, allowed: Any) -> float:
    """A pin is on a game, so a bye does not meet it."""
    weight = 1.0 if s.bye == NOBODY or allowed[s.bye] == ANY_RESULT else 0.0
    for pair in range(s.pairs):
        white_may, black_may = allowed[s.white[pair]], allowed[s.black[pair]]
        total = kept = 0.0
        for halves in range(WIN + 1):
            total += s.odds[halves, pair]
            s.odds[halves, pair] *= white_may >> halves & black_may >> WIN - halves & 1
            kept += s.odds[halves, pair]
        weight *= kept / total
    return weight
