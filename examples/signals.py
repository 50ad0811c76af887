import asyncio
import json
import os

from aiokafka import AIOKafkaConsumer


async def main(topic: str, kafka: str) -> None:
    async with AIOKafkaConsumer(topic, bootstrap_servers=kafka, auto_offset_reset="earliest") as c:
        async for s in (json.loads(record.value) async for record in c):
            verdict = s["withheld"] or s["actionable"] or "no edge"
            print(f"{s['origin']} {s['outcome']}: model {s['model']:.1%}, {verdict}")


asyncio.run(main("plyodds.signals.v1", os.environ.get("PLYODDS_KAFKA", "127.0.0.1:9092")))
