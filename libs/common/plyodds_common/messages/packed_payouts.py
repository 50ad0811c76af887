"""Writing a table of payouts as the text that `JointOutcomes` carries, and reading it back."""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from plyodds_common.messages.portfolio import JointOutcomes

_PARTS = 240  # of a dollar, so that the usual ways of splitting one are exact


def as_bytes(payouts: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.rint(payouts * _PARTS).astype(np.uint8)


def pack(payouts: NDArray[np.uint8]) -> str:
    """From [bet, way]."""
    return base64.b64encode(zlib.compress(payouts.tobytes())).decode()


def unpack(joint: JointOutcomes) -> NDArray[np.float64]:
    """Dollars [bet, way]."""
    parts = np.frombuffer(zlib.decompress(base64.b64decode(joint.payouts)), np.uint8)
    return parts.reshape(len(joint.bets), len(joint.weights)) / _PARTS
