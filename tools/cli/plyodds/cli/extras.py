"""A clear word for when an optional library is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from plyodds_common.errors import InputError


@contextmanager
def lab_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'this needs {error.name}, from the lab extra: in a clone, run pip install ".[lab]"'
        ) from error
