"""What the books say when they are set side by side. None of it rests on the model."""

from typing import Literal

from plyodds_common.tournament.base import FrozenModel


class VenuePrice(FrozenModel):
    """The best level on one side of one contract's book."""

    venue: str
    outcome: str
    price: float
    net: float  # with the fee: what a share costs to buy, or brings when sold
    size: float


class BestPrice(FrozenModel):
    """Where one bet is cheapest to buy and dearest to sell, after fees."""

    bet: str
    buy: VenuePrice | None
    sell: VenuePrice | None
    same_terms: bool = True  # false if its listings may settle a shared place differently


class SureOrder(FrozenModel):
    """One of the orders that together cannot lose. To sell is to buy the opposite share."""

    venue: str
    outcome: str
    bet: str
    side: Literal["buy", "sell"]
    shares: float
    limit: float
    stake: float  # dollars, with fees


class SureProfit(FrozenModel):
    """Orders that, once all are filled, gain however the event is played out."""

    orders: tuple[SureOrder, ...]
    stake: float  # dollars, with fees
    profit: float  # the least that they can bring
