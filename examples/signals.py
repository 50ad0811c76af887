"""Print each signal as it changes, and take it back when its lease runs out."""

import asyncio
import json
import os
from datetime import UTC, datetime
from typing import Any

from aiokafka import AIOKafkaConsumer


def verdict(signal: dict[str, Any]) -> str:
    if signal["withheld"]:
        return str(signal["withheld"])
    until = signal.get("valid_until")
    if until is None or datetime.fromisoformat(until) <= datetime.now(UTC):
        return "lapsed"
    return str(signal["actionable"] or "no edge")


async def main(topic: str, kafka: str) -> None:
    latest, printed = {}, {}
    async with AIOKafkaConsumer(topic, bootstrap_servers=kafka, auto_offset_reset="earliest") as c:
        while True:
            # A lease can run out in silence, so look again even if nothing comes.
            for records in (await c.getmany(timeout_ms=500)).values():
                latest |= {record.key: json.loads(record.value) for record in records}
            for key, s in latest.items():
                line = f"{s['origin']} {s['outcome']}: model {s['model']:.1%}, {verdict(s)}"
                if printed.get(key) != line:
                    print(line)
                    printed[key] = line


asyncio.run(main("plyodds.signals.v1", os.environ.get("PLYODDS_KAFKA", "127.0.0.1:9092")))
