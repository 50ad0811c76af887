"""An event's field and its opening stages, from the best source that it has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import MAX_TEAMS, Rules, Tournament
from plyodds_common.tournament.plan import stage_length
from plyodds_common.tournament.stages import Series
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.event.absences import refuse_one_player_as_two
from plyodds_ingest.event.seating import Roster
from plyodds_ingest.individual.ties import Misfit
from plyodds_ingest.individual.to_tournament import read_individual
from plyodds_ingest.pgn.extra_games import titled_extras, without_titled_extras
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.regular_games import regular_games
from plyodds_ingest.pgn.to_tournament import tournament_from_games, why_not_an_olympiad
from plyodds_ingest.tables.field import read_field
from plyodds_ingest.tables.squads import PlayerList, read_player_list, with_ratings
from plyodds_ingest.tables.to_tournament import read_tables
from plyodds_ingest.trf.crosstable import Crosstable

_SPELLINGS_EACH = 2  # on average, before a field is too large to be worth sorting out


@dataclass(frozen=True)
class Opening:
    """A tournament without any finals or play-offs, and its games at the event's own speed."""

    tournament: Tournament
    games: Sequence[PgnGame] = ()
    seats: Mapping[str, PgnGame] = field(default_factory=dict)  # empty if they are yet to be found
    numbered: bool = False  # otherwise its starting numbers only count the entrants
    official: bool = False


def read_opening(
    file: EventFile,
    games: Sequence[PgnGame],
    record: OfficialRecord | Crosstable | None,
    rules: Rules,
    findings: Findings,
) -> Opening:
    """Games that may be of later stages are set aside."""
    if record or file.tables:
        opening = _official(file, games, record, rules, findings)
    elif file.players and not games:
        listed = read_field(file.players, rules.has_teams)
        return Opening(Tournament(rules, listed.teams, ()), numbered=listed.numbered)
    else:
        tags = ("whiteteam", "blackteam") if rules.has_teams else ("white", "black")
        spellings = len({game.tags.get(tag) for game in games for tag in tags})
        if spellings > _SPELLINGS_EACH * MAX_TEAMS:
            raise InputError(f"a field of {spellings:,} is over the limit of {MAX_TEAMS}")
        if not rules.has_teams:
            return _of_players(file, games, rules, findings)
        regular = regular_games(games, file, findings)
        opening = Opening(tournament_from_games(regular, rules), regular.games)
    if not file.players:
        return opening
    return replace(opening, tournament=with_ratings(opening.tournament, file.players, file.aliases))


def _of_players(
    file: EventFile, games: Sequence[PgnGame], rules: Rules, findings: Findings
) -> Opening:
    if not games:
        raise InputError("it has no games yet; list its field in `players`")
    if rules.stages and not why_not_an_olympiad(games):
        raise Misfit(f"its games form team matches, and a {rules.kind} is for individuals")
    listed = read_field(file.players, in_teams=False) if file.players else None
    unseeded = file.ratings and rules.plan[0].kind == "knock-out"
    rated = (
        read_player_list(file.ratings, "rating", file.aliases)
        if file.ratings and unseeded
        else PlayerList([])
    )
    played = read_individual(games, rules, listed, file.aliases, rated.complete, findings)
    if file.withdrawn is None:
        refuse_one_player_as_two(played.tournament)
    sheets = (sheet for sheet in played.tournament.rounds if sheet.stage == 0)
    firsts = [played.seats[b.game] for s in sheets for m in s.matches for b in m.boards[:1]]
    return Opening(played.tournament, firsts, played.seats, played.numbered)


def _official(
    file: EventFile,
    games: Sequence[PgnGame],
    record: OfficialRecord | Crosstable | None,
    rules: Rules,
    findings: Findings,
) -> Opening:
    first = rules.plan[0]
    if first.kind == "knock-out" or first.tie != (Series(),):
        raise Misfit("tables hold one game a round, scored 1, ½ or 0; for these rules give a PGN")
    if rules.stages and isinstance(record, OfficialRecord) and not record.crosstable:
        raise Misfit(f"Chess-Results lists teams, and a {rules.kind} is for individuals")
    for warning in record.warnings if isinstance(record, Crosstable) else ():
        findings.note(warning)
    if record:
        tournament = record.tournament(rules)
    else:
        assert file.tables
        tournament = read_tables(file.tables, rules)
    if rules.has_teams:
        return Opening(tournament, without_titled_extras(games, findings), {}, True, True)
    roster, titled = Roster(tournament, file.aliases), titled_extras(games)
    last = (
        stage_length(first, len(tournament.teams)) if first.rounds or not rules.is_swiss else None
    )
    own = []
    for game in games:
        if game.number in titled or (last and (game.round_and_table[0] or 0) > last):
            findings.set_aside(roster.named(game))
        else:
            own.append(game)
    return Opening(tournament, own, numbered=True, official=True)
