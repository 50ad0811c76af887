"""What the venues' wire formats have in common."""

from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

_LAST_SECOND = 2**33  # in the year 2242
_Blank = BeforeValidator(lambda value: None if value == "" else value)

Price = Annotated[Decimal, Field(ge=0, le=1)]
Size = Annotated[Decimal, Field(ge=0, le=10**15)]
MaybePrice = Annotated[Price | None, _Blank]
EpochSeconds = Annotated[int, Field(ge=0, le=_LAST_SECOND)]
EpochMs = Annotated[Annotated[int, Field(ge=0, le=1000 * _LAST_SECOND)] | None, _Blank]


class Wire(BaseModel):
    """Something as a venue sends it."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the reply'}: {first['msg']}"
