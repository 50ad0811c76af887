import asyncio
import json
import os

from aiokafka import AIOKafkaConsumer


async def main() -> None:
    kafka = {"bootstrap_servers": os.environ.get("PLYODDS_KAFKA", "127.0.0.1:9092")}
    async with AIOKafkaConsumer(
        "plyodds.signals.v1", auto_offset_reset="earliest", **kafka
    ) as feed:
        async for record in feed:
            s = json.loads(record.value)
            verdict = s["withheld"] or s["actionable"] or "no edge"
            print(f"{s['origin']} {s['outcome']}: model {s['model']:.1%}, {verdict}")


asyncio.run(main())
