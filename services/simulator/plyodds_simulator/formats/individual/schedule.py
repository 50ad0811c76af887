"""Every tie of a round robin or a match, round by round: those listed, and those still owed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from plyodds_common.tournament.model import Match
from plyodds_simulator.formats.individual.berger import Game, Table, berger_table, fitting_tables


@dataclass(frozen=True)
class Schedule:
    """The ties of each round of a round robin, and the rounds whose pairings are no guess."""

    rounds: list[list[Match]]
    known: frozenset[int]


def complete_schedule(
    names: Sequence[str], meetings: int, listed: Sequence[Sequence[Match]], paired: int
) -> Schedule:
    """`listed` has an entry for every round, and the first `paired` of them have begun.

    Which ties are owed is exact, and so are their colours once a pair has met. A tie goes where a
    Berger table that fits has it; else in a past round that both players are missing from; else in
    a later round that is guessed, which moves the path by round and nothing else.
    """
    rounds, last = [list(matches) for matches in listed], len(listed)
    games = [[(match.white, match.black) for match in matches] for matches in listed]
    fits, with_colours = fitting_tables(names, meetings, games)
    table = fits[0] if fits else berger_table(names, meetings)
    whites, balance = Counter[Game](), Counter[str]()
    busy = [Counter[str]() for _ in range(last)]

    def book(at: int, white: str, black: str) -> None:
        whites[white, black] += 1
        balance.update({white: 1, black: -1})
        busy[at].update((white, black))

    for at, own in enumerate(games):
        for game in own:
            book(at, *game)
    follows_table = len(table) <= last and (bool(fits) or not any(games))
    has_its_colours = follows_table and (with_colours or not fits)
    due = Counter[frozenset[str]]()
    for at, a, b in ((at, *game) for at, own in enumerate(table) for game in own):
        due[frozenset((a, b))] += 1
        if follows_table:
            if {(a, b), (b, a)} & set(games[at]):
                continue
        elif whites[a, b] + whites[b, a] >= due[frozenset((a, b))]:
            continue
        else:
            missed = [r for r in range(paired) if not (busy[r][a] or busy[r][b])]
            choices = missed or range(min(paired, last - 1), last)
            at = min(choices, key=lambda r: busy[r][a] + busy[r][b])
        in_turn = has_its_colours or (whites[a, b], balance[a]) <= (whites[b, a], balance[b])
        white, black = (a, b) if in_turn else (b, a)
        book(at, white, black)
        rounds[at].append(Match(table=len(rounds[at]) + 1, white=white, black=black))
    guessed = {at for at in range(paired, last) if len(listed[at]) < len(rounds[at])}
    if len(names) == 2 or len(guessed) == 1:
        guessed = set()
    elif follows_table and fits:
        guessed = {at for at in guessed if not _agree(fits, at)}
    return Schedule(rounds, frozenset(range(last)) - guessed)


def _agree(tables: Sequence[Table], at: int) -> bool:
    return len({frozenset(map(frozenset, table[at])) for table in tables}) == 1
