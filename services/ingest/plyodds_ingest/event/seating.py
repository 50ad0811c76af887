"""Finding each relayed game's board: by FIDE id, or else by team, board and name.

A name that two people share matches neither. The broadcast is believed about colours and
substitutes, since its moves are the ones that are priced.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from plyodds_common.chess.names import name_key
from plyodds_common.chess.person_names import Likeness
from plyodds_common.chess.time_control import Speed, parse_time_control
from plyodds_common.messages import Play
from plyodds_common.tournament.identity import Aliases, PlayerIndex, same_person
from plyodds_common.tournament.model import (
    Board,
    Match,
    Player,
    RoundSheet,
    Rules,
    Tournament,
    game_id,
    mirrored,
)
from plyodds_common.tournament.stages import Series
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.to_tournament import numbered_boards, without_orphans

_OLYMPIAD_TIME_CONTROL = "40/5400+30:1800+30"
_SPEEDS = get_args(Speed)  # from the slowest


@dataclass
class Seating:
    """One round's games, each on its board or else set aside."""

    sheet: RoundSheet  # with no result that the broadcast alone gives
    games: dict[str, PgnGame] = field(default_factory=dict)  # by their boards' ids
    swapped: set[str] = field(default_factory=set)
    orphans: list[PgnGame] = field(default_factory=list)
    unmatched: list[PgnGame] = field(default_factory=list)


class Roster:
    """Who plays for whom. `aliases` turns a source's names into the roster's."""

    def __init__(self, tournament: Tournament, aliases: Mapping[str, str]) -> None:
        self.rules = tournament.rules
        self._aliases = Aliases(aliases)
        self._squads = {team.name: team.squad for team in tournament.teams}
        self._by_team: defaultdict[str, set[str]] = defaultdict(set)
        for name in self._squads:
            self._by_team[name_key(name)].add(name)
        members = [
            player.model_copy(update={"team": team.name})
            for team in tournament.teams
            for player in team.squad or [Player(name=team.name)] * (not self.rules.has_teams)
        ]
        # A team may field someone who is not listed. A player of an individual event must be.
        loosest = Likeness.TRANSLITERATED if self.rules.has_teams else Likeness.SHORTENED
        self._members = PlayerIndex(members, loosest=loosest)

    def aliased(self, player: Player) -> Player:
        return self._aliases.renamed(player)

    def team_of(self, player: Player, by_tag: bool = True) -> str | None:
        player = self.aliased(player)
        tag = self._aliases.ours(player.team or "") if self.rules.has_teams else player.name
        by_id = self._members.candidates("", player.fide_id)
        if len(teams := {each.team for each in by_id}) == 1:
            return teams.pop()
        if by_tag and tag in self._squads:
            return tag
        if by_tag and len(tagged := self._by_team.get(name_key(tag), ())) == 1:
            return next(iter(tagged))
        listed = self._members.find(player.name, player.fide_id)
        return listed.team if listed else None

    def named(self, game: PgnGame) -> PgnGame:
        """An individual game, under the roster's names for those whom it knows."""
        sides = {"White": game.white, "Black": game.black}
        return game.with_tags({side: self.team_of(p) or p.name for side, p in sides.items()})

    def member(self, team: str, relayed: Player, listed: Player | None) -> Player:
        """`listed` is whom the line-up has there: a name that we do not know is theirs misspelt."""
        relayed = self.aliased(relayed)
        known = [listed] if listed and same_person(listed, relayed) else []
        for loosest in (Likeness.TRANSLITERATED, Likeness.INITIALLED):
            known = known or [p for p in self._squads[team] if same_person(p, relayed, loosest)]
        if listed and name_key(listed.name) and not (listed.fide_id and relayed.fide_id):
            known = known if len(known) == 1 else [listed]
        facts = dict(relayed)
        if len(known) == 1:
            facts |= {name: value for name, value in known[0] if value is not None}
        return Player(**facts | {"team": team})


def seat(number: int, sheet: RoundSheet, games: Iterable[PgnGame], roster: Roster) -> Seating:
    seating = Seating(sheet)
    match_of = {team: m.table for m in sheet.matches for team in (m.white, m.black)}
    by_table: defaultdict[int, list[PgnGame]] = defaultdict(list)
    for game in games:
        # Where two squads are tagged as one team, only the players' names lead to a match.
        if table := _table(game, roster, match_of, True) or _table(game, roster, match_of, False):
            by_table[table].append(game)
        else:
            seating.unmatched.append(game)
    matches = (_seat_match(number, m, by_table[m.table], roster, seating) for m in sheet.matches)
    seating.sheet = sheet.model_copy(update={"matches": tuple(matches)})
    return seating


def _table(game: PgnGame, roster: Roster, match_of: Mapping[str, int], by_tag: bool) -> int | None:
    found = (roster.team_of(player, by_tag) for player in (game.white, game.black))
    teams = [team for team in found if team]
    tables = {match_of.get(team) for team in teams}
    sure = len(tables) == 1 and len(set(teams)) == len(teams) and (by_tag or len(teams) == 2)
    return tables.pop() if sure else None


def pairings_of(games: Iterable[PgnGame], roster: Roster) -> RoundSheet:
    """A round that only the broadcast has. Each match's first game is taken for board 1."""
    matches: list[Match] = []
    paired: set[str] = set()
    for game in games:
        white, black = map(roster.team_of, (game.white, game.black))
        if white and black and white != black and not paired & {white, black}:
            paired |= {white, black}
            matches.append(Match(table=len(matches) + 1, white=white, black=black))
    return RoundSheet(matches=tuple(matches))


def board_play(
    board: Board, relayed: Play | None, rules: Rules, series: Series | None = None
) -> Play:
    """With the time control of its `series`, where its own is missing or is a slower game's."""
    known: dict[str, object] = {"white": board.white, "black": board.black, "year": rules.year}
    play, series = relayed or Play.model_validate(known), series or Series()
    usual = rules.time_control or (_OLYMPIAD_TIME_CONTROL if rules.has_teams else None)
    own, due = play.stated_control, parse_time_control(series.time_control)
    if series.draw_odds and not (own and own.armageddon and own.periods):
        play = play.with_time_control(series.time_control or usual, armageddon=True)
    elif due and not (own and own.periods and _SPEEDS.index(own.speed) >= _SPEEDS.index(due.speed)):
        play = play.with_time_control(series.time_control, bool(own and own.armageddon))
    elif usual and not (play.time_control or play.control):
        play = play.with_time_control(usual)
    return play.model_copy(update=known)


def _seat_match(
    number: int, match: Match, games: Sequence[PgnGame], roster: Roster, seating: Seating
) -> Match:
    if not games:
        return match
    kept, size = without_orphans(games), roster.rules.boards
    seating.orphans += [game for game in games if not any(game is each for each in kept)]
    listed = {board.board: board for board in match.boards}
    in_order = not listed or len(kept) == size or all(g.number_tag("board") for g in kept)
    places = [
        (_board_by_players(game, match.boards, roster), place if in_order else 0, game)
        for place, game in numbered_boards(kept, size)
    ]
    boards, taken = dict(listed), set()
    for by_players, by_order, game in sorted(places, key=lambda each: not each[0]):
        place = by_players or by_order
        if place in taken or not 1 <= place <= size:
            seating.unmatched.append(game)
            continue
        taken.add(place)
        name = listed[place].game if place in listed else game_id(number, match.table, place)
        board = boards[place] = _board(place, name, match, listed.get(place), game, roster)
        seating.games[name] = game
        if place in listed and board.white.team != listed[place].white.team:
            seating.swapped.add(name)
    return match.model_copy(update={"boards": tuple(boards[place] for place in sorted(boards))})


def _board_by_players(game: PgnGame, boards: Sequence[Board], roster: Roster) -> int:
    """The one board that has more of the game's players than any other, or else 0."""
    players = [roster.aliased(player) for player in (game.white, game.black)]
    shared = [
        sum(same_person(a, b) for a in players for b in (board.white, board.black))
        for board in boards
    ]
    most = max(shared, default=0)
    return boards[shared.index(most)].board if most and shared.count(most) == 1 else 0


def _board(
    place: int, name: str, match: Match, listed: Board | None, game: PgnGame, roster: Roster
) -> Board:
    teams = [match.white, match.black]
    tagged = [roster.team_of(player) for player in (game.white, game.black)]
    if tagged[0] == tagged[1]:
        tagged = [roster.team_of(player, by_tag=False) for player in (game.white, game.black)]
    if tagged[0] == match.black or tagged[1] == match.white:
        teams.reverse()
    seats = {player.team: player for player in (listed.white, listed.black)} if listed else {}
    white, black = (
        roster.member(team, player, seats.get(team))
        for team, player in zip(teams, (game.white, game.black), strict=True)
    )
    result = listed.result if listed else "*"
    if listed and listed.white.team != white.team:
        result = mirrored(result)
    return Board(board=place, game=name, white=white, black=black, result=result)
