"""The Olympiad's rules in plain Python, written to be read: the check on the compiled code."""

import random
from dataclasses import dataclass, field
from itertools import combinations, groupby

import networkx


@dataclass(eq=False)
class Team:
    number: int
    name: str
    points: int = 0
    colours: str = ""
    met: set = field(default_factory=set)
    had_free_point: bool = False
    rounds: list = field(default_factory=list)  # (opponent or None, game points)

    @property
    def balance(self):
        return self.colours.count("W") - self.colours.count("B")

    def barred(self, colour):
        after = self.balance + (1 if colour == "W" else -1)
        too_far = after > 2 if colour == "W" else after < -2
        return too_far or self.colours[-2:] == colour * 2


def record_match(white, black, white_gp, black_gp, forfeit=False):
    for team, other, own, against, colour in (
        (white, black, white_gp, black_gp, "W"),
        (black, white, black_gp, white_gp, "B"),
    ):
        team.met.add(other)
        team.rounds.append((other, own))
        team.points += 2 if own > against else 1 if own == against > 0 else 0
        team.colours += "" if forfeit else colour
        team.had_free_point |= forfeit and own > against


def record_bye(team):
    team.rounds.append((None, 2))
    team.points += 1
    team.had_free_point = True


def teams_after(tournament, rounds):
    teams = {team.name: Team(team.number, team.name) for team in tournament.teams}
    for sheet in tournament.rounds[:rounds]:
        for m in sheet.matches:
            record_match(teams[m.white], teams[m.black], m.white_gp, m.black_gp, m.forfeit)
        for name in sheet.byes:
            record_bye(teams[name])
        for name in teams.keys() - sheet.present:
            teams[name].rounds.append((None, 0))
    return list(teams.values())


def tiebreaks(team):
    results = sorted(
        (other.points, other.points * gp) if other else (-1, 0) for other, gp in team.rounds
    )
    counted = results[1:]
    return (
        team.points,
        sum(product for _, product in counted),
        sum(gp for _, gp in team.rounds),
        sum(max(points, 0) for points, _ in counted),
    )


def rank_order(team):
    return -team.points, team.number


def pair_round(present):
    """The (white, black) pairs and the team with the bye."""
    ranked, bye = sorted(present, key=rank_order), None
    if len(ranked) % 2:
        bye = next((team for team in reversed(ranked) if not team.had_free_point), ranked[-1])
        ranked.remove(bye)
    groups = [list(group) for _, group in groupby(ranked, key=lambda team: team.points)]
    at = next(at for at, group in enumerate(groups) if ranked[len(ranked) // 2] in group)
    median, above = groups[at], groups[:at]
    below = [group[::-1] for group in reversed(groups[at + 1 :])]
    spare_above = sum(map(len, above)) // 2
    for widening in range(len(ranked) // 2 + 1):
        top, downs = pair_side(above, median, min(widening, spare_above))
        bottom, ups = pair_side(below, median, max(widening - spare_above, 0))
        middle, left_over = pair_group(downs + ups, median, [], 0, from_the_end=ups)
        if not left_over:
            pairs = top + bottom + middle
            return [give_colours(a, b, table) for table, (a, b) in enumerate(pairs)], bye
    raise ValueError("no pairing without a rematch")


def pair_side(groups, median, extra_floater_pairs):
    pairs, floaters = [], []
    for at, group in enumerate(groups):
        nearer = sum(map(len, groups[at + 1 :])) + (len(floaters) + len(group)) % 2
        give_up = max(extra_floater_pairs - nearer // 2, 0)
        made, floaters = pair_group(floaters, group, [*groups, median][at + 1], give_up)
        pairs += made
    return pairs, floaters


def pair_group(floaters, own, next_group, give_up, from_the_end=()):
    pool = floaters + own
    can_meet = compatible if most_pairs(pool, compatible) == most_pairs(pool, unmet) else unmet
    wanted = max(most_pairs(pool, can_meet) - give_up, 0)
    free, pairs = list(pool), []

    def reachable(without, count):
        return most_pairs([team for team in free if team not in without], can_meet) >= count

    def pair(a, b):
        pairs.append((a, b))
        free.remove(a)
        free.remove(b)

    for floater in floaters:
        here = [team for team in (own[::-1] if floater in from_the_end else own) if team in free]
        options = [t for t in here if can_meet(floater, t)] or [
            t for t in here if unmet(floater, t)
        ]
        left = wanted - len(pairs) - 1
        partner = next((t for t in options if left >= 0 and reachable([floater, t], left)), None)
        if partner:
            pair(floater, partner)

    leavers = []
    while len(free) > 2 * (wanted - len(pairs)):
        order = [team for team in floaters + own[::-1] if team in free]

        def able(order=order):
            return (team for team in order if reachable([team], wanted - len(pairs)))

        fitting = (team for team in able() if team in floaters or fits(team, next_group))
        leavers.append(next(fitting, None) or next(able()))
        free.remove(leavers[-1])

    while free:
        half, first = len(free) // 2, free[0]
        options = free[half:] + free[half - 1 : 0 : -1]
        pair(
            first,
            next(t for t in options if can_meet(first, t) and reachable([first, t], half - 1)),
        )
    return pairs, [team for team in pool if team in leavers]


def fits(team, group):
    has_opponent = any(unmet(team, other) for other in group)
    return has_opponent and most_pairs([team, *group], unmet) == (len(group) + 1) // 2


def unmet(a, b):
    return b not in a.met


def may_have_white(a, b):
    return not a.barred("W") and not b.barred("B")


def compatible(a, b):
    return unmet(a, b) and (may_have_white(a, b) or may_have_white(b, a))


def most_pairs(teams, can_meet):
    dice = random.Random(0)
    for _ in range(20):  # a lucky shuffle is proof enough, and far quicker than a matching
        waiting = []
        for team in dice.sample(teams, len(teams)):
            partner = next((other for other in waiting if can_meet(team, other)), None)
            waiting = [t for t in waiting if t is not partner] if partner else [*waiting, team]
        if len(waiting) <= 1:
            return len(teams) // 2
    graph = networkx.Graph(pair for pair in combinations(teams, 2) if can_meet(*pair))
    return len(networkx.max_weight_matching(graph, maxcardinality=True))


def give_colours(a, b, table):
    if may_have_white(a, b) != may_have_white(b, a):
        return (a, b) if may_have_white(a, b) else (b, a)
    if a.balance != b.balance:
        return (a, b) if a.balance < b.balance else (b, a)
    for mine, theirs in zip(reversed(a.colours), reversed(b.colours), strict=False):
        if mine != theirs:
            return (a, b) if mine == "B" else (b, a)
    higher, lower = sorted((a, b), key=rank_order)
    if not higher.colours:
        has_white = table % 2 == 1
    else:
        has_white = higher.balance < 0 if higher.balance else higher.colours[-1] == "B"
    return (higher, lower) if has_white else (lower, higher)


def play_out(teams, rounds, score_odds, dice):
    """Play `rounds` more; `score_odds(white, black)` gives the odds of 0 to 8 half points."""
    for _ in range(rounds):
        pairs, bye = pair_round(teams)
        for white, black in pairs:
            (halves,) = dice.choices(range(9), score_odds(white, black))
            record_match(white, black, halves / 2, 4 - halves / 2)
        if bye:
            record_bye(bye)
    return sorted(teams, key=tiebreaks, reverse=True)
