"""One line of `plyodds doctor`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str
