"""A tournament from whichever of its pages we have."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from plyodds_common.chess.names import fold, name_key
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
from plyodds_ingest.chess_results.pages import Entrant, Kind, Page, PairedTeam, Pairing, Score

PageId = tuple[Kind, int]  # the round is 0 for teams and players


class OfficialRecord:
    def __init__(self, pages: Mapping[PageId, Page]) -> None:
        self._pages = dict(pages)
        self.paired = max(
            (n for kind, n in pages if kind in (Kind.PAIRINGS, Kind.BOARDS)), default=0
        )
        self.title = next((page.title for page in pages.values() if page.title), None)
        self.year = next((page.year for page in pages.values() if page.year), None)

    @property
    def empty(self) -> bool:
        return not self.paired and (Kind.TEAMS, 0) not in self._pages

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
        boards_newer = bool(boards and (not teams or _newer(boards, teams)))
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
            elif not (_complete(score) or number < self.paired):
                score = None
            merged.append(replace(lined_up or pairing, table=pairing.table, score=score))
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
        if _newer(boards, teams):
            return None if {*map(_meeting, boards.pairings)} <= listed.keys() else Kind.PAIRINGS
        differ = any(
            _meeting(each) not in listed
            or (_complete(score := listed[_meeting(each)]) and score != _score_by_boards(each))
            for each in boards.pairings
        )
        return Kind.BOARDS if differ and _newer(teams, boards) else None

    def tournament(self, rules: Rules) -> Tournament:
        listed = self._pages.get((Kind.TEAMS, 0))
        field = _Field(listed.teams if listed else ())
        for (kind, _), page in sorted(self._pages.items(), key=lambda item: -item[0][1]):
            if kind in (Kind.PAIRINGS, Kind.BOARDS):
                field.meet(page)
        players = self._pages.get((Kind.PLAYERS, 0))
        field.enrol(players.entrants if players else ())
        rounds = tuple(self._sheet(number, field) for number in range(1, self.paired + 1))
        return Tournament(rules, field.teams(), rounds)

    def _sheet(self, number: int, field: "_Field") -> RoundSheet:
        teams, ranks = (self._pages.get((kind, number)) for kind in (Kind.PAIRINGS, Kind.RANKS))
        matches = tuple(_match(number, each, field) for each in self.pairings(number))
        playing = {team for match in matches for team in (match.white, match.black)}

        def idle(sides: Iterable[PairedTeam]) -> tuple[str, ...]:
            return tuple(name for side in sides if (name := field.name(side)) not in playing)

        return RoundSheet(
            matches=matches,
            byes=idle(teams.byes if teams else ()),
            unpaired=idle(teams.unpaired if teams else ()),
            ranks={field.name(s): n for s, n in (ranks.ranks if ranks else ()) if field.has(s)},
        )


def _meeting(pairing: Pairing) -> tuple[str, str]:
    return fold(pairing.left.name), fold(pairing.right.name)


def _newer(page: Page, other: Page) -> bool:
    return bool(page.updated and other.updated and page.updated > other.updated)


def _complete(score: Score | None) -> bool:
    return sum(score or ()) == OLYMPIAD_BOARDS


def _score_by_boards(pairing: Pairing) -> Score | None:
    """None until every board is over. The heading wins, as an arbiter may have changed it."""
    points = [POINTS[board.result] for board in pairing.boards if board.result != "*"]
    if len(points) < OLYMPIAD_BOARDS:
        return pairing.score if _complete(pairing.score) else None
    added = sum(left for left, _ in points), sum(right for _, right in points)
    return pairing.score if any(pairing.score or ()) else added


def _match(number: int, pairing: Pairing, field: "_Field") -> Match:
    left, right = field.name(pairing.left), field.name(pairing.right)
    boards = []
    for row in pairing.boards:
        players = field.player(left, row.left), field.player(right, row.right)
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
    return Match(
        table=pairing.table,
        white=(left, right)[turned],
        black=(right, left)[turned],
        white_gp=scores[turned],
        black_gp=scores[not turned],
        forfeit=0 in scores and bool(boards) and all(row.forfeit for row in pairing.boards),
        boards=tuple(boards),
    )


class _Field:
    """Teams go by name, as numbers change when squads do; by number only to follow a renaming."""

    def __init__(self, listed: Iterable[PairedTeam]) -> None:
        self._sides = {side.name: side for side in listed}
        self._names = {fold(name): name for name in self._sides}
        self._squads: defaultdict[str, list[Entrant]] = defaultdict(list)

    def meet(self, page: Page) -> None:
        playing = [side for each in page.pairings for side in (each.left, each.right)]
        sides = [*playing, *page.byes, *page.unpaired]
        here = {self.name(side) for side in sides if self.has(side)}
        absent = {side.number: name for name, side in self._sides.items() if name not in here}
        for side in sides:
            if not self.has(side):
                old_name = absent.get(side.number) if side.number else None
                self._names[fold(side.name)] = old_name or side.name
            known = self._sides.setdefault(self.name(side), side)
            if known.number is None:
                self._sides[known.name] = replace(known, number=side.number)

    def has(self, side: PairedTeam) -> bool:
        return fold(side.name) in self._names

    def name(self, side: PairedTeam) -> str:
        return self._names[fold(side.name)]

    def enrol(self, entrants: Iterable[Entrant]) -> None:
        for entrant in sorted(entrants, key=lambda each: each.board or 0):
            if team := self._names.get(fold(entrant.player.team or "")):
                self._join(team, entrant)

    def player(self, team: str, seen: Entrant) -> Player:
        """Someone in a line-up who is not on the list of players joins the squad."""
        if seen.player.name == "?":
            return seen.player.model_copy(update={"team": team})
        squad = self._squads[team]
        found = [each for each in squad if each.player.name == seen.player.name]
        found = found or [e for e in squad if name_key(e.player.name) == name_key(seen.player.name)]
        if len(found) != 1:
            found = [each for each in squad if seen.number and each.number == seen.number] or found
        if len(found) > 1:  # namesakes, and nothing to tell them apart
            return seen.player.model_copy(update={"team": team})
        return found[0].player if found else self._join(team, seen)

    def teams(self) -> tuple[Team, ...]:
        ordered = sorted(self._sides.values(), key=lambda s: (s.number is None, s.number or 0))
        teams, number = [], 0
        for side in ordered:
            number = max(number + 1, side.number or 0)
            squad = tuple(each.player for each in self._squads[side.name])
            federation = side.federation or None
            teams.append(Team(name=side.name, number=number, federation=federation, squad=squad))
        return tuple(teams)

    def _join(self, team: str, entrant: Entrant) -> Player:
        player = entrant.player.model_copy(update={"team": team})
        self._squads[team].append(replace(entrant, player=player))
        return player
