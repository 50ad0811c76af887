"""Sorting an event's games into parts, such as its rapid, its blitz and its play-off."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from plyodds_common.chess.names import suggestion
from plyodds_common.chess.person_names import Likeness
from plyodds_common.errors import InputError
from plyodds_common.tournament.identity import Aliases, PlayerIndex
from plyodds_common.tournament.model import Player
from plyodds_ingest.individual.ties import Games
from plyodds_ingest.pgn.extra_games import are_copies, titled_extras
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.players import with_one_name_each

_MOST_TITLES = 4  # with more, Event tags name games or rounds, and not stages


@dataclass(frozen=True)
class Parts:
    """An event's games, with one name for each player. Each part counts its own rounds."""

    regular: list[list[PgnGame]]
    titled: list[PgnGame]  # as Armageddons or play-offs

    @property
    def every(self) -> list[PgnGame]:
        return [game for part in (*self.regular, self.titled) for game in part]


def in_parts(
    games: Games,
    aliases: Mapping[str, str],
    listed: Sequence[Player],
    by_title: bool,
    findings: Findings,
) -> Parts:
    """A file, or `by_title` an Event tag, begins a part if its rounds have been used before."""
    titled = titled_extras(games)
    by_title = by_title and len({game.tags.get("event") for game in games}) <= _MOST_TITLES
    sections: dict[object, int] = {}

    def in_section(game: PgnGame) -> PgnGame:
        key = (game.number in titled, game.part, by_title and game.tags.get("event"))
        return replace(game, part=sections.setdefault(key, len(sections)))

    games = [in_section(game) for game in sorted(games, key=lambda game: game.number in titled)]
    games = with_one_name_each(games, Aliases(aliases), False, findings)
    if listed:
        games = _as_listed(games, listed)
    by_section = defaultdict(list)
    for game in games:
        if game.number not in titled:
            by_section[game.part].append(game)
    parts: list[list[PgnGame]] = []
    for own in by_section.values():
        if parts and not _counts_anew(own, parts[-1]):
            parts[-1] += [replace(game, part=parts[-1][0].part) for game in own]
        else:
            parts.append(own)
    return Parts(parts, [game for game in games if game.number in titled])


def _counts_anew(games: Games, earlier: Games) -> bool:
    """Whether, in the rounds that both have, half of them have a player who was in another game."""
    seated = {(g.round_and_table[0], name): g for g in earlier for name in g.names - {"?"}}
    used = {number for number, _ in seated if number}

    def clashes(game: PgnGame) -> bool:
        others = (seated.get((game.round_and_table[0], name)) for name in game.names)
        return any(o and (o.names != game.names or not are_copies(o, game)) for o in others)

    found = [clashes(game) for game in games if game.round_and_table[0] in used]
    return 2 * sum(found) >= max(len(found), 1)


def _as_listed(games: Games, listed: Sequence[Player]) -> list[PgnGame]:
    index, names = PlayerIndex(listed, loosest=Likeness.SHORTENED), {"?": "?"}
    for game in games:
        for player in (game.white, game.black):
            if player.name not in names:
                if (found := index.find(player.name, player.fide_id)) is None:
                    hint = suggestion(player.name, (each.name for each in listed))
                    raise InputError(
                        f"{player.name}, of {game.brief}, is not among `players` "
                        f"(see [aliases]){hint}"
                    )
                names[player.name] = found.name
    return [
        g.with_tags({"White": names[g.white.name], "Black": names[g.black.name]}) for g in games
    ]
