"""A round's matches and boards, those that bear on the title first."""

from typing import Literal

from plyodds_common.tournament.model import Match
from plyodds_dashboard.views.cards import CONTENDER, Card
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, MissingError
from plyodds_dashboard.views.matches import MatchCard, RoundReader
from plyodds_dashboard.views.race import is_decided
from plyodds_dashboard.views.team import Prospect, prospects

_FEWEST_MATCHES = 4
_FEWEST_BOARDS = 16


class RoundButton(Part):
    """A round in the list from which a page chooses one."""

    round: int
    when: Literal["past", "live", "next"]
    priced: Literal["live", "replay"] | None
    """How its games were priced; null if only results are known."""


class Outlook(Part):
    """A team and its likely next opponents."""

    team: str
    opponents: list[Prospect]


class Boards(Document):
    """One round's matches and games."""

    round: int
    rounds: list[RoundButton]
    predicted: bool
    """The pairings are not published: these are what the rules give."""
    matches: list[MatchCard]
    games: list[Card]
    """Those that belong to no match."""
    outlooks: list[Outlook]
    """The contenders' likely opponents, while the pairings depend on games still being played."""
    hidden: int
    """How many matches and games `all` would add."""


def boards(event_state: EventState, number: int | None = None, everything: bool = False) -> Boards:
    buttons = _buttons(event_state)
    if not buttons:
        raise MissingError("no round has begun")
    if number is None:
        number = next((b for b in reversed(buttons) if b.when != "next"), buttons[0]).round
    if all(button.round != number for button in buttons):
        raise MissingError(f"round {number} is not known at this moment")
    reader = RoundReader(event_state, number)
    matches, predicted = round_matches(event_state, number)

    def stake(match: Match, odds: dict[str, float]) -> float:
        return odds.get(match.white, 0) + odds.get(match.black, 0)

    # Teams go by the odds before the round, so that matches keep their places while it is played.
    has_teams = event_state.rules.has_teams
    matches.sort(key=lambda match: (-stake(match, reader.before) * has_teams, match.table))
    paired = {board.game for match in matches for board in match.boards}
    relayed = event_state.query.games(reader.card_builder.run).get(number, [])
    loose = [
        each.subject
        for each in relayed
        if each.subject not in paired and number <= event_state.round
    ]
    loose.sort(key=lambda game: [(len(part), part) for part in game.split(".")])
    total = len(matches) + len(loose)
    if not everything:
        fewest = _FEWEST_MATCHES if has_teams else _FEWEST_BOARDS
        loose = [] if matches else loose[:_FEWEST_BOARDS]
        matches = [
            match
            for place, match in enumerate(matches)
            if place < fewest
            or max(stake(match, reader.before), stake(match, reader.after)) >= CONTENDER
        ]
    return Boards(
        **heading(event_state),
        round=number,
        rounds=buttons,
        predicted=predicted,
        matches=[reader.card(match) for match in matches],
        games=list(filter(None, map(reader.card_builder.card, loose))),
        outlooks=[] if total else _outlooks(event_state, number, reader.before),
        hidden=total - len(matches) - len(loose),
    )


def round_matches(event_state: EventState, number: int) -> tuple[list[Match], bool]:
    """A round's matches as they were known, and whether they are only our prediction."""
    if (sheet := event_state.sheet(number)) and sheet.matches:
        if number <= event_state.round:
            return list(sheet.matches), False
        return [Match(table=m.table, white=m.white, black=m.black) for m in sheet.matches], False
    projection = event_state.projection
    if projection is None or projection.round != number:
        return [], False
    pairs = enumerate(projection.matches, start=1)
    return [Match(table=table, white=m.white, black=m.black) for table, m in pairs], True


def _buttons(event_state: EventState) -> list[RoundButton]:
    query, rules = event_state.query, event_state.field.rules if event_state.field else None
    numbers = range(1, event_state.round + 1) if rules else sorted(query.games(event_state.run))
    buttons = []
    for number in numbers:
        games = query.games(event_state.source(number)).get(number)
        latest = number == event_state.round and event_state.after is None
        running = latest and not (
            event_state.has_finished(number) if rules else _is_over(event_state)
        )
        priced: Literal["live", "replay"] | None = None
        if games:
            priced = "live" if games[0].origin == "live" else "replay"
        buttons.append(RoundButton(round=number, when="live" if running else "past", priced=priced))
    if rules and event_state.round < rules.rounds and not is_decided(event_state):
        buttons.append(RoundButton(round=event_state.round + 1, when="next", priced=None))
    return buttons


def _is_over(event_state: EventState) -> bool:
    status = event_state.status
    return status is not None and (status.finished or status.games_finished >= status.games)


def _outlooks(event_state: EventState, number: int, odds: dict[str, float]) -> list[Outlook]:
    projection = event_state.projection
    if projection is None or projection.opponents_round != number:
        return []
    projected = {each.team: each for each in projection.teams}
    return [
        Outlook(team=team, opponents=prospects(projected[team], odds))
        for team, p_win in odds.items()
        if p_win >= CONTENDER and team in projected
    ]
