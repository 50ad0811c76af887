"""What every record of an event is built on."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


def added(default: Any, **limits: Any) -> Any:
    """The default of a field that the first release lacked.

    While it has that value the field stays out of the model's repr, by which saved runs are keyed.
    """
    return Field(default=default, repr=False, **limits)


class FrozenModel(BaseModel):
    """An immutable record with no NaN or infinity in it."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        fields = type(self).model_fields
        for name, value in self:
            if fields[name].repr or value != fields[name].default:
                yield name, value
