"""An individual event as arbiters record it: a row for each player, a cell for each round."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import (
    MAX_ROUNDS,
    POINTS,
    Board,
    Match,
    Player,
    Result,
    RoundSheet,
    Rules,
    Team,
    Tournament,
    game_id,
)

_RESULTS: dict[tuple[float | None, float | None], Result] = {
    (None, None): "*",
    **{points: result for result, points in POINTS.items()},
}


@dataclass(frozen=True)
class Entry:
    """One player's round: a game, or with no opponent a bye or an absence."""

    opponent: int | None = None  # by starting number
    white: bool | None = None  # a forfeit may have no colours
    points: float | None = 0  # None while the game has no result, or in a blank cell
    forfeit: bool = False
    requested: bool = False  # a full-point bye that is not the pairer's
    table: int | None = None


@dataclass(frozen=True)
class PlayerRow:
    """A player's line in a crosstable."""

    number: int
    player: Player
    entries: Sequence[Entry] = ()  # by round; those that are left off are absences
    federation: str | None = None
    rank: int | None = None

    def entry(self, number: int) -> Entry:
        return self.entries[number - 1] if number <= len(self.entries) else Entry()


@dataclass(frozen=True)
class Crosstable:
    """The players and results of an individual event, with what its source says of it."""

    rows: Sequence[PlayerRow]
    title: str | None = None
    year: int | None = None
    rounds: int | None = None  # in all
    round_robin: bool | None = None
    time_control: str | None = None
    first_has_white: bool | None = None  # the top seed, in round 1
    warnings: Sequence[str] = field(default_factory=list)

    @property
    def paired(self) -> int:
        return max(
            (n for row in self.rows for n, each in enumerate(row.entries, 1) if each.opponent),
            default=0,
        )

    def tournament(self, rules: Rules) -> Tournament:
        rows = {row.number: row for row in sorted(self.rows, key=lambda row: row.number)}
        players = _players(self.rows)
        teams = tuple(
            Team(name=players[n].name, number=n, federation=row.federation, squad=(players[n],))
            for n, row in rows.items()
        )
        scores = dict.fromkeys(rows, 0.0)
        sheets = []
        for number in range(1, self.paired + 1):
            sheets.append(_sheet(number, rows, players, scores))
            for row in self.rows:
                scores[row.number] += row.entry(number).points or 0
        # Ranks that were published during a round are neither round's.
        last = max((at for at, sheet in enumerate(sheets) if _has_been_played(sheet)), default=-1)
        if last >= 0 and sheets[last].finished:
            ranks = {players[n].name: row.rank for n, row in rows.items() if row.rank}
            sheets[last] = sheets[last].model_copy(update={"ranks": ranks})
        if rules.is_swiss and self.paired < (rules.plan[0].rounds or MAX_ROUNDS):
            sheets += _announced(self.paired + 1, rows, players)
        return Tournament(rules, teams, tuple(sheets))


def _announced(
    number: int, rows: Mapping[int, PlayerRow], players: Mapping[int, Player]
) -> list[RoundSheet]:
    """The round to be paired next, if it is already said who will sit it out."""
    stated = {
        own: row
        for own, row in rows.items()
        if number <= len(row.entries) and row.entry(number).points is not None
    }
    return [_sheet(number, stated, players, {})] if stated else []


def _has_been_played(sheet: RoundSheet) -> bool:
    return any(match.finished and not match.forfeit for match in sheet.matches)


def _players(rows: Sequence[PlayerRow]) -> dict[int, Player]:
    """Each is a team of one. Namesakes are told apart by their starting numbers."""
    times = Counter(row.player.name for row in rows)
    players = {}
    for row in rows:
        name = row.player.name + f" ({row.number})" * (times[row.player.name] > 1)
        players[row.number] = row.player.model_copy(update={"name": name, "team": name})
    return players


def _sheet(
    number: int,
    rows: Mapping[int, PlayerRow],
    players: Mapping[int, Player],
    scores: Mapping[int, float],
) -> RoundSheet:
    entries = {own: row.entry(number) for own, row in rows.items()}
    pairs = [pair for own in entries if (pair := _pair(number, own, entries, players))]

    def board_order(pair: tuple[int, int]) -> tuple[float, ...]:
        """FIDE's C.04.2: by the leader's score, then the sum of both, then the leader's number."""
        leader = min(pair, key=lambda each: (-scores[each], each))
        published = entries[leader].table or 0
        return published, -scores[leader], -sum(scores[each] for each in pair), leader

    matches = []
    for table, (white, black) in enumerate(sorted(pairs, key=board_order), start=1):
        points = entries[white].points, entries[black].points
        board = Board(
            board=1,
            game=game_id(number, table, 1),
            white=players[white],
            black=players[black],
            result=_RESULTS[points],
        )
        matches.append(
            Match(
                table=table,
                white=board.white.name,
                black=board.black.name,
                white_gp=points[0],
                black_gp=points[1],
                forfeit=entries[white].forfeit or entries[black].forfeit,
                boards=(board,),
            )
        )

    def idle(points: float, requested: bool = False) -> tuple[str, ...]:
        return tuple(
            players[own].name
            for own, each in entries.items()
            if not each.opponent and (each.points or 0, each.requested) == (points, requested)
        )

    return RoundSheet(
        matches=tuple(matches),
        byes=idle(1),
        full_point_byes=idle(1, requested=True),
        half_point_byes=idle(0.5),
        unpaired=idle(0),
    )


def _pair(
    number: int, own: int, entries: Mapping[int, Entry], players: Mapping[int, Player]
) -> tuple[int, int] | None:
    """White's and Black's numbers, from the lower one's row. Both rows must tell one story."""
    entry = entries[own]
    if entry.opponent is None:
        return None
    other, who = entries.get(entry.opponent), f"round {number}: {players[own].name}"
    if other is None or entry.opponent == own:
        raise InputError(f"{who} plays number {entry.opponent}, who is no other player on the list")
    rival = players[entry.opponent].name
    if other.opponent != own:
        raise InputError(f"{who} plays {rival}, whose own row says otherwise")
    if entry.white is not None and entry.white == other.white:
        raise InputError(f"{who} and {rival} both have {'White' if entry.white else 'Black'}")
    if (entry.points, other.points) not in _RESULTS:
        raise InputError(f"{who} and {rival} have results that do not fit together")
    if own > entry.opponent:
        return None
    has_black = entry.white is False or other.white
    return (entry.opponent, own) if has_black else (own, entry.opponent)
