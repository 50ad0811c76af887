"""Who is still to meet whom: the next round of a Swiss, or all that is left of a fixed schedule."""

from collections import Counter
from itertools import combinations

from plyodds_common.tournament.model import Match, RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.pairing import pair_next_round

_GONE_AFTER = 2  # rounds missed in a row


def expected_teams(tournament: Tournament) -> set[str]:
    """Those who will be paired from now on: all but the ones that seem to have left."""
    recent = [sheet for sheet in tournament.rounds if sheet.matches][-_GONE_AFTER:]
    if len(recent) < _GONE_AFTER:
        return {team.name for team in tournament.teams}
    return set.union(*(sheet.present for sheet in recent))


def current_round(tournament: Tournament) -> RoundSheet:
    """The first unfinished round: as published if it has been, else as the rules pair it."""
    done = tournament.completed
    sheet = tournament.rounds[done] if done < len(tournament.rounds) else RoundSheet()
    if sheet.matches or done == tournament.rules.rounds:
        return sheet
    if tournament.rules.is_swiss:
        return pair_next_round(tournament, done, expected_teams(tournament) - set(sheet.unpaired))
    return rest_of_schedule(tournament.after_round(done))[0]


def rest_of_schedule(tournament: Tournament) -> list[RoundSheet]:
    """The rounds not yet published in a round robin or a match.

    The games owed are exact, and so are their colours once a pair has met. Their order is a
    guess, which moves the path by round and nothing else.
    """
    rules, names = tournament.rules, [team.name for team in tournament.teams]
    left = rules.rounds - len(tournament.rounds)
    meetings = {"round-robin": 1, "double-round-robin": 2}.get(rules.format, rules.rounds)
    whites = Counter((m.white, m.black) for sheet in tournament.rounds for m in sheet.matches)
    balance: Counter[str] = Counter()
    for (white, black), times in whites.items():
        balance.update({white: times, black: -times})
    rounds: list[list[Match]] = [[] for _ in range(left)]
    busy: list[Counter[str]] = [Counter() for _ in range(left)]
    for meeting in range(meetings if left else 0):
        for a, b in _circle_order(names):
            if whites[a, b] + whites[b, a] > meeting:
                continue
            owed = (whites[a, b], balance[a]) <= (whites[b, a], balance[b])
            white, black = (a, b) if owed else (b, a)
            whites[white, black] += 1
            balance.update({white: 1, black: -1})
            at = min(range(left), key=lambda r: busy[r][white] + busy[r][black])
            busy[at].update((white, black))
            rounds[at].append(Match(table=len(rounds[at]) + 1, white=white, black=black))
    return [RoundSheet(matches=tuple(matches)) for matches in rounds]


def _circle_order(names: list[str]) -> list[tuple[str, str]]:
    """Every pair, round by round as the circle method has them."""
    odd = len(names) - 1 + len(names) % 2
    pairs = sorted(
        combinations(range(len(names)), 2),
        key=lambda pair: (2 * pair[0] if pair[1] == odd else sum(pair)) % odd,
    )
    return [(names[a], names[b]) for a, b in pairs]
