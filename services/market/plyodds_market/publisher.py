"""Sending what a desk has decided: to the store, the bus and the webhook."""

import asyncio
import logging
from datetime import datetime

from plyodds_common.bus.base import Bus
from plyodds_common.messages import MarketState, Signal, topics
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, snapshot_key
from plyodds_market import metrics
from plyodds_market.alerts.policy import Alerts, Sent
from plyodds_market.alerts.webhook import Webhook
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.generator import NO_TITLE_ODDS, MarketOutput, SignalGenerator

log = logging.getLogger(__name__)

_LANES = 8  # signals in flight at once, since Kafka answers each one


class Publisher:
    """For one event."""

    def __init__(
        self,
        bus: Bus,
        store: Store,
        event: str,
        generator: SignalGenerator,
        webhook: Webhook | None,
    ) -> None:
        self._bus, self._store, self._event = bus, store, event
        self._generator, self._webhook = generator, webhook
        self._alerts: Alerts | None = None
        self._told: set[tuple[str, str]] = set()

    async def resume(self, feed: int | None, settings: MarketSettings, now: datetime) -> None:
        """Take up what was said before a restart: on this `feed`, or on any."""
        saved = await self._store.get_all(snapshot_key(self._event, "signals"))
        signals = map(Signal.model_validate_json, saved.values())
        self._generator.resume((signal for signal in signals if feed in (None, signal.feed)), now)
        saved = await self._store.get_all(cache_key(self._event, "alerts"))
        sent = {name: Sent.model_validate_json(body) for name, body in saved.items()}
        self._alerts = Alerts(settings, {n: s for n, s in sent.items() if feed in (None, s.feed)})

    async def send(self, update: MarketOutput, now: datetime) -> None:
        if len(update.signals) > _LANES:
            lanes = (update.signals[lane::_LANES] for lane in range(_LANES))
            await asyncio.gather(*map(self._send_signals, lanes))
        else:
            await self._send_signals(update.signals)
        for book in update.books:
            await self._bus.publish(topics.BOOKS, book)
        if update.state:
            await self._send_state(update.state)
        if update.signals:
            metrics.ACTIONABLE.set(
                sum(bool(s.actionable) for s in self._generator.signals.values())
            )
        await self._alert(now)

    async def _send_signals(self, signals: list[Signal]) -> None:
        for signal in signals:
            # In this order, a crash between the two repeats a signal rather than losing it.
            await self._bus.publish(topics.SIGNALS, signal)
            latest = signal.model_dump_json().encode()
            await self._store.put_field(
                snapshot_key(self._event, "signals"), signal.outcome, latest
            )
            if signal.withheld:
                metrics.WITHHELD.labels(signal.withheld).inc()

    async def _send_state(self, state: MarketState) -> None:
        await self._store.put(
            snapshot_key(self._event, "markets"), state.model_dump_json().encode()
        )
        await self._bus.publish(topics.MARKETS, state)
        metrics.UNMATCHED.set(len(state.unmatched))
        for name, why in sorted(state.why_unmatched.items() - self._told):
            self._told.add((name, why))
            if why != NO_TITLE_ODDS:
                log.warning("No signal for %s: %s", name, why)

    async def _alert(self, now: datetime) -> None:
        if not (self._webhook and self._alerts):
            return
        signals = self._generator.signals
        for name, sent in self._alerts.review(self._generator.confirmed(), now).items():
            body = sent.model_dump_json().encode()
            await self._store.put_field(cache_key(self._event, "alerts"), name, body)
            if sent.standing:
                self._webhook.post(signals[name])
