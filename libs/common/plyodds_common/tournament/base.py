"""What every record of an event is built on."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Self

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


class CompactModel(FrozenModel):
    """A record of which a service keeps thousands.

    Most of a model's size is its own set of the fields that were given, so these share one, of all.
    """

    def model_post_init(self, _: Any, /) -> None:
        object.__setattr__(self, "__pydantic_fields_set__", _every_field(type(self)))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that would be no different is the record itself."""
        if all(getattr(self, name) == value for name, value in (update or {}).items()):
            return self
        copy = super().model_copy(update=update, deep=deep)
        copy.model_post_init(None)
        return copy


@cache
def _every_field(kind: type[BaseModel]) -> set[str]:
    return set(kind.model_fields)
