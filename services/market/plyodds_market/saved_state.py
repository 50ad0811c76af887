"""What a market service keeps in the store, and takes from it after a restart."""

from plyodds_common.messages import Forecast, Game, JointOutcomes, Message, Price, Status
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key, snapshot_key


async def remember(store: Store, message: Message, awaited: dict[str, int]) -> None:
    """Or after a restart, a move that was never priced, or never came, would be unknown."""
    if isinstance(message, Game):
        kept = None if message.result == "*" else 1  # old moves would add up over an event
        moves = {"moves": message.moves[:kept], "clocks": message.clocks[:kept]}
        body = message.model_copy(update=moves).model_dump_json().encode()
        await store.put_field(cache_key(message.event, "positions"), message.game, body)
    elif isinstance(message, Status) and awaited:
        body = message.model_copy(update={"revisions": awaited}).model_dump_json().encode()
        await store.put(cache_key(message.event, "awaited"), body)


async def recall(store: Store, event: str) -> list[Message]:
    """The latest of everything, so that older messages still on the bus count for nothing."""
    games = await store.get_all(cache_key(event, "positions"))
    prices = await store.get_all(snapshot_key(event, "prices"))
    saved: list[Message] = [*map(Game.model_validate_json, games.values())]
    saved += map(Price.model_validate_json, prices.values())
    singles: dict[Key, type[Message]] = {
        snapshot_key(event, "status"): Status,
        cache_key(event, "awaited"): Status,
        snapshot_key(event, "forecast"): Forecast,
        cache_key(event, "outcomes"): JointOutcomes,
    }
    for key, kind in singles.items():
        if body := await store.get(key):
            saved.append(kind.model_validate_json(body))
    return saved
