"""A knock-out's bracket: who can meet whom, and in which round."""

from collections.abc import Mapping, Sequence

from plyodds_common.tournament.model import RoundSheet

Lines = list[str | None]


def bracket_lines(seeds: Mapping[int, str], sheets: Sequence[RoundSheet]) -> Lines:
    """The first round from top to bottom. Neighbours meet, and None is a bye.

    Published pairings and byes come first. Of the other parts of the bracket, the one with the
    best seed meets the one with the worst, and so on inwards.
    """
    rounds = (max(seeds) - 1).bit_length()
    parts: list[Lines] = [[seeds.get(seed)] for seed in range(1, 2**rounds + 1)]
    for played in range(rounds):
        sheet = sheets[played] if played < len(sheets) else RoundSheet()
        parts = [parts[a] + parts[b] for a, b in sorted(_meetings(parts, sheet))]
    return parts[0]


def _meetings(parts: Sequence[Lines], sheet: RoundSheet) -> list[tuple[int, int]]:
    part_of = {name: at for at, lines in enumerate(parts) for name in lines}
    free, pairs = set(range(len(parts))), []

    def join(one: int | None, other: int | None) -> None:
        if one in free and other in free - {one}:
            free.difference_update((one, other))
            pairs.append((min(one, other), max(one, other)))

    for match in sheet.matches:
        join(part_of.get(match.white), part_of.get(match.black))
    resting = [part_of[name] for name in sheet.byes if name in part_of]
    empty = {at for at, lines in enumerate(parts) if not any(lines)}
    for at in resting:
        if len(parts) - 1 - at in empty:
            join(at, len(parts) - 1 - at)
    for at in resting:
        join(at, max(empty & free, default=None))
    left = sorted(free)
    return pairs + list(zip(left[: len(left) // 2], left[::-1], strict=False))
