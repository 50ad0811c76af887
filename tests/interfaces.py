"""All that programs can rely on, as one promise to a line.

`python -m tests.interfaces` adds new ones to released/promises.txt, from which none may go.
"""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path
from typing import get_args

import typer
from prometheus_client.metrics import MetricWrapperBase

import plyodds
from plyodds.cli.main import app
from plyodds.runtime.wiring import Wiring
from plyodds_common.bus.kafka_reader import group_id
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import topics
from plyodds_common.metrics import EventGauge
from plyodds_common.settings import Environment, Settings
from plyodds_common.store.keys import SnapshotName, snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.event_file import EventFile
from plyodds_dashboard.journal.export import flatten
from scripts.schemas import documents
from tests.support.deployment import ROOT

RELEASED = Path(__file__).with_name("released") / "promises.txt"
_SERVICES = ("common", "dashboard", "engine", "ingest", "market", "pricer", "simulator")


def kind(schema):
    if "anyOf" in schema:
        return " | ".join(sorted(map(kind, schema["anyOf"])))
    if "prefixItems" in schema:
        return f"({', '.join(map(kind, schema['prefixItems']))})"
    inner = schema.get("items") or schema.get("additionalProperties")
    name = schema.get("type") or schema.get("$ref", "any").rpartition("/")[2]
    return f"{name} of {kind(inner)}" if isinstance(inner, dict) else name


def fields(label, schemas):
    for name, schema in schemas.items():
        for field, own in schema.get("properties", {}).items():
            yield f"{label} {name}.{field}: {kind(own)}"
            for value in (v for each in own.get("anyOf", [own]) for v in each.get("enum", ())):
                yield f"{label} {name}.{field} can be {value}"


def messages(files):
    for topic in topics.ALL:
        schema = files[f"{topic.short_name}.json"]
        schemas = {schema["title"]: schema, **schema.get("$defs", {})}
        yield f"topic {topic.name}: {schema['title']}, in {topic.partitions} partitions"
        yield from fields("message", schemas)
        # A new field must have a default, or stored messages could not be read.
        for name, each in schemas.items():
            yield f"message {name} needs only {' '.join(sorted(each.get('required', ())))}"


def routes(api):
    yield from fields("answer", api["components"]["schemas"])
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            yield f"route {method} {path}"
            yield from (f"route {path}?{p['name']}" for p in operation.get("parameters", ()))


def commands(command, words="plyodds"):
    yield f"command {words}"
    yield from (f"command {words} {flag}" for each in command.params for flag in each.opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{words} {name}")


def metrics_and_settings():
    for package in (import_module(f"plyodds_{name}") for name in _SERVICES):
        for module in pkgutil.iter_modules(package.__path__):
            if module.name in ("metrics", "settings"):
                for each in vars(import_module(f"{package.__name__}.{module.name}")).values():
                    for one in (each.each, each.whole) if isinstance(each, EventGauge) else [each]:
                        if isinstance(one, MetricWrapperBase):
                            yield " ".join(("metric", one._name, one._type, *one._labelnames))
    for settings in Environment.__subclasses__():
        yield from (f"setting PLYODDS_{name.upper()}" for name in settings.model_fields)


def redis_keys():
    for name in get_args(SnapshotName):
        yield f"redis {snapshot_key('EVENT', name).name}"


def export_columns():
    for topic in topics.ALL:
        columns, _ = flatten(topic, ())
        for place, name in enumerate(columns, start=1):
            yield f"export {topic.short_name} column {place}: {name}"


def consumer_groups():
    """Committed offsets hang on their names. A subscription that does not resume has no group."""
    sources = "".join(path.read_text() for path in ROOT.glob("services/*/plyodds_*/**/*.py"))
    named = re.findall(r'bus\.subscribe\("([\w-]+)"(?:\)|, (?!start))', sources)
    wiring = Wiring(bus := MemoryBus(), MemoryStore(), Settings())
    wiring.default_market(None)
    wiring.market(EventFile(polymarket=["any"]), None, True, "EVENT")
    named += (each.group for each in bus._subscriptions if each.start == "resume")
    yield from (f"group {group_id(name)}" for name in named)


def python_api():
    for name in plyodds.__all__:
        yield f"python {name}"
        if inspect.isfunction(function := getattr(plyodds, name)):
            yield from (f"python {name}({each})" for each in inspect.signature(function).parameters)


def promises():
    files = documents()
    return {
        *messages(files),
        *routes(files["openapi.json"]),
        *commands(typer.main.get_command(app)),
        *metrics_and_settings(),
        *python_api(),
        *redis_keys(),
        *export_columns(),
        *consumer_groups(),
    }


if __name__ == "__main__":
    RELEASED.write_text("\n".join(sorted({*RELEASED.read_text().splitlines(), *promises()})) + "\n")
