"""Which rounds to follow, over which streams, and when to check each against an export."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from plyodds_ingest.lichess.wire import Tour, TourRound

# In polling intervals.
_QUIET = 3  # a stream that has sent no game for so long may have stalled
_RECONCILE = 12  # even a busy stream drops updates
_STALE = 9
_DELAY_LIFETIME = 30  # an organiser can change it during a round


def current_rounds(tour: Tour) -> list[TourRound]:
    """Those being played; or else the last that ended, and the next to begin."""
    rounds = tour.numbered_rounds()
    if ongoing := [each for each in rounds if each.wire.ongoing]:
        return ongoing
    last = max((at for at, each in enumerate(rounds) if each.wire.over), default=-1)
    return rounds[max(last, 0) : last + 2]


def share_streams(rounds: Sequence[TourRound], most: int) -> dict[str, frozenset[str]]:
    """The rounds to take from each stream. The first rounds have the top boards.

    If there are too few streams, the last is the group's. Rounds with none are polled.
    """
    rounds = sorted(rounds, key=lambda each: not each.wire.ongoing)
    group = rounds[most - 1].group if 0 < most < len(rounds) else None
    own = rounds[: most - bool(group)]
    streams = {f"/api/stream/broadcast/round/{r.wire.id}.pgn": frozenset([r.wire.id]) for r in own}
    if group:
        rest = frozenset(each.wire.id for each in rounds[len(own) :] if each.group == group)
        streams[f"/api/stream/broadcast/group/{group}.pgn"] = rest
    return streams


@dataclass
class FollowedRound:
    """A round that is being followed, and the state of its feed. Times are monotonic seconds."""

    round: TourRound
    priced: bool  # false for an earlier round, of which only the results are wanted
    leaving: bool = False  # it is let go after one more export
    streaming: bool = False
    streamed_at: float = -math.inf
    asked_at: float = -math.inf
    confirmed_at: float = -math.inf
    export_failed: bool = False
    delay: float | None = None  # as Lichess declares it; None until that has been read
    delay_read_at: float = -math.inf
    stalls: int = 0  # exports in a row that had news while the stream sent nothing

    def export_due(self, poll: float) -> float:
        if self.export_failed or self.leaving:
            return self.asked_at + poll
        if self.round.wire.over or not (self.round.wire.ongoing or self.streamed_at > 0):
            return self.asked_at + _RECONCILE * poll
        if self.stalls or not self.streaming:
            return self.asked_at + poll
        quiet = max(self.streamed_at, self.asked_at) + _QUIET * poll
        return min(quiet, self.asked_at + _RECONCILE * poll)

    def delay_due(self, now: float, poll: float) -> bool:
        wanted = self.priced and (self.delay is None or not self.round.wire.over)
        return wanted and now - self.delay_read_at >= _DELAY_LIFETIME * poll

    def current(self, now: float, poll: float) -> bool:
        """Whether what we hold of it can be believed. Keep-alives prove nothing."""
        if not self.round.wire.ongoing:
            return True
        if self.delay is None:  # its moves may be an hour old
            return False
        cut_off = self.export_failed and (self.stalls or not self.streaming)
        return not cut_off and now - self.confirmed_at < max(_STALE * poll, _STALE)
