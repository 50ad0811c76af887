"""What is wrong now. Each problem is logged when it begins and ends, not each time it is met."""

import logging
from collections.abc import Hashable, Sequence

from plyodds_ingest import metrics

log = logging.getLogger(__name__)


class Problems:
    """One source's current problems, in words, by what each is about."""

    def __init__(self, source: str, quiet: bool = False) -> None:
        self._source, self._quiet = source, quiet
        self._now: dict[Hashable, str] = {}

    @property
    def current(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._now.values()))

    def begin(self, subject: Hashable, cause: object) -> None:
        metrics.FAULTS.labels(self._source).inc()
        if not self._quiet and str(cause) not in self._now.values():
            log.warning("%s", cause)
        self._now[subject] = str(cause)

    def replace(self, subject: Hashable, causes: Sequence[str], most: int = 3) -> None:
        """Several problems with one subject, as one line; none ends it."""
        if causes:
            more = f"; and {len(causes) - most} more" * (len(causes) > most)
            self.begin(subject, "; ".join(causes[:most]) + more)
        else:
            self.end(subject)

    def end(self, subject: Hashable) -> None:
        cause = self._now.pop(subject, None)
        if cause and not self._quiet and cause not in self._now.values():
            log.info("No longer so: %s", cause)
