"""What a replay shows in the terminal: its progress, and a live table of the leaders."""

import asyncio
import time

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from plyodds.console import stderr
from plyodds_common import topics
from plyodds_common.bus import Bus
from plyodds_common.events import Forecast, Price, Signal
from plyodds_common.names import fold
from plyodds_common.service import Service
from plyodds_ingest.service import Ingest

_LEADERS = 10
_REFRESH_SECONDS = 0.5
_PLAIN_SECONDS = 15
_LABELS = {"synthetic": "SYNTHETIC: generated teams, games, clocks and books", "replay": "REPLAY"}


class Watch(Service):
    def __init__(self, bus: Bus, source: Ingest) -> None:
        self._source = source
        self._forecast: Forecast | None = None
        self._signals: dict[str, Signal] = {}
        self._prices: dict[str, Price] = {}
        self._plies: set[tuple[str, int]] = set()
        self._no_engine = False
        subscription = bus.subscribe("terminal", start="now").on(topics.PRICES, self._on_price)
        subscription.on(topics.FORECASTS, self._on_forecast).on(topics.SIGNALS, self._on_signal)
        self._finished = asyncio.Event()

    async def run(self) -> None:
        if stderr.is_terminal:
            with Live(console=stderr, auto_refresh=False, transient=True) as live:
                while not self._finished.is_set():
                    live.update(self.view(), refresh=True)
                    await asyncio.sleep(_REFRESH_SECONDS)
        else:
            await self._report_plainly()
        await super().run()

    async def finish(self) -> None:
        self._finished.set()
        await asyncio.sleep(_REFRESH_SECONDS * stderr.is_terminal)

    def view(self) -> RenderableType:
        script = self._source.script
        parts: list[RenderableType] = [
            Text(f"{script.name}, round {script.round}  [{_LABELS[script.origin]}]", "bold"),
            Text(self._progress()),
        ]
        if stderr.is_terminal and not self._finished.is_set():
            parts.append(ProgressBar(max(script.plies, 1), len(self._plies), width=60))
        if self._no_engine:
            parts.append(Text("No engine: games are priced from ratings alone.", "yellow"))
        return Group(*parts, self._leaders(self._forecast) if self._forecast else self._boards())

    async def _report_plainly(self) -> None:
        said_at, shown = time.monotonic(), False
        while not self._finished.is_set():
            if self._forecast and not shown:
                stderr.print(self.view())
                shown = True
            elif time.monotonic() - said_at >= _PLAIN_SECONDS:
                said_at = time.monotonic()
                top = self._forecast.teams[:3] if self._forecast else ()
                leaders = "".join(f", {odds.team} {odds.p_win:.1%}" for odds in top)
                origin = self._source.script.origin
                stderr.print(f"[{origin}] {self._progress()}{leaders}", soft_wrap=True)
            await asyncio.sleep(_REFRESH_SECONDS)

    def _progress(self) -> str:
        source, script = self._source, self._source.script
        hours, seconds = divmod(int((source.now - script.start).total_seconds()), 3600)
        return (
            f"{hours}:{seconds // 60:02} into play, {len(self._plies):,} of {script.plies:,} plies "
            f"priced, {source.games_finished} of {script.games} games over"
        )

    def _leaders(self, forecast: Forecast) -> Table:
        table = _table(f"Title odds, {forecast.state}", "Team", "Points", "Win", "±", "Medal")
        for name in ("Bid", "Ask", "Model − mid") if self._signals else ():
            table.add_column(name, justify="right")
        for odds in forecast.teams[:_LEADERS]:
            shares = (odds.p_win, odds.p_win_se, odds.p_medal)
            row: list[RenderableType] = [
                Text(odds.team),
                f"{odds.points:g}",
                *map(_percent, shares),
            ]
            if signal := self._signals.get(fold(odds.team)):
                gap = Text((signal.withheld or "").replace("_", " "), "dim")
                if signal.gap is not None:
                    gap = Text(f"{100 * signal.gap:+.1f}", "green" if signal.gap > 0 else "red")
                row += [_percent(signal.bid), _percent(signal.ask), gap]
            table.add_row(*row)
        return table

    def _boards(self) -> Table:
        table = _table("Games", "Players", "Ply", "White", "Draw", "Black", "Tier")
        running_first = sorted(self._prices.values(), key=lambda price: price.result != "*")
        for price in running_first[:_LEADERS]:
            shares = map(_percent, (price.white, price.draw, price.black))
            players = Text(self._source.script.players[price.game])
            table.add_row(players, str(price.ply), *shares, price.tier)
        return table

    async def _on_price(self, price: Price) -> None:
        if price.current:
            self._prices[price.game] = price
        if price.ply:
            self._plies.add((price.game, price.ply))
            self._no_engine |= price.tier == "ratings"

    async def _on_forecast(self, forecast: Forecast) -> None:
        if not forecast.backfill or self._forecast is None:
            self._forecast = forecast

    async def _on_signal(self, signal: Signal) -> None:
        self._signals[fold(signal.outcome)] = signal


def _table(title: str, first: str, *numbers: str) -> Table:
    table = Table(first, title=title, title_justify="left", box=None, pad_edge=False)
    for name in numbers:
        table.add_column(name, justify="right")
    return table


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
