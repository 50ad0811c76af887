"""A team tournament from the tags of its games."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from statistics import mean

from plyodds_common.errors import InputError
from plyodds_common.tournament.identity import same_person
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
)
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.regular_games import RegularGames

_PAIRS_SAMPLED = 300

Meeting = tuple[int, frozenset[str]]  # a round, and the two sides


def why_not_an_olympiad(games: Sequence[PgnGame]) -> str | None:
    """Individual events often put a federation in the team tags, so look at the matches too."""
    by_teams: defaultdict[frozenset[str], list[PgnGame]] = defaultdict(list)
    for game in games:
        if all(teams := (game.tags.get("whiteteam", ""), game.tags.get("blackteam", ""))):
            by_teams[frozenset(teams)].append(game)
    sample = chain.from_iterable(islice(by_teams.values(), _PAIRS_SAMPLED))
    sizes = Counter(map(len, meetings(sample).values()))
    usual = max(sizes, key=lambda size: size * sizes[size], default=1)
    if sum(map(len, by_teams.values())) < len(games) / 2 or usual == 1:
        return (
            "its games do not form team matches; give its rules with --preset, "
            "or name the format in an event.toml"
        )
    if usual != OLYMPIAD_BOARDS:
        return f"its matches have {usual} boards, and the Olympiad's rules need {OLYMPIAD_BOARDS}"
    return None


def meetings(games: Iterable[PgnGame]) -> dict[Meeting, list[PgnGame]]:
    """The games of each match. Of a game that is given twice, the later copy counts."""
    found: dict[Meeting, dict[object, PgnGame]] = defaultdict(dict)
    for game in games:
        sides = frozenset(player.team or "" for player in _both(game))
        identity = (game.white.name, game.black.name, game.number_tag("board"))
        key = id(game) if "?" in identity else identity
        found[game.round_and_table[0] or 0, sides][key] = game
    return {meeting: without_orphans([*copies.values()]) for meeting, copies in found.items()}


def tournament_from_games(regular: RegularGames, rules: Rules) -> Tournament:
    """Starting numbers are provisional until `seed_by_rating` sets them."""
    by_round: dict[int, list[list[PgnGame]]] = defaultdict(list)
    for (number, sides), match_games in meetings(regular.games).items():
        if len(sides) < 2 or len(match_games) > rules.boards:
            raise InputError(
                f"round {number} has {len(match_games)} games of "
                f"{' - '.join(sorted(sides))}, which is not a match on {rules.boards} boards"
            )
        by_round[number].append(match_games)
    resting = [
        (game.round_and_table[0], player)
        for game in regular.byes
        for player in _both(game)
        if player.team not in (None, "?")
    ]
    # In a file of results alone, having no moves is no sign of a forfeit.
    has_moves = not all(game.unplayed for game in regular.games)
    rounds = []
    for number in range(1, max(by_round, default=0) + 1):
        sheet = _sheet(number, by_round.get(number, []), rules, has_moves)
        byes = {player.team or "" for at, player in resting if at == number}
        rounds.append(sheet.model_copy(update={"byes": tuple(sorted(byes - sheet.present))}))
    return Tournament(rules, _teams(rounds, [player for _, player in resting]), tuple(rounds))


def without_orphans(games: Sequence[PgnGame]) -> list[PgnGame]:
    """A match's games, less those left at `*` when a player was replaced or the colours swapped."""

    def outlived(place: int, game: PgnGame) -> bool:
        return any(
            len({game.number_tag("board"), other.number_tag("board")} - {None}) < 2
            and any(same_person(a, b) for a in _both(game) for b in _both(other))
            and (other.result != "*" or (other.length, later) > (game.length, place))
            for later, other in enumerate(games)
            if later != place
        )

    return [g for place, g in enumerate(games) if g.result != "*" or not outlived(place, g)]


def _both(game: PgnGame) -> tuple[Player, Player]:
    return game.white, game.black


def numbered_boards(games: Sequence[PgnGame], boards: int) -> list[tuple[int, PgnGame]]:
    """A match's games by board: from their Board tags if those make sense, else in order."""
    tags = [game.number_tag("board") or 0 for game in games]
    if len(set(tags)) < len(tags) or min(tags) == 0:
        return list(enumerate(games, start=1))
    tagged = sorted(zip(tags, games, strict=True), key=lambda pair: pair[0])
    return tagged if max(tags) <= boards else [(n, g) for n, (_, g) in enumerate(tagged, start=1)]


def _sheet(number: int, matches: list[list[PgnGame]], rules: Rules, has_moves: bool) -> RoundSheet:
    # The Round tag's second number is the table only if a match's games agree on it.
    tagged = [{game.round_and_table[1] for game in games} for games in matches]
    tables = [next(iter(tags)) or 0 if len(tags) == 1 else 0 for tags in tagged]
    if 0 in tables or len(set(tables)) < len(tables):
        tables = list(range(1, len(matches) + 1))
    built = [
        _match(number, t, games, rules, has_moves) for t, games in zip(tables, matches, strict=True)
    ]
    for team, times in Counter(side for m in built for side in (m.white, m.black)).items():
        if times > 1:
            raise InputError(f"{team} is in round {number} twice")
    return RoundSheet(matches=tuple(sorted(built, key=lambda match: match.table)))


def _match(number: int, table: int, games: list[PgnGame], rules: Rules, has_moves: bool) -> Match:
    boards = []
    for place, game in numbered_boards(games, rules.boards):
        white, black = _both(game)
        name = game_id(number, table, place)
        boards.append(Board(board=place, game=name, white=white, black=black, result=game.result))
    top = boards[0]
    first, second = (top.white, top.black) if top.board % 2 else (top.black, top.white)
    points: dict[str | None, float] = {}
    if all(board.result != "*" for board in boards):
        for board in boards:
            for player, gained in zip(
                (board.white, board.black), POINTS[board.result], strict=True
            ):
                points[player.team] = points.get(player.team, 0) + gained
    unplayed = all(game.forfeited or (game.unplayed and has_moves) for game in games)
    return Match(
        table=table,
        white=first.team or "",
        black=second.team or "",
        white_gp=points.get(first.team),
        black_gp=points.get(second.team),
        forfeit=0 in points.values() and unplayed,
        boards=tuple(boards),
    )


def _teams(rounds: Sequence[RoundSheet], resting: Iterable[Player]) -> tuple[Team, ...]:
    """A squad is everyone who played, in the order of their mean board."""
    boards = (board for sheet in rounds for match in sheet.matches for board in match.boards)
    seated = [(board.board, player) for board in boards for player in (board.white, board.black)]
    seats: dict[str, dict[object, list[tuple[int, Player]]]] = defaultdict(dict)
    for board, player in seated:
        squad = seats[player.team or ""]
        if player.name != "?":
            squad.setdefault(player.fide_id or player.name, []).append((board, player))
    for player in resting:
        squad = seats[player.team or ""]
        if player.name != "?":
            squad.setdefault(player.fide_id or player.name, [(len(squad) + 1, player)])
    teams = []
    for number, (name, players) in enumerate(seats.items(), start=1):
        ordered = sorted(players.values(), key=lambda sat: mean(board for board, _ in sat))
        members = (next((p for _, p in sat if p.rating), sat[0][1]) for sat in ordered)
        teams.append(Team(name=name, number=number, squad=tuple(members)))
    return tuple(teams)
