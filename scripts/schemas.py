"""Write docs/schemas from the code: a JSON Schema for each topic, AsyncAPI and OpenAPI."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from plyodds_common.messages import topics
from plyodds_dashboard.http.api import build_api

FOLDER = Path(__file__).parent.parent / "docs" / "schemas"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def documents() -> dict[str, Any]:
    """By file name."""
    schemas = {f"{t.short_name}.json": _DIALECT | t.message.model_json_schema() for t in topics.ALL}
    return schemas | {"asyncapi.json": _asyncapi(), "openapi.json": build_api().openapi()}


def _asyncapi() -> dict[str, Any]:
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "plyodds", "version": version("plyodds")},
        "defaultContentType": "application/json",
        "servers": {"kafka": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": {topic.short_name: _channel(topic) for topic in topics.ALL},
        "operations": {
            topic.short_name: {
                "action": "receive" if topic is topics.REQUESTS else "send",
                "channel": {"$ref": f"#/channels/{topic.short_name}"},
            }
            for topic in topics.ALL
        },
    }


def _channel(topic: topics.Topic[Any]) -> dict[str, Any]:
    policy = {"cleanup.policy": ["compact" if topic.compacted else "delete"]}
    return {
        "address": topic.name,
        "messages": {topic.message.__name__: {"payload": {"$ref": f"./{topic.short_name}.json"}}},
        "bindings": {"kafka": {"partitions": topic.partitions, "topicConfiguration": policy}},
    }


if __name__ == "__main__":
    for name, document in documents().items():
        (FOLDER / name).write_text(json.dumps(document, indent=1) + "\n")
