"""The latest rounds and watchlist of every event, from which any simulator can take one up."""

from collections.abc import Iterator
from datetime import timedelta

from plyodds_common.messages import Message, Price, Round, Watchlist
from plyodds_common.messages.ordering import LatestFeeds
from plyodds_common.store.base import Store
from plyodds_common.store.keys import snapshot_key
from plyodds_simulator.live.title_race import TitleRace


class KnownRounds:
    """What the compacted topics say of each event's latest feed."""

    def __init__(self) -> None:
        self._rounds = LatestFeeds[dict[int, Round]]()
        self._watchlists: dict[str, Watchlist] = {}

    def take_round(self, sheet: Round) -> None:
        if self._rounds.is_new(sheet.event, sheet):
            self._rounds.start(sheet.event, sheet.feed, {})
        rounds = self._rounds.of(sheet.event, sheet)
        if rounds is not None and rounds.get(sheet.round, sheet).revision <= sheet.revision:
            rounds[sheet.round] = sheet

    def take_watchlist(self, watchlist: Watchlist) -> None:
        if self._watchlists.get(watchlist.event, watchlist).produced_at <= watchlist.produced_at:
            self._watchlists[watchlist.event] = watchlist

    def latest(self, event: str) -> Round | None:
        rounds = self._rounds.get(event, {})
        return max(rounds.values(), key=lambda sheet: sheet.revision, default=None)

    def events(self) -> Iterator[str]:
        return iter(list(self._rounds))

    async def race(self, store: Store, news: Message, rerun_after: timedelta) -> TitleRace:
        """For the feed of `news`, with the prices that the store has."""
        race = TitleRace(news.stamp(), rerun_after)
        saved = await store.get_all(snapshot_key(news.event, "prices"))
        for price in map(Price.model_validate_json, saved.values()):
            if price.feed == news.feed:
                race.on_price(price)
        for sheet in (self._rounds.of(news.event, news) or {}).values():
            race.on_round(sheet)
        if (watchlist := self._watchlists.get(news.event)) and watchlist.feed == news.feed:
            race.on_watchlist(watchlist)
        return race
