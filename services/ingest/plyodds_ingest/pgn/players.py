"""Giving each person in a PGN one name, and no two people the same one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

from plyodds_common.chess.person_names import Likeness, is_nobody, likeness, person_name
from plyodds_common.tournament.identity import Aliases
from plyodds_common.tournament.model import Player
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame

_MOST_COMPARED = 140  # spellings in a field or a squad; no real one has so many
_RATING_DRIFT = 200  # names that are only alike are one person's if the ratings are this close


@dataclass(frozen=True)
class _Appearance:
    """One side of one game."""

    game: PgnGame
    side: str  # White or Black
    player: Player  # after any alias
    opponent: str


@dataclass(frozen=True, eq=False)
class _Person:
    """Appearances that are taken to be by one player."""

    appearances: Sequence[_Appearance]
    fide_id: int | None

    @cached_property
    def spellings(self) -> Counter[str]:
        return Counter(each.player.name for each in self.appearances)

    @cached_property
    def ratings(self) -> set[int]:
        return {each.player.rating for each in self.appearances if each.player.rating}

    @cached_property
    def teams(self) -> set[str]:
        return {each.player.team for each in self.appearances if each.player.team}

    @cached_property
    def games(self) -> set[int]:
        return {each.game.number for each in self.appearances}

    @cached_property
    def opponents(self) -> dict[tuple[int, int], str]:
        """By part and round."""
        rounds = ((each, each.game.round_and_table[0]) for each in self.appearances)
        return {(each.game.part, number): each.opponent for each, number in rounds if number}

    def likeness_to(self, other: "_Person") -> Likeness:
        return max(likeness(a, b) for a, b in product(self.spellings, other.spellings))

    def overlaps(self, other: "_Person") -> bool:
        """Whether both are in one round, other than in two copies of one game."""
        return bool(self.games & other.games) or any(
            not likeness(self.opponents[number], other.opponents[number])
            for number in self.opponents.keys() & other.opponents.keys()
        )

    def has_other_details(self, other: "_Person") -> bool:
        details = ((self.ratings, other.ratings), (self.teams, other.teams))
        return any(own and theirs and own.isdisjoint(theirs) for own, theirs in details)


def with_one_name_each(
    games: Sequence[PgnGame], aliases: Aliases, in_teams: bool, findings: Findings
) -> list[PgnGame]:
    """The games with their players' names and ids made uniform. Nobody is named `?`."""
    tags: defaultdict[int, dict[str, str]] = defaultdict(dict)
    groups: defaultdict[str | None, list[_Appearance]] = defaultdict(list)
    for game in games:
        sides = (("White", game.white, game.black), ("Black", game.black, game.white))
        for side, player, opponent in sides:
            player = aliases.renamed(player)
            if is_nobody(player.name):
                tags[game.number][side] = "?"
            else:
                appearance = _Appearance(game, side, player, aliases.ours(opponent.name))
                groups[player.team if in_teams else None].append(appearance)
    for appearances in groups.values():
        people = _by_id_or_exact_name(appearances, findings)
        if len(people) <= _MOST_COMPARED:
            people = people if in_teams else _with_mistyped_ids_joined(people, findings)
            people = _joined_by_name(people, findings)
        for person, name in _names(people, distinct=not in_teams).items():
            for each in person.appearances:
                tags[each.game.number][each.side] = name
                if person.fide_id or each.player.fide_id:
                    tags[each.game.number][f"{each.side}FideId"] = str(person.fide_id or "")
    return [game.with_tags(tags[game.number]) for game in games]


def _by_id_or_exact_name(appearances: Sequence[_Appearance], findings: Findings) -> list[_Person]:
    people, without_id = [], []
    for fide_id, own in _grouped(appearances, "fide_id").items():
        holder = _holder_of_id(own, findings) if fide_id else []
        people += [_Person(holder, holder[0].player.fide_id)] if holder else []
        held = set(map(id, holder))
        without_id += [each for each in own if id(each) not in held]
    ids = Counter(name for person in people for name in person.spellings)
    for name, own in _grouped(without_id, "name").items():
        parts = [_Person(part, None) for part in _grouped(own, "rating", "team").values()]
        pairs = combinations(parts[:_MOST_COMPARED], 2)
        namesakes = ids[str(name)] > 1 or any(a.overlaps(b) for a, b in pairs)
        people += parts if namesakes else [_Person(own, None)]
    return people


def _holder_of_id(appearances: list[_Appearance], findings: Findings) -> list[_Appearance]:
    """All of them, unless the id was also given to someone who sat at another board."""
    by_name = (_Person(own, None) for own in _grouped(appearances, "name").values())
    usual, *others = sorted(by_name, key=lambda person: -len(person.appearances))
    held = list(usual.appearances)
    for other in others:
        alike = usual.likeness_to(other)
        names = f"{_usual_name(other)!r} and {_usual_name(usual)!r}"
        if alike < Likeness.REORDERED and usual.overlaps(other):
            findings.add("Players who share a FIDE id but play in one round are kept apart", names)
            continue
        if not alike:
            findings.add("Names that share a FIDE id are taken for one player", names)
        held += other.appearances
    return held


def _with_mistyped_ids_joined(people: Sequence[_Person], findings: Findings) -> list[_Person]:
    """Namesakes in a round robin are in the same rounds. Two ids that never are hide a slip."""
    kept: list[_Person] = []
    for person in sorted(people, key=lambda each: -len(each.appearances)):
        usual = next((each for each in kept if _has_mistyped_id(person, each)), None)
        if usual:
            case = f"{_usual_name(usual)} is {usual.fide_id}, and not {person.fide_id}"
            findings.add("One name has two FIDE ids, never in the same round", case)
            kept[kept.index(usual)] = _Person(
                [*usual.appearances, *person.appearances], usual.fide_id
            )
        else:
            kept.append(person)
    return kept


def _has_mistyped_id(rare: _Person, usual: _Person) -> bool:
    return (
        bool(rare.fide_id and usual.fide_id and rare.spellings.keys() & usual.spellings.keys())
        and bool(rare.opponents and len(usual.opponents) > 1)
        and not (rare.overlaps(usual) or rare.has_other_details(usual))
    )


def _grouped(appearances: Iterable[_Appearance], *fields: str) -> dict[object, list[_Appearance]]:
    groups = defaultdict(list)
    for each in appearances:
        values = tuple(getattr(each.player, name) for name in fields)
        groups[values if len(values) > 1 else values[0]].append(each)
    return groups


def _joined_by_name(people: list[_Person], findings: Findings) -> list[_Person]:
    """The surest likenesses first, so that `Holt` cannot join `Holt, Ada` to `Holt, Ben`."""
    for level in sorted(set(Likeness) - {Likeness.DIFFERENT}, reverse=True):
        while pairs := list(_sure_pairs(people, level)):
            for one, other in pairs:
                if level < Likeness.TRANSLITERATED:
                    names = f"{_usual_name(one)!r} and {_usual_name(other)!r}"
                    findings.add("Names that are alike are taken for one player", names)
                both = _Person([*one.appearances, *other.appearances], one.fide_id or other.fide_id)
                people = [both if each is one else each for each in people if each is not other]
    return people


def _sure_pairs(people: Sequence[_Person], level: Likeness) -> Iterator[tuple[_Person, _Person]]:
    """Pairs, none with a person in common, in which neither could as well be someone else."""
    by_key: defaultdict[str, list[_Person]] = defaultdict(list)
    for person in people:
        for key in _keys(person, level):
            by_key[key].append(person)
    partners: dict[_Person, list[_Person]] = {}
    for person in people:
        near = dict.fromkeys(each for key in _keys(person, level) for each in by_key[key])
        fitting = [each for each in near if each is not person and _may_be(person, each, level)]
        partners[person] = [each for each in fitting if not person.overlaps(each)] or fitting
    paired: set[_Person] = set()
    for one, other in ((each, partner) for each in people for partner in partners[each]):
        if paired.isdisjoint((one, other)) and one in partners[other]:
            rivals = ((a, rival) for a, b in ((one, other), (other, one)) for rival in partners[b])
            if all(a is rival or _may_be(a, rival, Likeness.MISSPELT) for a, rival in rivals):
                paired |= {one, other}
                yield one, other


def _keys(person: _Person, level: Likeness) -> list[str]:
    names = [person_name(spelling) for spelling in person.spellings]
    if level >= Likeness.TRANSLITERATED:
        return sorted({key for name in names for key in name.keys})
    return sorted({word for name in names for word in name.sounds if len(word) > 1})


def _may_be(one: _Person, other: _Person, loosest: Likeness) -> bool:
    if (one.fide_id and other.fide_id) or one.games & other.games:
        return False
    alike = one.likeness_to(other)
    if alike < loosest:
        return False
    if one.overlaps(other):  # either they are namesakes, or a Round tag is wrong
        return alike == Likeness.SAME and not one.has_other_details(other)
    gap = min((abs(a - b) for a, b in product(one.ratings, other.ratings)), default=0)
    return alike >= Likeness.TRANSLITERATED or gap <= _RATING_DRIFT


def _usual_name(person: _Person) -> str:
    """One that an alias gives, or else the commonest, or else the fullest."""
    aliased = {
        each.player.name
        for each in person.appearances
        if each.player.name != each.game.tags.get(each.side.lower())
    }
    return max(
        person.spellings,
        key=lambda name: (
            name in aliased,
            person.spellings[name],
            len("".join(person_name(name).words)),
            "," in name,
        ),
    )


def _names(people: Sequence[_Person], distinct: bool) -> dict[_Person, str]:
    """Standings go by name, so a namesake's id, or else federation or rating, is added to it."""
    names = {person: _usual_name(person) for person in people}
    holders: defaultdict[str, list[_Person]] = defaultdict(list)
    for person, name in names.items():
        holders[name].append(person)
    for name, namesakes in holders.items() if distinct else ():
        teams = {min(person.teams, default=None) for person in namesakes}
        for person in namesakes if len(namesakes) > 1 else ():
            team = min(person.teams, default=None) if len(teams) == len(namesakes) else None
            names[person] = f"{name} ({person.fide_id or team or max(person.ratings, default=0)})"
    return names
