"""Who is who: by FIDE id, then by the user's aliases, then by name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from plyodds_common.chess.names import name_key
from plyodds_common.chess.person_names import Likeness, is_nobody, likeness, person_name
from plyodds_common.tournament.model import Player


class Aliases:
    """The user's own names for teams and players, by the names that sources give them."""

    def __init__(self, aliases: Mapping[str, str] | None = None) -> None:
        given = (aliases or {}).items()
        self._as_written = dict(given)
        self._by_key = {_alias_key(theirs): ours for theirs, ours in given}

    def ours(self, name: str) -> str:
        """The name itself if it has no alias."""
        if not self._as_written:
            return name
        return self._as_written.get(name) or self._by_key.get(_alias_key(name), name)

    def renamed(self, player: Player) -> Player:
        name = self.ours(player.name)
        return player if name == player.name else player.model_copy(update={"name": name})


def _alias_key(name: str) -> str:
    return name_key(" ".join(person_name(name).words))


def same_person(one: Player, other: Player, loosest: Likeness = Likeness.TRANSLITERATED) -> bool:
    if one.fide_id and other.fide_id:
        return one.fide_id == other.fide_id
    return likeness(one.name, other.name) >= loosest and not is_nobody(one.name)


class PlayerIndex:
    """A list of players, in which to look up whom a source means.

    The default `loosest` suits a list that may lack the player, such as a rating list. In one
    that must hold them, such as a field or a squad, initials or a surname alone are safe too.
    """

    def __init__(
        self,
        players: Iterable[Player],
        aliases: Mapping[str, str] | None = None,
        loosest: Likeness = Likeness.TRANSLITERATED,
    ) -> None:
        self._aliases, self._loosest = Aliases(aliases), loosest
        self._by_id: defaultdict[int, list[Player]] = defaultdict(list)
        self._by_key: defaultdict[str, list[Player]] = defaultdict(list)
        for player in players:
            if player.fide_id:
                self._by_id[player.fide_id].append(player)
            for key in self._keys(player.name):
                self._by_key[key].append(player)

    def find(self, name: str, fide_id: int | None = None) -> Player | None:
        """None if nobody fits, or if several fit equally well."""
        found = self.candidates(name, fide_id)
        return found[0] if len(found) == 1 else None

    def candidates(self, name: str, fide_id: int | None = None) -> list[Player]:
        """Those with this id, or else those most like the name who have no other id."""
        if fide_id and fide_id in self._by_id:
            return list(self._by_id[fide_id])
        ours = self._aliases.ours(name)
        return self._named(ours, fide_id) or (self._named(name, fide_id) if ours != name else [])

    def _named(self, name: str, fide_id: int | None) -> list[Player]:
        near = {id(p): p for key in sorted(self._keys(name)) for p in self._by_key.get(key, ())}
        alike = [(likeness(name, player.name), player) for player in near.values()]
        best = max([self._loosest, *(level for level, _ in alike)])
        closest = [p for level, p in alike if level == best and not (fide_id and p.fide_id)]
        return [player for player in closest if player.name == name] or closest

    def _keys(self, name: str) -> set[str]:
        if is_nobody(name):
            return set()
        parts = person_name(name)
        by_word = self._loosest < Likeness.TRANSLITERATED
        return parts.keys | {word for word in parts.sounds if by_word and len(word) > 1}
