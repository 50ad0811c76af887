"""Deciding which signals are worth interrupting someone for."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime

from plyodds_common.messages import Signal
from plyodds_common.tournament.base import FrozenModel
from plyodds_market.settings import MarketSettings


class Sent(FrozenModel):
    """The last alert about an outcome."""

    feed: int
    side: Literal["buy", "sell"]
    at: AwareDatetime
    standing: bool = True  # the edge has not gone away since


class Alerts:
    """One alert for each time that an edge opens and lasts, and none within the cool-down."""

    def __init__(self, settings: MarketSettings, sent: Mapping[str, Sent]) -> None:
        self._settings, self._sent = settings, dict(sent)
        self._since: dict[str, tuple[str, datetime]] = {}  # by outcome: the side, and since when

    def review(self, signals: Iterable[Signal], now: datetime) -> dict[str, Sent]:
        """Return what is to be remembered, by outcome. An alert is due where it is `standing`."""
        news = {}
        for signal in signals:
            name, sent = signal.outcome, self._sent.get(signal.outcome)
            side = signal.actionable if _edge(signal) >= self._settings.alert_edge else None
            # A signal that is withheld for a while, as at a restart, comes back as the same one.
            if sent and sent.standing and sent.side != side and not signal.withheld:
                sent = news[name] = sent.model_copy(update={"standing": False})
            if side is None:
                if signal.withheld != "stale_model":  # as it is for an instant after every move
                    self._since.pop(name, None)
                continue
            if self._since.get(name, ("",))[0] != side:
                self._since[name] = (side, now)
            lasted = (now - self._since[name][1]).total_seconds()
            if lasted >= self._settings.alert_persist_seconds and self._may_follow(sent, now):
                news[name] = Sent(feed=signal.feed, side=side, at=now)
        self._sent |= news
        return news

    def _may_follow(self, sent: Sent | None, now: datetime) -> bool:
        if sent is None:
            return True
        cooled = (now - sent.at).total_seconds() >= self._settings.alert_cooldown_seconds
        return cooled and not sent.standing


def alert_text(signal: Signal) -> str:
    buy = signal.actionable == "buy"
    sentences = [
        f"{'Buy' if buy else 'Sell'} {signal.outcome} at {signal.ask if buy else signal.bid:g}: "
        f"model {signal.model:.1%}, edge {100 * _edge(signal):.1f} points after fees, "
        f"stake ${signal.stake:,.0f}."
    ]
    if signal.origin != "live":
        sentences.insert(0, f"{signal.origin.upper()}, not for trading.")
    if signal.moves_price:
        sentences.append(f"That stake moves the price, to {signal.limit:g}.")
    if signal.delay_seconds:
        sentences.append(f"The broadcast is {signal.delay_seconds / 60:g} minutes behind the hall.")
    return " ".join(sentences)


def _edge(signal: Signal) -> float:
    return (signal.buy_edge if signal.actionable == "buy" else signal.sell_edge) or 0
