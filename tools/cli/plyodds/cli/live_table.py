"""What an event shows in the terminal: its progress, and a live table of the leaders."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from plyodds.cli.console import stderr
from plyodds_common.bus.base import Bus
from plyodds_common.messages import Forecast, MarketState, Price, Signal, topics
from plyodds_common.runtime.service import Service
from plyodds_ingest.source import Source

_LEADERS = 10
_MOST_BOARDS = 600  # more than a round has
_REFRESH_SECONDS = 0.5
_PLAIN_SECONDS = 15
_LABELS = {
    "synthetic": "SYNTHETIC: generated teams, games, clocks and books",
    "replay": "REPLAY",
    "live": "LIVE",
}


class LiveTable(Service):
    """The terminal's display of a running event."""

    def __init__(self, bus: Bus, source: Source, address: str | None) -> None:
        self._source, self._address = source, address
        self._forecast: Forecast | None = None
        self._signals: dict[str, Signal] = {}
        self._outcomes: dict[str, str] = {}  # by team
        self._prices: dict[str, Price] = {}
        self._plies: defaultdict[str, int] = defaultdict(int)  # by game: a bit for each one priced
        self._no_engine = False
        subscription = bus.subscribe("terminal", start="now").on(topics.PRICES, self._on_price)
        subscription.on(topics.FORECASTS, self._on_forecast).on(topics.SIGNALS, self._on_signal)
        subscription.on(topics.MARKETS, self._on_markets)
        self._finished = asyncio.Event()

    def take_up(self, prices: Iterable[Price], forecast: Forecast | None) -> None:
        """Show what was published before a restart."""
        self._forecast = forecast
        for price in prices:
            self._note_price(price)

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
        source, status = self._source, self._source.status()
        parts: list[RenderableType] = [
            Text(f"{source.name}, round {status.round}  [{_LABELS[source.origin]}]", "bold"),
            Text(self._progress()),
        ]
        if stderr.is_terminal and not self._finished.is_set():
            parts += [ProgressBar(source.plies, self._priced, width=60)] if source.plies else []
            parts += [Text(f"Dashboard: {self._address}")] if self._address else []
            parts += [Text(problem, "yellow") for problem in status.problems]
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
                origin = self._source.origin
                stderr.print(f"[{origin}] {self._progress()}{leaders}", soft_wrap=True)
            await asyncio.sleep(_REFRESH_SECONDS)

    @property
    def _priced(self) -> int:
        return sum(plies.bit_count() for plies in self._plies.values())

    def _progress(self) -> str:
        source, status = self._source, self._source.status()
        games = f"{status.games_finished} of {status.games} games over"
        if source.start is None:
            feed = "current" if status.alive else "not current"
            return f"The feed is {feed}, {self._priced:,} plies priced, {games}"
        hours, seconds = divmod(int((source.now - source.start).total_seconds()), 3600)
        plies = f"{self._priced:,} of {source.plies:,} plies priced"
        return f"{hours}:{seconds // 60:02} into play, {plies}, {games}"

    def _leaders(self, forecast: Forecast) -> Table:
        who = "Team" if self._source.has_teams else "Player"
        table = _table(f"Title odds, {forecast.state}", who, "Points", "Win", "±", "Medal")
        for name in ("Bid", "Ask", "Model − mid") if self._outcomes else ():
            table.add_column(name, justify="right")
        for odds in forecast.teams[:_LEADERS]:
            shares = (odds.p_win, odds.p_win_se, odds.p_medal)
            row: list[RenderableType] = [
                Text(odds.team),
                f"{odds.points:g}",
                *map(_percent, shares),
            ]
            if signal := self._signals.get(self._outcomes.get(odds.team, "")):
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
            game = self._source.tracker.shown.get(price.game)
            players = Text(f"{game.play.white.name} - {game.play.black.name}" if game else "")
            table.add_row(players, str(price.ply), *shares, price.tier)
        return table

    async def _on_price(self, price: Price) -> None:
        self._note_price(price)

    def _note_price(self, price: Price) -> None:
        if price.current:
            self._prices[price.game] = price
            if len(self._prices) > _MOST_BOARDS:
                del self._prices[next(iter(self._prices))]
        if price.ply:
            self._plies[price.game] |= 1 << price.ply
            self._no_engine |= price.tier == "ratings"

    async def _on_forecast(self, forecast: Forecast) -> None:
        if not forecast.backfill or self._forecast is None:
            self._forecast = forecast

    async def _on_signal(self, signal: Signal) -> None:
        self._signals[signal.outcome] = signal

    async def _on_markets(self, state: MarketState) -> None:
        self._outcomes = {team: outcome for outcome, team in state.teams.items()}


def _table(title: str, first: str, *numbers: str) -> Table:
    table = Table(first, title=title, title_justify="left", box=None, pad_edge=False)
    for name in numbers:
        table.add_column(name, justify="right")
    return table


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
