"""A journal's topics as data frames."""

from pathlib import Path
from typing import Any

import polars as pl

from plyodds_common.messages.topics import Topic
from plyodds_dashboard.journal.export import journal_rows

_TIME = pl.Datetime("us", "UTC")
_KINDS = {"number": pl.Float64(), "integer": pl.Int64(), "boolean": pl.Boolean()}
# Columns that an export works out, which no message declares.
_DERIVED = {
    **dict.fromkeys(("edge", "clock", "white_clock", "black_clock"), pl.Float64()),
    **dict.fromkeys(("round", "white_rating", "black_rating"), pl.Int64()),
}


def journal_frame(folder: Path, topic: Topic[Any], event: str | None) -> pl.DataFrame:
    """A column with no values still has its type, so that one notebook serves every run."""
    columns, rows = journal_rows(folder, topic, event)
    frame = pl.DataFrame(list(rows), columns, orient="row", infer_schema_length=None)
    declared = _declared(topic) | _DERIVED
    return frame.with_columns(_typed(frame[name], declared.get(name)) for name in columns)


def _typed(column: pl.Series, declared: pl.DataType | None) -> pl.Series:
    if column.dtype == pl.Null:
        return column.cast(declared or pl.String())
    return column.str.to_datetime("%+", time_zone="UTC") if declared == _TIME else column


def _declared(topic: Topic[Any]) -> dict[str, pl.DataType]:
    """The fields of its message, and of what that holds, that are not text."""
    schema = topic.message.model_json_schema()
    return {
        name: kind
        for model in (*schema.get("$defs", {}).values(), schema)
        for name, field in model.get("properties", {}).items()
        for form in field.get("anyOf", [field])
        if (kind := _TIME if form.get("format") == "date-time" else _KINDS.get(form.get("type")))
    }
