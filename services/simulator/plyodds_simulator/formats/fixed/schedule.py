"""Every game of a round robin or a match, round by round: those listed, and those still owed."""

from collections import Counter
from itertools import combinations

from plyodds_common.tournament.model import Match, Tournament, forfeited_by


def whole_schedule(tournament: Tournament) -> list[list[Match]]:
    """The games that count, for each of the event's rounds."""
    listed = [sheet.matches for sheet in tournament.rounds]
    annulled = tournament.annulled
    return [
        [m for m in (*(listed[at] if at < len(listed) else ()), *owed) if not _has(m, annulled)]
        for at, owed in enumerate(unlisted_games(tournament))
    ]


def unlisted_games(tournament: Tournament) -> list[list[Match]]:
    """For each of the event's rounds, the games that `tournament.rounds` lacks.

    Which games are owed is exact, and so are their colours once a pair has met. A game goes where
    the published schedule has it; else in a past round that both players are missing from; else in
    a later round that is guessed, which moves the path by round and nothing else.
    """
    rules, names = tournament.rules, [team.name for team in tournament.teams]
    paired, last = len(tournament.rounds), rules.rounds
    rounds = [
        list(rules.schedule[at]) if paired <= at < len(rules.schedule) else [] for at in range(last)
    ]
    whites, balance = Counter[tuple[str, str]](), Counter[str]()
    busy = [Counter[str]() for _ in range(last)]

    def book(at: int, white: str, black: str) -> None:
        whites[white, black] += 1
        balance.update({white: 1, black: -1})
        busy[at].update((white, black))

    for at in range(last):
        for match in tournament.rounds[at].matches if at < paired else rounds[at]:
            book(at, match.white, match.black)
    for meeting in range(rules.meetings or last):
        for a, b in _circle_order(names):
            if whites[a, b] + whites[b, a] > meeting:
                continue
            owed = (whites[a, b], balance[a]) <= (whites[b, a], balance[b])
            white, black = (a, b) if owed else (b, a)
            missed = [at for at in range(paired) if not (busy[at][a] or busy[at][b])]
            choices = missed or range(min(paired, last - 1), last)
            at = min(choices, key=lambda r: busy[r][a] + busy[r][b])
            book(at, white, black)
            rounds[at].append(Match(table=len(rounds[at]) + 1, white=white, black=black))
    gone, annulled = tournament.withdrawn, tournament.annulled
    return [
        [forfeited_by(m, gone) if _has(m, gone) else m for m in own if not _has(m, annulled)]
        for own in rounds
    ]


def _has(match: Match, names: frozenset[str]) -> bool:
    return match.white in names or match.black in names


def _circle_order(names: list[str]) -> list[tuple[str, str]]:
    """Every pair, round by round as the circle method has them."""
    odd = len(names) - 1 + len(names) % 2
    pairs = sorted(
        combinations(range(len(names)), 2),
        key=lambda pair: (2 * pair[0] if pair[1] == odd else sum(pair)) % odd,
    )
    return [(names[a], names[b]) for a, b in pairs]
