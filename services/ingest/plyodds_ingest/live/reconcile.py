"""Reconciling an event from its official record, its broadcast and the user's overrides."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from plyodds_common.messages import Play
from plyodds_common.tournament.identity import same_person
from plyodds_common.tournament.model import (
    Board,
    Match,
    Player,
    Result,
    RoundSheet,
    Rules,
    Tournament,
)
from plyodds_common.tournament.plan import stage_length
from plyodds_common.tournament.stages import Series
from plyodds_ingest.event.overrides import Overrides, with_results, with_score
from plyodds_ingest.event.seating import Roster, Seating, board_play, pairings_of, seat
from plyodds_ingest.games.tracker import GameObservation
from plyodds_ingest.individual.later_stages import with_later_stages
from plyodds_ingest.individual.swiss import loose_tables
from plyodds_ingest.live.broadcast_state import Relayed
from plyodds_ingest.live.known_tournament import KnownTournament
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.squads import with_players

_WHOLE_ROUND = 0.9  # of the last round's matches; with fewer, a tour has still to come in


@dataclass(frozen=True)
class SeatedGame:
    """Where a game is published, and what is officially known of it."""

    game: str
    round: int
    board: Board | None = None
    rules: Rules | None = None
    series: Series | None = None
    table: int | None = None  # of a game that has no board


@dataclass
class ReconciledEvent:
    """A tournament with the broadcast's results in it, and where each game belongs."""

    tournament: Tournament | None = None
    seats: dict[str, SeatedGame] = field(default_factory=dict)  # by Lichess's id; orphans have none
    unrelayed: list[SeatedGame] = field(default_factory=list)
    swapped: set[str] = field(default_factory=set)
    orphans: set[str] = field(default_factory=set)  # by Lichess's id
    unmatched: list[Relayed] = field(default_factory=list)

    def rounds_wholly_in(self, official: Tournament) -> set[int]:
        """The rounds before the last to which the broadcast's games have added nothing."""
        sheets = zip(
            self.tournament.rounds if self.tournament else (), official.rounds[:-1], strict=False
        )
        return {n for n, (ours, its) in enumerate(sheets, start=1) if its.finished and ours == its}


@dataclass(frozen=True)
class Reconciler:
    """Puts a broadcast's games on a tournament's boards, with aliases and overrides."""

    aliases: Mapping[str, str]
    overrides: Overrides
    with_age: Callable[[Player], Player]
    has_ties: bool

    def reconciled(
        self,
        known: KnownTournament,
        official: bool,
        games: Sequence[Relayed],
        published: Collection[str],
    ) -> ReconciledEvent:
        """`known` is the official record, or else was made from the broadcast's own games."""
        reconciled, tournament = ReconciledEvent(), known.tournament
        if tournament and (official or tournament.rules.has_teams):
            tournament = self._by_names(tournament, official, games, published, reconciled)
            if not tournament.rules.has_teams:
                first = len(tournament.rounds)
                tournament, boards = _with_finals(tournament, games, self.aliases)
                tournament = self._by_ids(tournament, first, boards, games, reconciled)
        elif tournament:
            tournament = self._by_ids(tournament, 0, known.boards, games, reconciled)
        reconciled.tournament = tournament
        loose = [
            e
            for e in games
            if e.play and not (e.id in reconciled.seats or e.id in reconciled.orphans)
            if e.regular or not (self.has_ties and e.game.awaited)  # it may never be needed
        ]
        reconciled.orphans |= {each.id for each in loose if _left_behind(each, loose)}
        reconciled.seats |= _loose_seats([e for e in loose if e.id not in reconciled.orphans])
        return reconciled

    def _by_names(
        self,
        known: Tournament,
        official: bool,
        games: Sequence[Relayed],
        published: Collection[str],
        reconciled: ReconciledEvent,
    ) -> Tournament:
        """Seat the games of the regular rounds by who plays them."""
        by_round: defaultdict[int, list[Relayed]] = defaultdict(list)
        for each in games:
            by_round[each.round if each.regular else 0].append(each)
        rules, roster, sheets = known.rules, Roster(known, self.aliases), list[RoundSheet]()
        for number in range(1, stage_length(rules.plan[0], len(known.teams)) + 1):
            listed = official and number <= len(known.rounds)
            own = [each.game for each in by_round[number]]
            sheet = known.rounds[number - 1] if listed else _relayed(known, number, own, roster)
            if not (listed or _whole(sheet, sheets, known)):
                break
            seating = seat(number, sheet, own, roster)
            names = _names(seating, by_round[number], listed, published)
            sheets.append(self._settled(number, seating, names, rules))
            latest = number == len(known.rounds) or any(e.play for e in by_round[number])
            _note(reconciled, number, seating, names, by_round[number], rules, latest)
        return replace(known, rounds=tuple(sheets))

    def _by_ids(
        self,
        known: Tournament,
        first: int,
        boards: Mapping[str, str],
        games: Sequence[Relayed],
        reconciled: ReconciledEvent,
    ) -> Tournament:
        """Seat the games of the rounds after the `first` so many, which were made of them."""
        rules, sheets = known.rules, list(known.rounds[:first])
        relayed = {each.id: each for each in games}
        for number, sheet in enumerate(known.rounds[first:], start=first + 1):
            if number == len(known.rounds) and not _whole(sheet, sheets, known):
                break
            matches = []
            for made in sheet.matches:
                match = _with_latest_results(_renamed(made, boards), relayed, rules, sheet.stage)
                matches.append(match)
                for board in match.boards:
                    if board.game in relayed and relayed[board.game].play:
                        series = rules.series_of(match, board, sheet.stage)
                        unofficial = board.model_copy(update={"result": "*"})
                        place = SeatedGame(board.game, number, unofficial, rules, series)
                        reconciled.seats[board.game] = place
            sheet = sheet.model_copy(update={"matches": tuple(matches)})
            sheets.append(self.overrides.on_sheet(number, sheet, rules))
        return replace(known, rounds=tuple(sheets))

    def report(self, place: SeatedGame, relayed: Relayed | None) -> GameObservation:
        play = relayed.play if relayed else None
        if place.board and place.rules:
            play = board_play(place.board, play, place.rules, place.series)
        assert play
        if place.table:
            play = play.model_copy(update={"table": place.table})
        return GameObservation(
            game=place.game,
            round=place.round,
            play=self._with_ages(play),
            broadcast=relayed.game.result if relayed else "*",
            official=place.board.result if place.board else "*",
            override=self.overrides.games.get(place.game),
            relayed=relayed is not None,
        )

    def _with_ages(self, play: Play) -> Play:
        sides = {"white": self.with_age(play.white), "black": self.with_age(play.black)}
        return play.model_copy(update=sides)

    def _settled(
        self, number: int, seating: Seating, names: Mapping[str, str], rules: Rules
    ) -> RoundSheet:
        """The broadcast's results stand in for those that are not yet official."""
        matches = []
        for match in seating.sheet.matches:
            early: dict[str, Result] = {
                board.game: seating.games[board.game].result
                for board in match.boards
                if board.result == "*" and board.game in seating.games
            }
            match = _renamed(with_results(match, early), names) if early or names else match
            if not match.finished and (score := rules.score_of(match, seating.sheet.stage)):
                match = with_score(match, score, provisional=bool(early))
            matches.append(match)
        sheet = seating.sheet.model_copy(update={"matches": tuple(matches)})
        return self.overrides.on_sheet(number, sheet, rules)


def _loose_seats(games: Sequence[Relayed]) -> dict[str, SeatedGame]:
    seats = {}
    for number in {each.round for each in games}:
        own = [each for each in games if each.round == number]
        for each, table in zip(own, loose_tables([e.game for e in own]), strict=True):
            seats[each.id] = SeatedGame(each.id, number, table=table)
    return seats


def _relayed(known: Tournament, number: int, games: list[PgnGame], roster: Roster) -> RoundSheet:
    """The pairings that the broadcast shows of a Swiss, with the byes known from it."""
    if not known.rules.is_swiss:
        return RoundSheet()
    byes = known.rounds[number - 1].byes if number <= len(known.rounds) else ()
    return pairings_of(games, roster).model_copy(update={"byes": byes})


def _with_finals(
    official: Tournament, games: Sequence[Relayed], aliases: Mapping[str, str]
) -> tuple[Tournament, dict[str, str]]:
    """With the later stages, which only the broadcast has, and Lichess's ids of their boards."""
    roster, findings = Roster(official, aliases), Findings()
    last = stage_length(official.rules.plan[0], len(official.teams))
    for place, each in enumerate(games):
        if not each.regular or each.round > last:
            findings.set_aside(roster.named(replace(each.game, number=place)))
    tournament, seats = with_later_stages(official, True, findings)
    boards = {board: games[game.number].id for board, game in seats.items()}
    return (with_players(tournament, lambda player: player) if seats else official), boards


def _with_latest_results(
    match: Match, relayed: Mapping[str, Relayed], rules: Rules, stage: int
) -> Match:
    """They differ only while the broadcast makes no tournament, and an older one stands in."""
    results = {b.game: relayed[b.game].game.result for b in match.boards if b.game in relayed}
    news = with_results(match, results)
    if match.forfeit or news == match:
        return match.model_copy(update={"provisional": match.finished and not match.forfeit})
    return (
        with_score(news, score, provisional=True)
        if (score := rules.score_of(news, stage))
        else news
    )


def _whole(sheet: RoundSheet, earlier: Sequence[RoundSheet], known: Tournament) -> bool:
    """In a fixed schedule any game will do, since those that a round lacks stay owed."""
    swiss = known.rules.plan[sheet.stage].kind == "swiss"
    expected = len(earlier[-1].matches) if earlier else len(known.teams) // 2
    return len(sheet.matches) >= max(_WHOLE_ROUND * expected * swiss, 1)


def _names(
    seating: Seating, games: Sequence[Relayed], listed: bool, published: Collection[str]
) -> dict[str, str]:
    """The boards that go by Lichess's id: an id must not change once it has been published."""
    ids = {id(each.game): each.id for each in games}
    own = {board: ids[id(game)] for board, game in seating.games.items()}
    return {
        board: name
        for board, name in own.items()
        if not listed or (name in published and board not in published)
    }


def _renamed(match: Match, names: Mapping[str, str]) -> Match:
    boards = (b.model_copy(update={"game": names.get(b.game, b.game)}) for b in match.boards)
    return match.model_copy(update={"boards": tuple(boards)})


def _note(
    reconciled: ReconciledEvent,
    number: int,
    seating: Seating,
    names: Mapping[str, str],
    games: Sequence[Relayed],
    rules: Rules,
    latest: bool,
) -> None:
    relayed = {id(each.game): each for each in games}
    for board in (board for match in seating.sheet.matches for board in match.boards):
        place = SeatedGame(names.get(board.game, board.game), number, board, rules)
        own = relayed.get(id(seating.games.get(board.game)))
        if own and own.play:
            reconciled.seats[own.id] = place
        elif latest and not own:
            reconciled.unrelayed.append(place)
    reconciled.swapped |= {names.get(board, board) for board in seating.swapped}
    reconciled.orphans |= {relayed[id(game)].id for game in seating.orphans}
    reconciled.unmatched += [relayed[id(game)] for game in seating.unmatched]


def _left_behind(game: Relayed, others: Sequence[Relayed]) -> bool:
    """Its moves go on under another id, as when Lichess is told of a swap or a substitute."""
    assert game.play
    if game.game.result != "*":
        return False
    moves, players = game.play.moves, (game.play.white, game.play.black)
    return any(
        other.play
        and other.round_id == game.round_id
        and len(other.play.moves) > len(moves)
        and other.play.moves[: len(moves)] == moves
        and any(same_person(a, b) for a in players for b in (other.play.white, other.play.black))
        for other in others
    )
