"""The runs in the snapshot store, from which a restarted simulator goes on."""

import json
import logging
import zipfile
from dataclasses import dataclass

from plyodds_common.store.base import Store
from plyodds_common.store.keys import saved_key
from plyodds_simulator.monte_carlo.runs import Runs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SavedRuns:
    """An event's runs as they are stored, with what they were drawn from."""

    feed: int
    revision: int  # of the latest round that they knew
    fingerprint: str
    runs: Runs


async def save_runs(store: Store, event: str, saved: SavedRuns) -> None:
    heading = json.dumps(
        {"feed": saved.feed, "revision": saved.revision, "setting": saved.fingerprint}
    )
    await store.put(saved_key(event, "runs"), heading.encode() + b"\n" + saved.runs.to_bytes())


async def load_runs(store: Store, event: str) -> SavedRuns | None:
    content = await store.get(saved_key(event, "runs"))
    if content is None:
        return None
    heading, _, arrays = content.partition(b"\n")
    try:
        saved = json.loads(heading)
        runs = Runs.from_bytes(arrays)
        return SavedRuns(saved["feed"], saved["revision"], saved["setting"], runs)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        log.warning("The saved runs of %s cannot be read, so they are drawn again", event)
        return None
