"""One line of `plyodds doctor`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """The outcome of one check."""

    subject: str
    ok: bool
    detail: str
