"""Giving each squad in a team PGN one name, by who plays for it as well as by its tags."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from plyodds_common.chess.names import name_key
from plyodds_common.chess.person_names import is_nobody, person_name
from plyodds_common.tournament.identity import Aliases
from plyodds_common.tournament.model import OLYMPIAD_BOARDS, Player
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame

_TAGS = ("WhiteTeam", "BlackTeam")


@dataclass(eq=False)
class _Squad:
    """Line-ups that are taken to be one team's. It begins as one side of one match."""

    tags: Counter[str] = field(default_factory=Counter)
    rounds: set[int] = field(default_factory=set)
    players: set[str] = field(default_factory=set)
    seats: list[tuple[int, str]] = field(default_factory=list)  # a game's number, and a tag's name

    @property
    def key(self) -> str:
        return name_key(self.tags.most_common(1)[0][0])

    def absorb(self, other: "_Squad") -> None:
        self.tags += other.tags
        self.rounds |= other.rounds
        self.players |= other.players
        self.seats += other.seats


def with_one_name_per_squad(
    games: Sequence[PgnGame], aliases: Aliases, findings: Findings
) -> list[PgnGame]:
    """A side with no team to be found, as in a bye, is left with an empty tag."""
    games = _with_missing_tags(games, aliases)
    squads = _by_tag(_line_ups(games), need_a_player=True)
    squads = _by_tag(_by_players(squads), need_a_player=False)
    tags: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for squad, name in _names(squads).items():
        for tag in squad.tags:
            if name_key(tag) != name_key(name):
                kind = "Squads are told apart by their players, where their tags do not fit"
                findings.add(kind, f"one tagged {tag!r} is named {name!r}")
        for number, tag in squad.seats:
            tags[number][tag] = name
    return [game.with_tags(tags[game.number]) for game in games]


def _person(player: Player) -> str:
    return "" if is_nobody(player.name) else " ".join(sorted(person_name(player.name).sounds))


def _with_missing_tags(games: Sequence[PgnGame], aliases: Aliases) -> list[PgnGame]:
    """A missing team is the one that meets the other side in that round, or else the player's."""

    def teams(game: PgnGame) -> list[str]:
        tags = (player.team or "" for player in (game.white, game.black))
        return ["" if is_nobody(tag) else aliases.ours(tag) for tag in tags]

    met: defaultdict[tuple[int | None, str], set[str]] = defaultdict(set)
    played_for: defaultdict[str, set[str]] = defaultdict(set)
    for game in games:
        white, black = teams(game)
        for player, own, other in ((game.white, white, black), (game.black, black, white)):
            if own and other:
                met[game.round_and_table[0], other].add(own)
            if own and _person(player):
                played_for[_person(player)].add(own)

    def completed(game: PgnGame) -> PgnGame:
        sides = teams(game)
        for side, player in enumerate((game.white, game.black)):
            if not sides[side]:
                known = met[game.round_and_table[0], sides[1 - side]] or played_for[_person(player)]
                sides[side] = min(known) if len(known) == 1 else ""
        return game.with_tags(dict(zip(_TAGS, sides, strict=True)))

    return [completed(game) for game in games]


def _line_ups(games: Iterable[PgnGame]) -> list[_Squad]:
    sides: defaultdict[object, _Squad] = defaultdict(_Squad)
    boards_seen: Counter[object] = Counter()
    for game in games:
        number, players = game.round_and_table[0] or 0, (game.white, game.black)
        keys = [name_key(player.team or "") for player in players]
        if (
            keys[0] == keys[1]
        ):  # two squads of one name meet, and each has White on every other board
            boards_seen[number, keys[0]] += 1
            odd = (game.number_tag("board") or boards_seen[number, keys[0]]) % 2
            keys[odd] += " again"
        for side, player in enumerate(players):
            if player.team:
                squad = sides[number, keys[side], keys[1 - side]]
                squad.tags[player.team] += 1
                squad.rounds.add(number)
                squad.players |= {_person(player)} - {""}
                squad.seats.append((game.number, _TAGS[side]))
    return _with_mistagged_boards(list(sides.values()))


def _with_mistagged_boards(line_ups: list[_Squad]) -> list[_Squad]:
    """A tag misspelt on one board makes two line-ups of the other side, which are really one."""
    by_round: defaultdict[object, list[_Squad]] = defaultdict(list)
    for each in line_ups:
        by_round[min(each.rounds), each.key].append(each)
    for first, *others in by_round.values():
        if others and sum(len(each.seats) for each in (first, *others)) <= OLYMPIAD_BOARDS:
            for other in others:
                first.absorb(other)
                line_ups.remove(other)
    return line_ups


def _by_tag(squads: Iterable[_Squad], need_a_player: bool) -> list[_Squad]:
    """Each joins the earlier squad of its name that has most of its players and is free."""
    joined, by_key = [], defaultdict[str, list[_Squad]](list)
    for squad in squads:
        free = [each for each in by_key[squad.key] if each.rounds.isdisjoint(squad.rounds)]
        best = max(free, key=lambda each: len(each.players & squad.players), default=None)
        if best and (best.players & squad.players or not need_a_player):
            best.absorb(squad)
        else:
            by_key[squad.key].append(squad)
            joined.append(squad)
    return joined


def _by_players(squads: Sequence[_Squad]) -> list[_Squad]:
    """Each joins a larger squad that has most of its players, if that one has room for it."""
    by_player: defaultdict[str, list[_Squad]] = defaultdict(list)
    absorbed = set()
    for squad in sorted(squads, key=lambda each: -len(each.seats)):
        shared = Counter(each for player in squad.players for each in by_player[player])
        best, players = shared.most_common(1)[0] if shared else (squad, 0)
        if 2 * players > len(squad.players) and _has_room(best, squad, players):
            best.absorb(squad)
            absorbed.add(squad)
        else:
            for player in squad.players:
                by_player[player].append(squad)
    return [squad for squad in squads if squad not in absorbed]


def _has_room(squad: _Squad, other: _Squad, shared_players: int) -> bool:
    full = len(squad.seats) + len(other.seats) > OLYMPIAD_BOARDS * len(squad.rounds | other.rounds)
    return not full and (shared_players > 1 or not squad.rounds.isdisjoint(other.rounds))


def _names(squads: Sequence[_Squad]) -> dict[_Squad, str]:
    """Each takes its commonest tag that no squad with a better claim has, or else is numbered."""
    names: dict[_Squad, str] = {}
    taken: set[str] = set()
    claims = [(times, squad, tag) for squad in squads for tag, times in squad.tags.items()]
    for _, squad, tag in sorted(claims, key=lambda claim: (-claim[0], len(claim[1].tags))):
        if squad not in names and name_key(tag) not in taken:
            names[squad] = tag
            taken.add(name_key(tag))
    for squad in (each for each in squads if each not in names):
        numbered = (f"{squad.tags.most_common(1)[0][0]} ({number})" for number in count(2))
        names[squad] = next(name for name in numbered if name_key(name) not in taken)
        taken.add(name_key(names[squad]))
    return names
