"""Sending one event's signals: to the bus, the store and the webhook."""

import asyncio
import logging
from datetime import UTC, datetime

from plyodds_common.bus.base import Bus
from plyodds_common.messages import LAPSED, MarketState, Portfolio, Signal, topics
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, snapshot_key
from plyodds_market import metrics
from plyodds_market.alerts.policy import Alerts, Sent
from plyodds_market.alerts.webhook import Webhook
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.contract_matching import NO_TITLE_ODDS
from plyodds_market.signals.generator import MarketOutput

log = logging.getLogger(__name__)

_LAST_WORDS = (LAPSED, "closed", "resolved", "unmatched")
_LANES = 8  # signals in flight at once, since Kafka answers each one


class Publisher:
    """One event's outlet. What it puts in the store is gone when its lease runs out."""

    def __init__(self, bus: Bus, store: Store, event: str, webhook: Webhook | None) -> None:
        self._bus, self._store, self._event, self._webhook = bus, store, event, webhook
        self._signals: dict[str, Signal] = {}  # the last that was sent, by outcome
        self._state: MarketState | None = None
        self._portfolio: Portfolio | None = None
        self._alerts: Alerts | None = None
        self._told: set[tuple[str, str]] = set()

    async def resume(self, feed: int | None, settings: MarketSettings) -> dict[str, Signal]:
        """Take up what was said before we took over, on this `feed` or on any, and return it."""
        saved = await self._store.get_all(snapshot_key(self._event, "signals"))
        signals = map(Signal.model_validate_json, saved.values())
        self._signals = {each.outcome: each for each in signals if feed in (None, each.feed)}
        saved = await self._store.get_all(cache_key(self._event, "alerts"))
        sent = {name: Sent.model_validate_json(body) for name, body in saved.items()}
        self._alerts = Alerts(settings, {n: s for n, s in sent.items() if feed in (None, s.feed)})
        return dict(self._signals)

    async def send(self, output: MarketOutput, now: datetime) -> None:
        if output.signals or output.renewing:
            await self._send_signals(output.signals, output.renewing)
        for book in output.books:
            await self._bus.publish(topics.BOOKS, book)
        if output.state:
            await self._send_state(output.state)
        if output.watchlist:
            await self._bus.publish(topics.WATCHLISTS, output.watchlist)
        await self._alert(now)

    async def lapse(self) -> None:
        """Say that nothing holds any longer, rather than leave the leases to run out."""
        ended = {"produced_at": datetime.now(UTC), "valid_until": None, "renewal": False}
        standing = (each for each in self._signals.values() if each.withheld not in _LAST_WORDS)
        lapsed = [each.withheld_for(LAPSED).model_copy(update=ended) for each in standing]
        await self._send_signals(lapsed, whole=True)
        if self._state:
            await self._send_state(self._state.disconnected().model_copy(update=ended))
        if last := self._portfolio:
            await self.send_portfolio(
                Portfolio(**last.stamp(), bankroll=last.bankroll, withheld=LAPSED)
            )

    async def send_portfolio(self, portfolio: Portfolio) -> None:
        before, self._portfolio = self._portfolio, portfolio
        await self._bus.publish(topics.PORTFOLIOS, portfolio)
        body, key = portfolio.model_dump_json().encode(), snapshot_key(self._event, "portfolio")
        await self._store.put_until(key, body, portfolio.valid_until)
        known = before.problem if before else None
        if portfolio.problem not in (None, known):
            log.warning("No order is advised: %s", portfolio.problem)
        elif known and not (portfolio.problem or portfolio.withheld == LAPSED):
            log.info("The positions can be valued, and orders are advised again")

    async def _send_signals(self, signals: list[Signal], whole: bool) -> None:
        # Stakes that grow go last, so that a reader's total never passes a cap.
        turns: tuple[list[Signal], list[Signal]] = [], []
        for signal in signals:
            before, self._signals[signal.outcome] = self._signals.get(signal.outcome), signal
            turns[(signal.stake or 0) > ((before and before.stake) or 0)].append(signal)
        # In this order, nothing is renewed in the store unless the bus has taken it.
        for turn in turns:
            await asyncio.gather(
                *(self._publish(turn[n::_LANES]) for n in range(_LANES) if turn[n:])
            )
        sent = self._signals.values() if whole else signals
        fields = {signal.outcome: signal.model_dump_json().encode() for signal in sent}
        leases, actionable = [], 0
        for signal in self._signals.values():
            if not signal.withheld:
                leases.append(signal.valid_until or signal.produced_at)
                actionable += signal.actionable is not None
        key = snapshot_key(self._event, "signals")
        await self._store.put_fields_until(key, fields, min(leases, default=None), whole)
        metrics.ACTIONABLE.set(self._event, actionable)

    async def _publish(self, signals: list[Signal]) -> None:
        for signal in signals:
            await self._bus.publish(topics.SIGNALS, signal)
            if signal.withheld:
                metrics.WITHHELD.labels(signal.withheld).inc()

    async def _send_state(self, state: MarketState) -> None:
        self._state, body = state, state.model_dump_json().encode()
        await self._bus.publish(topics.MARKETS, state)
        await self._store.put_until(snapshot_key(self._event, "markets"), body, state.valid_until)
        metrics.UNMATCHED.set(self._event, len(state.unmatched))
        for name, why in sorted(state.why_unmatched.items() - self._told):
            self._told.add((name, why))
            if why != NO_TITLE_ODDS:
                log.warning("No signal for %s: %s", name, why)

    async def _alert(self, now: datetime) -> None:
        if not (self._webhook and self._alerts):
            return
        for name, sent in self._alerts.review(self._signals.values(), now).items():
            body = sent.model_dump_json().encode()
            await self._store.put_field(cache_key(self._event, "alerts"), name, body)
            if sent.standing:
                self._webhook.post(self._signals[name])
