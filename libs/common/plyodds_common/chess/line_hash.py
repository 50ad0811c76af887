"""Names for positions. A corrected move gives every later position a new name."""

from collections.abc import Sequence
from hashlib import blake2b


def line_hashes(start_fen: str | None, moves: Sequence[str]) -> list[str]:
    """One hash per ply, from ply 0, of the start position and the moves so far."""
    running = blake2b((start_fen or "startpos").encode(), digest_size=8)
    hashes = [running.hexdigest()]
    for move in moves:
        running.update(f" {move}".encode())
        hashes.append(running.hexdigest())
    return hashes
