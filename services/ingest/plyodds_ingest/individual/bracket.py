"""A knock-out's bracket, from those of its pairings that are known."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from plyodds_ingest.individual.ties import Misfit

Pair = frozenset[str]


@dataclass(frozen=True, eq=False)
class Branch:
    """Some players, of whom one goes through. Its halves meet to settle who."""

    seeds: dict[str, int]
    halves: tuple["Branch", ...] = ()  # the stronger first; a bye has one, and a player none

    @classmethod
    def joining(cls, *halves: "Branch") -> "Branch":
        seeds = {name: seed for half in halves for name, seed in half.seeds.items()}
        return cls(seeds, tuple(sorted(halves, key=lambda half: half.best)))

    @cached_property
    def best(self) -> int:
        return min(self.seeds.values())

    def levels(self) -> list[list["Branch"]]:
        """The meetings of each round, from the first, as they stand on the wall."""
        levels = [[self]]
        while levels[0][0].halves:
            levels.insert(0, [half for branch in levels[0] for half in branch.halves])
        return levels[1:]

    def slots(self, slot: int = 1, size: int = 1) -> Iterator[tuple[str, int]]:
        """The numbers under which the usual bracket, where 1 meets the last, is this one."""
        if not self.halves:
            yield min(self.seeds), slot
        for half, own in zip(self.halves, (slot, 2 * size + 1 - slot), strict=False):
            yield from half.slots(own, 2 * size)


def bracket(order: Sequence[str], rounds: Sequence[Collection[Pair]]) -> Branch:
    """Where pairings are lacking, the strongest in `order` meets the weakest, or has the bye."""
    branches = [Branch({name: seed}) for seed, name in enumerate(order)]
    depth = (len(order) - 1).bit_length()
    if len(rounds) > depth:
        raise Misfit(f"{len(rounds)} rounds are too many for a knock-out of {len(order)}")
    for at in range(depth):
        branch_of = {name: branch for branch in branches for name in branch.seeds}
        waiting, joined = dict.fromkeys(branches), []
        for pair in rounds[at] if at < len(rounds) else ():
            halves = {branch_of[name] for name in pair}
            if len(halves) < 2 or not halves <= waiting.keys():
                raise Misfit(
                    f"{' - '.join(sorted(pair))} cannot be a tie of a knock-out's round {at + 1}"
                )
            joined.append(Branch.joining(*halves))
            waiting = {branch: None for branch in waiting if branch not in halves}
        places = 2 ** (depth - at - 1) - len(joined)
        if places > len(waiting):
            raise Misfit(
                f"round 1 has {len(joined)} ties, so some players have byes and have yet to "
                "appear; list the whole field in `players`"
            )
        later = {name for pairs in rounds[at + 1 :] for pair in pairs for name in pair}
        rest = sorted(waiting, key=lambda branch: (later.isdisjoint(branch.seeds), branch.best))
        for place in range(places):
            joined.append(Branch.joining(rest[place], *rest[2 * places - 1 - place :][:1]))
        branches = joined
    return branches[0]
