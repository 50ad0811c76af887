"""What is wrong now. Each problem is logged when it begins and ends, not each time it is met."""

import logging
from collections.abc import Hashable

from plyodds_ingest import metrics

log = logging.getLogger(__name__)


class Problems:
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

    def end(self, subject: Hashable) -> None:
        cause = self._now.pop(subject, None)
        if cause and not self._quiet and cause not in self._now.values():
            log.info("No longer so: %s", cause)
