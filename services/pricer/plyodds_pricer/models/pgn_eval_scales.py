"""Bringing a file's %eval to the probe's scale. Stockfish's has changed from year to year."""

from collections.abc import Mapping

EvalScales = Mapping[int, float]  # by year: the size of a %eval beside the probe's score

_DECIDED = 5_000  # centipawns


def on_probe_scale(centipawns: int, year: int | None, scales: EvalScales) -> int:
    """Uses the nearest year that was measured; for an unknown year, the latest."""
    if not scales or abs(centipawns) > _DECIDED:
        return centipawns
    nearest = min(scales, key=lambda measured: abs(measured - (year or max(scales))))
    return round(centipawns / scales[nearest])
