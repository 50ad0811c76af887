"""Playing a recording against an event's clock, so that no book is seen before its time."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from plyodds_market.model.state import VenueState
from plyodds_market.venues.recorded.recording import Recording

_SAME_ROUND = timedelta(hours=12)


class RecordingPlayback:
    """A venue as a recording has it, at a time that only moves on.

    `start` is the round's. A recording from another day, or with no times, begins with it.
    """

    def __init__(self, recording: Recording, start: datetime | None = None) -> None:
        self.venue = VenueState()
        self.venue.relist(recording.listings)
        self._news, self._played = recording.news, 0
        first, last = self._news[0][0], self._news[-1][0]
        self._shift = timedelta()
        if start and not first - _SAME_ROUND <= start <= last + _SAME_ROUND:
            self._shift = start - first

    @property
    def shifted(self) -> bool:
        return bool(self._shift)

    def steps(self, until: datetime) -> Iterator[datetime]:
        """Play on, stopping after each instant at which something happened."""
        while (at := self._next_time()) and at <= until:
            while self._next_time() == at:
                self.venue.apply(self._news[self._played][1], at)
                self._played += 1
            venues = (listing.venue for listing in self.venue.listings.values())
            self.venue.connections = dict.fromkeys(venues, self._played < len(self._news))
            yield at

    def skip(self, until: datetime) -> None:
        for _ in self.steps(until):
            pass

    def _next_time(self) -> datetime | None:
        return self._news[self._played][0] + self._shift if self._played < len(self._news) else None
