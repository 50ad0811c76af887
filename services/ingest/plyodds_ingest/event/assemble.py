"""An event's tournament, from the best source that it has, checked against its format."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from plyodds_common.chess.names import name_key, suggestion
from plyodds_common.chess.person_names import Likeness
from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.identity import Aliases, PlayerIndex
from plyodds_common.tournament.model import (
    Match,
    Player,
    Tournament,
)
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.event import absences
from plyodds_ingest.event.opening import read_opening
from plyodds_ingest.event.overrides import Overrides, with_results
from plyodds_ingest.event.rules import fitted, stated_rules
from plyodds_ingest.event.seating import Roster, Seating, seat
from plyodds_ingest.event.seeding import seeded
from plyodds_ingest.event.speed import with_time_control
from plyodds_ingest.individual.later_stages import with_later_stages
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.squads import with_players, with_ratings
from plyodds_ingest.trf.crosstable import Crosstable


@dataclass(frozen=True)
class Assembled:
    """A tournament, and the games that it is made of or that were played on its boards."""

    tournament: Tournament
    games: Sequence[PgnGame]  # under the tournament's own names and round numbers
    seats: Mapping[str, PgnGame]  # by the id of their boards
    swapped: Collection[str]  # boards whose colours are not the line-up's
    warnings: Sequence[str]
    numbers_known: bool
    left_over: int  # games that are taken for tie-breaks of which the rules know nothing


def assemble(
    path: Path,
    file: EventFile,
    games: Sequence[PgnGame],
    record: OfficialRecord | Crosstable | None,
    year: int | None,
    with_age: Callable[[Player], Player],
) -> Assembled:
    findings = Findings()
    table = record.crosstable if isinstance(record, OfficialRecord) else record
    if table and not file.states_rules:
        file = file.model_copy(update={"format": _format_of(table)})
    with _about(path):
        rules = stated_rules(file, year, table, games)
    with _about(file.pgn[0] if len(file.pgn) == 1 and not file.has_official_source else path):
        opening = read_opening(file, games, record, rules, findings)
    tournament = opening.tournament
    if file.ratings:
        tournament = with_ratings(tournament, file.ratings, file.aliases)
    with _about(path):
        tournament = fitted(tournament, file.rounds, findings)
    if file.playoff_winner:
        winner = {"playoff_winner": _entrant(path, file, tournament, file.playoff_winner)}
        tournament = replace(tournament, rules=tournament.rules.model_copy(update=winner))
    control = file.time_control or (table.time_control if table else None)
    tournament = with_time_control(tournament, control, opening.games, findings)
    numbers_known = opening.numbered
    if not numbers_known:
        tournament, numbers_known = seeded(tournament, opening.games)
    seats, swapped = dict(opening.seats), set[str]()
    if not seats:
        seatings = _seatings(
            tournament, opening.games, file.aliases if opening.official else {}, findings
        )
        seats = {name: game for seating in seatings for name, game in seating.games.items()}
        swapped = {name for seating in seatings for name in seating.swapped}
        tournament = _with_results_of_games(tournament, seatings)
    overrides = Overrides.of(file.overrides)
    tournament = _with_absences(path, file, overrides.applied(tournament), seats, findings)
    if not (opening.official and tournament.rules.has_teams):
        absences.note_missing_games(tournament, findings)
    if findings.extras and not rules.has_teams:
        has_moves = any(not game.unplayed for game in games)
        tournament, later = with_later_stages(tournament, has_moves, findings)
        tournament, seats = overrides.applied(tournament), seats | later
    return Assembled(
        with_players(tournament, with_age),
        [*opening.games, *seats.values()],
        seats,
        swapped,
        findings.warnings(),
        numbers_known,
        sum(not game.awaited for game in findings.extras.values()),
    )


def _with_absences(
    path: Path,
    file: EventFile,
    tournament: Tournament,
    seats: Mapping[str, PgnGame],
    findings: Findings,
) -> Tournament:
    begun = {name for name, game in seats.items() if not game.unplayed}
    withdrawn = file.withdrawn and [_entrant(path, file, tournament, n) for n in file.withdrawn]
    tournament = absences.with_schedule(tournament, begun)
    return absences.with_withdrawals(tournament, withdrawn, file.withdrawal_rule, begun, findings)


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """Name the file in an error that does not."""
    try:
        yield
    except InputError as error:
        raise (error if str(path) in str(error) else type(error)(f"{path}: {error}")) from None


def _format_of(table: Crosstable) -> str:
    if not table.round_robin:
        return "swiss"
    single = max(table.rounds or 0, table.paired) <= len(table.rows)
    return "round-robin" if single else "double-round-robin"


def _entrant(path: Path, file: EventFile, tournament: Tournament, written: str) -> str:
    """The player or team that the event file means by a name."""
    names, ours = [team.name for team in tournament.teams], Aliases(file.aliases).ours(written)
    found = [name for name in names if name == ours or name_key(name) == name_key(ours)]
    if not (found or tournament.rules.has_teams):
        field = PlayerIndex((Player(name=name) for name in names), loosest=Likeness.SHORTENED)
        found = [player.name for player in field.candidates(ours)]
    if ours not in found and len(found) != 1:
        cause = f"could be {' or '.join(found)}" if found else "is not in the field"
        hint = "" if found else suggestion(written, names)
        raise InputError(f"{path}: {written!r} {cause}{hint}")
    return ours if ours in found else found[0]


def _seatings(
    tournament: Tournament, games: Sequence[PgnGame], aliases: Mapping[str, str], findings: Findings
) -> list[Seating]:
    roster, by_round = Roster(tournament, aliases), defaultdict(list)
    for game in games:
        by_round[game.round_and_table[0]].append(game)
    seatings = [seat(n, s, by_round[n], roster) for n, s in enumerate(tournament.rounds, start=1)]
    for game in (game for seating in seatings for game in seating.unmatched):
        findings.add("Games fit no board; see `aliases`", game.brief)
    for game in by_round[None]:
        findings.add("Games with no round fit no board", game.brief)
    return seatings


def _with_results_of_games(tournament: Tournament, seatings: Sequence[Seating]) -> Tournament:
    """A past game's result counts where its board has none."""

    def finished(match: Match, seats: Mapping[str, PgnGame]) -> Match:
        open_boards = [b.game for b in match.boards if b.result == "*" and b.game in seats]
        return with_results(match, {name: seats[name].result for name in open_boards})

    rounds = tuple(
        each.sheet.model_copy(
            update={"matches": tuple(finished(m, each.games) for m in each.sheet.matches)}
        )
        for each in seatings
    )
    return replace(tournament, rounds=rounds)
