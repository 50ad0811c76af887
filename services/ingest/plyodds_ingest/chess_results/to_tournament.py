"""A tournament from whichever of its pages we have."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from plyodds_common.chess.person_names import Likeness
from plyodds_common.errors import InputError
from plyodds_common.tournament.identity import PlayerIndex
from plyodds_common.tournament.model import (
    OLYMPIAD_BOARDS,
    POINTS,
    Board,
    Match,
    Player,
    RoundSheet,
    Rules,
    Team,
    Tournament,
    game_id,
    mirrored,
)
from plyodds_ingest.chess_results.model import (
    ROWS_SHOWN_AT_FIRST,
    Entrant,
    Kind,
    Page,
    PageId,
    PairedTeam,
    Pairing,
    Score,
)
from plyodds_ingest.chess_results.team_names import TeamNames
from plyodds_ingest.chess_results.to_crosstable import crosstable_of


class OfficialRecord:
    """A tournament as Chess-Results has it: whichever pages we have, with one name a team."""

    def __init__(
        self, pages: Mapping[PageId, Page], aliases: Mapping[str, str] | None = None
    ) -> None:
        self._as_read, self.names = dict(pages), TeamNames(pages, aliases or {})
        self._pages = {at: self.names.renamed(page) for at, page in pages.items()}
        self.paired = max(
            (n for kind, n in pages if kind in (Kind.PAIRINGS, Kind.BOARDS)), default=0
        )
        self.title = next((page.title for page in pages.values() if page.title), None)
        self.year = next((page.year for page in pages.values() if page.year), None)
        self.crosstable = crosstable_of(pages)  # if individuals play

    def with_aliases(self, aliases: Mapping[str, str]) -> "OfficialRecord":
        return OfficialRecord(self._as_read, aliases) if aliases else self

    @property
    def warnings(self) -> list[str]:
        """What was taken on trust or left out, in words for the user."""
        found = [*self.names.warnings, *(w for page in self._pages.values() for w in page.warnings)]
        players = self._as_read.get((Kind.PLAYERS, 0))
        if players and len(players.entrants) == ROWS_SHOWN_AT_FIRST < OLYMPIAD_BOARDS * len(
            self.names.teams
        ):
            found.append("the list of players stops at 150 rows, so some squads are missing")
        found += self.crosstable.warnings if self.crosstable else ()
        for number in range(1, self.paired + 1):
            found += self._absences(number)
        return [f"Chess-Results: {each}" for each in dict.fromkeys(found)]

    def _absences(self, number: int) -> list[str]:
        """A page may be cut, and the site may drop a bye's row once the next round is paired."""
        pages = self._round_pages(number)
        beside = self._round_pages(number - 1) + self._round_pages(number + 1)
        here, there = (
            {side.name for page in each for side in page.sides} for each in (pages, beside)
        )
        names = sorted(there - here) if pages else []
        if len(names) == 1 and any(page.byes for page in pages):
            return []  # it came late, or left
        more = f" and {len(names) - 3} more" * (len(names) > 3)
        said = f"round {number} shows no match and no bye for {', '.join(names[:3])}{more}"
        return [f"{said}, so no points are counted there"] if names else []

    def _round_pages(self, number: int) -> list[Page]:
        pages = (self._pages.get((kind, number)) for kind in (Kind.PAIRINGS, Kind.BOARDS))
        return [page for page in pages if page]

    @property
    def empty(self) -> bool:
        return not (self.paired or self.crosstable or (Kind.TEAMS, 0) in self._pages)

    @property
    def unsupported(self) -> str | None:
        """Why the Olympiad's rules cannot apply, if they cannot."""
        sizes = [
            max(sum(each.score or ()), each.boards[-1].board if each.boards else 0)
            for page in self._pages.values()
            for each in page.pairings
            if each.boards or sum(each.score or ()) > OLYMPIAD_BOARDS
        ]
        if (boards := max(sizes, default=OLYMPIAD_BOARDS)) == OLYMPIAD_BOARDS:
            return None
        return (
            f"its matches have {boards:g} boards, and the Olympiad's rules need {OLYMPIAD_BOARDS}"
        )

    def pairings(self, number: int) -> list[Pairing]:
        """A round's two pages as one, with a score only where it is final."""
        teams, boards = (self._pages.get((kind, number)) for kind in (Kind.PAIRINGS, Kind.BOARDS))
        line_ups = {_meeting(each): each for each in boards.pairings} if boards else {}
        boards_newer = bool(boards and (not teams or boards.newer_than(teams)))
        listed = {_meeting(each): each for each in teams.pairings} if teams else {}
        # The pairings can be changed, and the boards of some matches may be missing.
        repaired = boards_newer and not line_ups.keys() <= listed.keys()
        merged = []
        for meeting, pairing in (line_ups if repaired else listed).items():
            lined_up = line_ups.get(meeting)
            by_boards = _score_by_boards(lined_up) if lined_up else None
            score = pairing.score
            if by_boards and (boards_newer or not _complete(score)):
                score = by_boards
            elif not (_complete(score) or pairing.forfeit or number < self.paired):
                score = None
            own = lined_up or pairing
            forfeit = pairing.forfeit or own.forfeit
            merged.append(replace(own, table=pairing.table, score=score, forfeit=forfeit))
        return merged

    def finished(self, number: int) -> bool:
        pairings = self.pairings(number)
        return bool(pairings) and all(each.score is not None for each in pairings)

    def behind(self, number: int) -> Kind | None:
        """Which of a round's pages the other has shown to be out of date."""
        teams, boards = (self._pages.get((kind, number)) for kind in (Kind.PAIRINGS, Kind.BOARDS))
        if not (teams and boards):
            return None
        listed = {_meeting(each): each.score for each in teams.pairings}
        if boards.newer_than(teams):
            return None if {*map(_meeting, boards.pairings)} <= listed.keys() else Kind.PAIRINGS
        differ = any(
            _meeting(each) not in listed
            or (_complete(score := listed[_meeting(each)]) and score != _score_by_boards(each))
            for each in boards.pairings
        )
        return Kind.BOARDS if differ and teams.newer_than(boards) else None

    def tournament(self, rules: Rules) -> Tournament:
        if self.crosstable:
            return self.crosstable.tournament(rules)
        if self.names.ambiguity:
            raise InputError(f"Chess-Results: {self.names.ambiguity}")
        players = self._pages.get((Kind.PLAYERS, 0))
        squads = _Squads(players.entrants if players else ())
        rounds = tuple(self._sheet(number, squads) for number in range(1, self.paired + 1))
        return Tournament(rules, _teams(self.names.teams.values(), squads), rounds)

    def _sheet(self, number: int, squads: "_Squads") -> RoundSheet:
        matches = tuple(_match(number, each, squads) for each in self.pairings(number))
        idle: dict[str, bool] = {}  # whether it has a bye; the page of pairings has the last word
        for page in reversed(self._round_pages(number)):
            idle |= {side.name: side in page.byes for side in (*page.byes, *page.unpaired)}
        for match in matches:
            idle.pop(match.white, None)
            idle.pop(match.black, None)
        ranks = self._pages.get((Kind.RANKS, number))
        return RoundSheet(
            matches=matches,
            byes=tuple(name for name, bye in idle.items() if bye),
            unpaired=tuple(name for name, bye in idle.items() if not bye),
            ranks={side.name: rank for side, rank in ranks.ranks} if ranks else {},
        )


def _meeting(pairing: Pairing) -> tuple[str, str]:
    return pairing.left.name, pairing.right.name


def _complete(score: Score | None) -> bool:
    return sum(score or ()) == OLYMPIAD_BOARDS


def _score_by_boards(pairing: Pairing) -> Score | None:
    """None until every board is over. The heading wins, as an arbiter may have changed it."""
    points = [POINTS[board.result] for board in pairing.boards if board.result != "*"]
    if len(points) < OLYMPIAD_BOARDS:
        return pairing.score if _complete(pairing.score) else None
    added = sum(left for left, _ in points), sum(right for _, right in points)
    return pairing.score if any(pairing.score or ()) else added


def _match(number: int, pairing: Pairing, squads: "_Squads") -> Match:
    left, right = pairing.left.name, pairing.right.name
    boards = []
    for row in pairing.boards:
        players = squads.player(left, row.left), squads.player(right, row.right)
        left_white = row.board % 2 == 1 if row.left_has_white is None else row.left_has_white
        boards.append(
            Board(
                board=row.board,
                game=game_id(number, pairing.table, row.board),
                white=players[not left_white],
                black=players[left_white],
                result=row.result if left_white else mirrored(row.result),
            )
        )
    turned = bool(boards) and (boards[0].white.team == left) != (boards[0].board % 2 == 1)
    scores = pairing.score or (None, None)
    no_games = bool(boards) and all(row.forfeit for row in pairing.boards)
    return Match(
        table=pairing.table,
        white=(left, right)[turned],
        black=(right, left)[turned],
        white_gp=scores[turned],
        black_gp=scores[not turned],
        forfeit=0 in scores and (pairing.forfeit or no_games),
        boards=tuple(boards),
    )


def _teams(sides: Iterable[PairedTeam], squads: "_Squads") -> tuple[Team, ...]:
    teams, number = [], 0
    for side in sorted(sides, key=lambda s: (s.number is None, s.number or 0)):
        number = max(number + 1, side.number or 0)
        federation, squad = side.federation or None, squads.of(side.name)
        teams.append(Team(name=side.name, number=number, federation=federation, squad=squad))
    return tuple(teams)


class _Squads:
    """Each team's players: those on the list, and then anyone else who is in a line-up."""

    def __init__(self, entrants: Iterable[Entrant]) -> None:
        self._squads: defaultdict[str, list[Entrant]] = defaultdict(list)
        for entrant in sorted(entrants, key=lambda each: each.board or 0):
            self._squads[entrant.player.team or ""].append(entrant)

    def of(self, team: str) -> tuple[Player, ...]:
        return tuple(each.player for each in self._squads[team])

    def player(self, team: str, seen: Entrant) -> Player:
        squad, name = self._squads[team], seen.player.name
        if name == "?":
            return seen.player.model_copy(update={"team": team})
        found = [each.player for each in squad if each.player.name == name]
        found = found or PlayerIndex(self.of(team), loosest=Likeness.INITIALLED).candidates(name)
        numbered = [each.player for each in squad if seen.number and each.number == seen.number]
        found = found if len(found) == 1 else numbered or found
        if len(found) == 1:
            return found[0]
        player = seen.player.model_copy(update={"team": team})
        if not found:  # or else namesakes, and nothing to tell them apart
            squad.append(replace(seen, player=player))
        return player
