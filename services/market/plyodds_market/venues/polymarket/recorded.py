"""Polymarket's messages in a file: Gamma's description of the markets, then books and changes."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from plyodds_common.errors import InputError
from plyodds_market.model.contracts import Contract, Listing, is_other
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.polymarket.gamma import GammaEvent, GammaMarket
from plyodds_market.venues.polymarket.wire import NOT_ABOUT_BOOKS, PriceHistory, read_update
from plyodds_market.venues.recorded.recording import Recorder


class PolymarketReader:
    """Hands a recorder what Polymarket's messages say."""

    def __init__(self, recorder: Recorder, settings: MarketSettings) -> None:
        self._recorder = recorder
        self._half_spread = Decimal(str(settings.history_spread)) / 2
        self._depth = Decimal(str(settings.history_depth))
        self._loose: dict[str, Contract] = {}  # by asset: those of no event

    def read(self, message: dict[str, Any]) -> bool:
        """False for a message of no kind that we know."""
        if "markets" in message:
            listing = GammaEvent.model_validate(message).listing()
            self._recorder.add_listing(replace(listing, slug=listing.slug or "winner"))
        elif "clobTokenIds" in message or "positionIds" in message:
            self._loose |= {c.asset: c for c in GammaMarket.model_validate(message).contracts()}
        elif "history" in message:
            self._add_history(PriceHistory.model_validate(message))
        elif update := read_update(message):
            # `outcome` is not Polymarket's: it lets a file's book name its team directly.
            outcome = str(message.get("outcome") or "")
            if isinstance(update, BookSnapshot) and (outcome or not update.asset.isdigit()):
                asset, label = update.asset, outcome or update.asset
                self._loose.setdefault(asset, Contract(asset, label, other=is_other(label)))
            self._recorder.add_next(update)
        else:
            return message.get("event_type") in NOT_ABOUT_BOOKS
        return True

    def finish(self) -> None:
        listed = {c.asset for each in self._recorder.listings.values() for c in each.contracts}
        if loose := tuple(c for asset, c in self._loose.items() if asset not in listed):
            self._recorder.add_listing(Listing("unnamed", "", loose))

    def _add_history(self, history: PriceHistory) -> None:
        if history.asset_id is None:
            raise InputError('a price history needs an "asset_id" beside it, to say whose it is')
        for point in history.history:
            prices = point.p - self._half_spread, point.p + self._half_spread
            bids, asks = ({price: self._depth} if 0 < price < 1 else {} for price in prices)
            book = BookSnapshot(history.asset_id, bids, asks, assumed=True)
            self._recorder.add_at(1000 * point.t, book)
