"""How much more often than their ratings say each player draws."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from plyodds_common.messages import Play
from plyodds_common.ratings.draws import TENDENCY_RATING, DrawTendencies, player_key
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import Player, Result
from plyodds_ingest.tables.reader import read_table
from plyodds_lab.data.games import OUTCOMES

_PRIOR_SD = 0.3  # of the shift in log-odds
_YEARLY_FADE = 0.85

Dated = tuple[str, Play, Result]  # the day, as its digits


def read_results(path: Path) -> Iterator[Dated]:
    """A table of results without moves."""
    for row in read_table(path, ["date", "white", "black", "white_elo", "black_elo", "result"]):
        day, result = re.sub(r"\D", "", row.text("date") or ""), row.text("result")
        white, black = (
            Player(name=row.required_text(side), rating=row.whole(f"{side}_elo") or None)
            for side in ("white", "black")
        )
        several_a_day = (row.whole("games_that_day") or 1) > 2  # and so not classical
        if len(day) >= 4 and result in OUTCOMES and not several_a_day:
            yield day, Play(white=white, black=black, year=int(day[:4])), result


def fit_tendencies(games: Iterable[Dated], ratings: RatingsModel) -> DrawTendencies:
    """For each year, from the years before it, and shrunk toward no tendency at all."""
    seen = set()
    totals: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    for day, play, result in games:
        keys = player_key(play.white.name), player_key(play.black.name)
        rated = min(play.white.rating or 0, play.black.rating or 0) >= TENDENCY_RATING
        if not (play.year and rated) or (day, keys) in seen:
            continue
        seen.add((day, keys))
        expected = ratings.before_play(play)[1]
        for key in keys:
            totals[key][play.year][0] += (result == "1/2-1/2") - expected
            totals[key][play.year][1] += expected * (1 - expected)
    return {key: _by_year(totals[key]) for key in sorted(totals) if key}


def _by_year(years: dict[int, list[float]]) -> list[tuple[int, float]]:
    steps = []
    excess = information = 0.0
    last = min(years)
    for year in sorted(years):
        fade, last = _YEARLY_FADE ** (year - last), year
        excess = fade * excess + years[year][0]
        information = fade * information + years[year][1]
        steps.append((year + 1, round(excess / (information + _PRIOR_SD**-2), 2)))
    return steps
