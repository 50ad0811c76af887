"""How calm a paced replay's title signals and odds were, from its journal.

Usage: plyodds demo --no-serve --data DATA; python -m benchmarks.demo_signals DATA
"""

import sys
from collections import Counter, defaultdict
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from plyodds_common.messages import Forecast, Signal, topics
from plyodds_dashboard.journal.writer import read_journal


def signals(data: Path) -> None:
    """Each signal counts for as long as it stood, while the round was being played."""
    by_outcome: dict[str, list[Signal]] = defaultdict(list)
    for signal in map(Signal.model_validate, read_journal(data, topics.SIGNALS)):
        if signal.game is None and (signal.bet or "win:").startswith("win:"):
            by_outcome[signal.outcome].append(signal)
    seconds: dict[str, float] = defaultdict(float)
    counts: Counter[str] = Counter()
    for series in by_outcome.values():
        series.sort(key=lambda each: each.produced_at)
        for signal, following in pairwise(series):
            if signal.state.startswith("live"):
                word = signal.withheld or ("actionable" if signal.actionable else "no edge")
                seconds[word] += (following.produced_at - signal.produced_at).total_seconds()
                counts["signals"] += 1
                counts["withheld"] += signal.withheld is not None
        sides = [side for side, _ in groupby(each.actionable for each in series if each.actionable)]
        counts["turns between buy and sell"] += max(len(sides) - 1, 0)
    total = sum(seconds.values())
    print(f"{len(by_outcome)} title contracts, {total / len(by_outcome):.0f} s of play each")
    print(", ".join(f"{word} {share / total:.1%}" for word, share in sorted(seconds.items())))
    print(", ".join(f"{count} {what}" for what, count in counts.items()))


def odds(data: Path) -> None:
    """A fair price's next change cannot be told from its last, so its slope is 0."""
    forecasts = map(Forecast.model_validate, read_journal(data, topics.FORECASTS))
    paths: dict[str, list[float]] = defaultdict(list)
    for forecast in forecasts:
        for team in forecast.teams if forecast.state.startswith("live") else ():
            paths[team.team].append(team.p_win)
    steps = np.diff(list(paths.values()))
    largest = np.abs(steps).max(axis=0)
    slope = (steps[:, 1:] * steps[:, :-1]).sum() / (steps[:, :-1] ** 2).sum()
    print(
        f"{len(largest)} forecasts: the median moves a team {100 * np.median(largest):.2f} points, "
        f"{(largest > 0.05).sum()} move one by over 5, slope {slope:+.2f}"
    )


if __name__ == "__main__":
    signals(Path(sys.argv[1]))
    odds(Path(sys.argv[1]))
