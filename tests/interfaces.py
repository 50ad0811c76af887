"""All that programs can rely on, as one promise to a line.

`python -m tests.interfaces` adds new ones to released/promises.txt, from which none may go.
"""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import typer
from prometheus_client.metrics import MetricWrapperBase

import plyodds
from plyodds.cli.main import app
from plyodds_common.messages import topics
from plyodds_common.settings import Environment
from scripts.schemas import documents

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
                    if isinstance(each, MetricWrapperBase):
                        yield " ".join(("metric", each._name, each._type, *each._labelnames))
    for settings in Environment.__subclasses__():
        yield from (f"setting PLYODDS_{name.upper()}" for name in settings.model_fields)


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
    }


if __name__ == "__main__":
    RELEASED.write_text("\n".join(sorted({*RELEASED.read_text().splitlines(), *promises()})) + "\n")
