"""The odds of a game."""

from typing import Any, NamedTuple

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema


class Wdl(NamedTuple):
    """One number for each result: a White win, a draw and a Black win."""

    white: float
    draw: float
    black: float

    @property
    def score(self) -> float:
        """White's expected points."""
        return self.white + self.draw / 2

    def mirrored(self) -> "Wdl":
        """With the colours swapped."""
        return Wdl(self.black, self.draw, self.white)

    def minus(self, other: "Wdl") -> "Wdl":
        return Wdl(self.white - other.white, self.draw - other.draw, self.black - other.black)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        """In JSON and in its schema, this is a plain array of three numbers."""
        array = handler.generate_schema(tuple[float, float, float])
        return core_schema.no_info_after_validator_function(cls._make, array)
