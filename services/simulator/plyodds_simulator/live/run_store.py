"""What a simulator leaves in the store for an event's next owner: its runs, or that it rests."""

import json
import logging
import zipfile
from dataclasses import dataclass
from datetime import datetime

from plyodds_common.messages import Message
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


async def put_to_rest(store: Store, event: str, last_news: datetime) -> None:
    await store.put(saved_key(event, "runs:rests"), last_news.isoformat().encode())
    await store.delete(saved_key(event, "runs"))


async def wakes(store: Store, news: Message) -> bool:
    """Whether its event is awake once `news` is heard, which old news does not do."""
    key = saved_key(news.event, "runs:rests")
    if since := await store.get(key):
        if news.produced_at <= datetime.fromisoformat(since.decode()):
            return False
        await store.delete(key)
    return True
