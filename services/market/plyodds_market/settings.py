"""The market's settings, each read from the environment variable PLYODDS_<NAME>."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from plyodds_common.settings import Environment, from_environment

_Address = Annotated[str, Field(pattern=r"^https?://[^/\s]+\S*$")]
_BaseUrl = Annotated[_Address, AfterValidator(lambda url: url.rstrip("/"))]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_NotNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Share = Annotated[float, Field(ge=0, le=1)]


class MarketSettings(Environment):
    """Where the venues are, when to withhold a signal, and how to size and announce one."""

    gamma_url: _BaseUrl = "https://gamma-api.polymarket.com"
    clob_url: _BaseUrl = "https://clob.polymarket.com"
    clob_socket_url: str = Field(
        default="wss://ws-subscriptions-clob.polymarket.com/ws/market",
        pattern=r"^wss?://[^/\s]+\S*$",
    )
    kalshi_url: _BaseUrl = "https://external-api.kalshi.com/trade-api/v2"
    kalshi_poll_seconds: _Positive = 2
    kalshi_requests_per_second: _Positive = 5
    ping_seconds: _Positive = 10
    book_check_seconds: _Positive = 10
    relist_seconds: _Positive = 60
    book_depth: int = Field(default=25, ge=1)

    stale_book_seconds: _Positive = 45
    stale_feed_seconds: _Positive = 12
    stale_model_seconds: _Positive = 20
    title_lag_seconds: _NotNegative = 2
    max_delay_seconds: _NotNegative = 60
    accepted_flags: tuple[str, ...] = ()
    fewest_effective_runs: _NotNegative = 500

    fee_rate: _Share = 0.05  # where a market does not state its own
    game_error: _Share | None = None  # the least, in place of what a price states
    event_error: _Share = 0  # the least, for a contract that is not on one game
    margin_errors: _NotNegative = 2
    bankroll: _Positive = 10_000
    kelly_fraction: float = Field(default=0.25, gt=0, le=1)
    max_stake: _Positive = 200  # on one side of one bet
    max_player_share: _Share = 0.1  # of the bankroll, as is the next
    max_total_share: _Share = 0.25
    min_trade: _NotNegative = 1  # dollars, both to stake and to gain
    positions: Path | None = None

    history_spread: float = Field(default=0.04, gt=0, lt=1)
    history_depth: _Positive = 200

    alert_webhook: str | None = Field(default=None, repr=False)  # such an address is a secret
    alert_edge: _Share = 0.03
    alert_persist_seconds: _NotNegative = 10
    alert_cooldown_seconds: _NotNegative = 600


def market_settings() -> MarketSettings:
    return from_environment(MarketSettings)
