"""FIDE's Berger tables, and which of them a round robin's games so far fit."""

from collections.abc import Iterator, Sequence

Game = tuple[str, str]  # White and Black
Table = list[list[Game]]  # by round

_REST = ""  # the opponent of whoever rests, in an odd field


def berger_table(names: Sequence[str], meetings: int, reordered: bool = False) -> Table:
    """For players in the order of their lots. Each further cycle reverses the colours.

    FIDE advises that the first cycle's last two rounds be `reordered`, so that nobody has one
    colour three times running.
    """
    lots = [*names, *[_REST] * (len(names) % 2)]
    circle, cycle = len(lots) - 1, []
    for played in range(circle):
        middle = played * len(lots) // 2 % circle
        games = [(middle, circle) if played % 2 == 0 else (circle, middle)]
        games += [((middle + n) % circle, (middle - n) % circle) for n in range(1, len(lots) // 2)]
        cycle.append([(lots[w], lots[b]) for w, b in games if _REST not in (lots[w], lots[b])])
    table = [
        [(b, w) if meeting % 2 else (w, b) for w, b in games]
        for meeting in range(meetings)
        for games in cycle
    ]
    if reordered:
        table[circle - 2 : circle] = table[circle - 1], table[circle - 2]
    return table


def fitting_tables(names: Sequence[str], meetings: int, listed: Table) -> tuple[list[Table], bool]:
    """The tables that hold every listed game in its round, and whether with its colours.

    The lots are the starting numbers, or else follow from the first two rounds.
    """
    if not any(listed):
        return [], False
    orders = (False, True) if meetings > 1 and len(names) > 4 else (False,)
    tables = [
        berger_table(lots, meetings, reordered)
        for lots in (names, *_lots_from(names, listed))
        for reordered in orders
    ]
    for as_listed in (tuple, frozenset):
        fits = [
            table
            for table in tables
            if all(
                {*map(as_listed, games)} <= {*map(as_listed, own)}
                for games, own in zip(listed, table, strict=False)
            )
        ]
        # Without colours, one round fits by chance too easily.
        if fits and (as_listed is tuple or sum(map(bool, listed)) > 1):
            return fits, as_listed is tuple
    return [], False


def _lots_from(names: Sequence[str], listed: Table) -> Iterator[list[str]]:
    """For each player who may hold the last lot n, the others' lots.

    n meets 1, who next meets 2, who had met n - 1, who next meets 3, and so on.
    """
    everyone = [*names, *[_REST] * (len(names) % 2)]
    opponents = [_opponents(everyone, games) for games in listed[:2]]
    if len(opponents) < 2 or any(len(each) < len(everyone) for each in opponents):
        return
    for last in [_REST] if len(names) % 2 else names:
        walk = [last]
        for step in range(len(everyone) - 1):
            walk.append(opponents[step % 2][walk[-1]])
        if len(set(walk)) == len(everyone):
            lots = [walk[1], *walk[2::2], *walk[:1:-2], last]
            yield lots[: len(names)]


def _opponents(everyone: Sequence[str], games: Sequence[Game]) -> dict[str, str]:
    """Two who are left over must have met each other."""
    met = {one: other for game in games for one, other in (game, game[::-1])}
    left = [name for name in everyone if name not in met]
    return met | dict(zip(left, left[::-1], strict=True)) if len(left) == 2 else met
