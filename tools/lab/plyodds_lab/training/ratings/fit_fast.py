"""Fitting rapid, blitz and Armageddon odds, as a few changes to the classical ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from plyodds_common.chess.time_control import GameKind
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.ratings.model import (
    Floats,
    GameModel,
    RatingsModel,
    SiteScale,
    has_site_ratings,
)
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.tables.squads import PlayerList
from plyodds_lab.data.games import OUTCOMES

FAST_KINDS: tuple[GameKind, ...] = ("rapid", "blitz", "armageddon")
_FEWEST_GAMES = 200
_USUAL_SITE_SHIFT = -300  # about what the same players' FIDE and blitz site ratings differ by
_PRIOR_SD = 0.5  # of every change; there are only a few dozen Armageddons


@dataclass(frozen=True)
class FastGame:
    """A finished rapid, blitz or Armageddon game, without its moves."""

    play: Play
    kind: GameKind
    outcome: int


def fast_games(files: Sequence[Path], ages: PlayerList) -> Iterator[FastGame]:
    for path in files:
        for game in read_pgn(path):
            play, kind = ages.with_ages(game.heading), game.opening_clocks.kind
            rated = play.white.rating and play.black.rating
            if rated and kind in FAST_KINDS and game.result in OUTCOMES and not game.unplayed:
                yield FastGame(play, kind, OUTCOMES[game.result])


def fast_losses(model: RatingsModel, games: Sequence[FastGame]) -> Floats:
    return -np.log([model.before_play(game.play, game.kind)[game.outcome] for game in games])


def with_fast_odds(model: RatingsModel, games: Sequence[FastGame]) -> RatingsModel:
    """By maximum likelihood, with a prior that each change is small.

    A chess site's ratings run higher and wider than FIDE's, so they get a scale of their own,
    and do not flatten the odds of other games.
    """
    if len(games) < _FEWEST_GAMES:
        raise InputError(f"{len(games)} rated fast games are too few; {_FEWEST_GAMES} will do")
    strengths = np.array([model.strengths(game.play, game.kind) for game in games])
    kinds, outcomes = np.array([g.kind for g in games]), np.array([g.outcome for g in games])
    on_site = np.array([has_site_ratings(game.play) for game in games])

    def loss(changes: Floats) -> float:
        changed, total = _changed(model, changes), float(changes @ changes) / (2 * _PRIOR_SD**2)
        for kind in FAST_KINDS:
            own = kinds == kind
            scaled = changed.site_scales[kind].strength(strengths[own])
            pairs = np.where(on_site[own, None], scaled, strengths[own])
            odds = changed.game_model(kind).wdl(*pairs.T)
            total -= float(np.log(odds[np.arange(len(odds)), outcomes[own]]).sum())
        return total

    fitted = _changed(model, minimize(loss, np.zeros(14), method="L-BFGS-B").x, digits=5)
    return RatingsModel.model_validate(fitted.model_dump())


def _changed(model: RatingsModel, changes: Floats, digits: int = 15) -> RatingsModel:
    """Rapid and blitz share how much the level matters. Armageddon is blitz with other stakes."""
    rapid, blitz, stakes, level, rapid_site, blitz_site = np.split(changes, [3, 6, 8, 10, 12])

    def rounded(*values: float) -> tuple[float, ...]:
        return tuple(round(float(value), digits) for value in values)

    def game(first_move: float, draw: float, log_slope: float) -> GameModel:
        old, slope = model.games, np.exp(log_slope)
        by_gap, by_lead = rounded(slope * old.draw_by_gap, slope * old.draw_by_white_lead)
        (slopes, draws) = (
            np.multiply(each, [1, 1 + change, 1 + change])
            for each, change in zip((old.slope, old.draw), level, strict=True)
        )
        return old.model_copy(
            update={
                "first_move": rounded(old.first_move[0] + first_move, old.first_move[1]),
                "slope": rounded(*slope * slopes),
                "draw": rounded(draws[0] + draw, *draws[1:]),
                "draw_by_gap": by_gap,
                "draw_by_white_lead": by_lead,
            }
        )

    def site(shift: float, log_spread: float) -> SiteScale:
        points, spread = rounded(_USUAL_SITE_SHIFT + 100 * shift, np.exp(log_spread))
        return SiteScale(shift=points, spread=spread)

    fast = game(*rapid), game(*blitz), game(*blitz + np.append(stakes, 0))
    sites = site(*rapid_site), site(*blitz_site), site(*blitz_site)
    return model.model_copy(
        update={
            "fast": dict(zip(FAST_KINDS, fast, strict=True)),
            "site_scales": dict(zip(FAST_KINDS, sites, strict=True)),
        }
    )
