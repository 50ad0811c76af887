"""The lab's pictures. The file's ending chooses the format."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from plyodds_common.chess.wdl import Wdl
from plyodds_common.errors import InputError
from plyodds_lab.evaluation.evaluate import by_engine_input
from plyodds_lab.evaluation.measures import reliability
from plyodds_lab.evaluation.priced import Priced

_OUTCOMES = ("White wins", "Draw", "Black wins")
_FEWEST_IN_BIN = 30


def plot_reliability(path: Path, rows: Priced) -> None:
    inputs = list(by_engine_input(rows.where(rows.thinking == 0)))
    figure = Figure((11, 3.7 * len(inputs)), layout="constrained")
    for panels, (name, own) in zip(
        figure.subplots(len(inputs), 3, squeeze=False), inputs, strict=True
    ):
        for outcome, axes in enumerate(panels):
            axes.plot([0, 1], [0, 1], color="0.8")
            for forecaster in ("anchor", "model"):
                count, said, seen = reliability(
                    own.odds(forecaster)[:, outcome], own.outcome == outcome
                )
                full = count >= _FEWEST_IN_BIN
                axes.plot(
                    said[full] / count[full], seen[full] / count[full], "o-", label=forecaster
                )
            axes.set(title=f"{_OUTCOMES[outcome]} ({name})", xlabel="Forecast", ylabel="Observed")
        panels[0].legend()
    _save(figure, path)


def plot_prices(path: Path, games: Sequence[tuple[str, Sequence[Wdl], Sequence[Wdl]]]) -> None:
    """Each game is its title, its prices and its anchors."""
    figure = Figure((9, 0.4 + 2.4 * len(games)), layout="constrained")
    for axes, (title, prices, anchors) in zip(
        figure.subplots(len(games), squeeze=False)[:, 0], games, strict=True
    ):
        moves = np.arange(len(prices)) / 2
        colours = ("#f2efe6", "#a9a9a9", "#3b3b3b")
        axes.stackplot(moves, np.transpose(prices), colors=colours, labels=_OUTCOMES)
        borders = np.cumsum(anchors, axis=1)[:, :2]
        axes.plot(moves, borders, color="#d55e00", linewidth=0.8, label=["Anchor", "_"])
        axes.set(xlabel="Move", ylim=(0, 1), xlim=(0, max(moves[-1], 1)))
        axes.set_title(title, parse_math=False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    _save(figure, path)


def plot_ranking(path: Path, label: str, bars: Sequence[tuple[str, float]]) -> None:
    figure = Figure((9, 1 + 0.28 * len(bars)), layout="constrained")
    axes = figure.subplots()
    axes.barh(range(len(bars)), [value for _, value in bars], color="#0072b2")
    axes.set_yticks(range(len(bars)), [name for name, _ in bars], parse_math=False)
    axes.set(xlabel=label, ylim=(len(bars) - 0.4, -0.6))
    _save(figure, path)


def plot_profit(
    path: Path, origin: str, curves: Mapping[int, tuple[Sequence[float], Sequence[float]]]
) -> None:
    """Each curve is times and the profit then, marked to market, by how late our prices were."""
    figure = Figure((9, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="0.8")
    for late, (times, profits) in curves.items():
        moments = np.array([*times[:1], *times]).astype("datetime64[s]")
        label = f"{late} s late" if late else "On time"
        axes.step(moments, [0, *profits][: len(moments)], where="post", label=label)
    warning = ": generated books, and no evidence of profit" * (origin == "synthetic")
    axes.set(title=f"Paper profit ({origin}{warning})", xlabel="UTC", ylabel="Dollars")
    axes.legend()
    figure.autofmt_xdate()
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    try:
        figure.savefig(path, dpi=110)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {error}") from error
