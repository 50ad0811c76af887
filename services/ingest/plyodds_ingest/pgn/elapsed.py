"""Rebuilding clock readings from the time that each move took (`%emt`)."""

from collections.abc import Sequence

from plyodds_common.chess.time_control import TimeControl


def clocks_from_elapsed(
    elapsed: Sequence[float | None], control: TimeControl | None
) -> list[float | None]:
    """A side's clock is unknown from its first move that has no time."""
    clocks: list[float | None] = [None] * len(elapsed)
    if not (control and control.periods) or control.periods[0].increment is None:
        return clocks
    for side in (0, 1):
        period, *later = control.periods
        left, made = float((side and control.black_seconds) or period.seconds), 0
        for ply in range(side, len(elapsed), 2):
            spent = elapsed[ply]
            if spent is None:
                break
            left, made = left - spent + (period.increment or 0), made + 1
            if made == period.moves:
                period, made = later.pop(0) if later else period, 0
                left += period.seconds
            clocks[ply] = left if left > 0 else None
    return clocks
