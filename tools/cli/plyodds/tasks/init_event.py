"""`plyodds init`: an event file from its sources' addresses, and what they do not agree on."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plyodds_common.chess.names import closest, slug
from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile, preset_file
from plyodds_common.tournament.model import Rules, Tournament
from plyodds_common.tournament.plan import FORMATS
from plyodds_common.tournament.preset import PRESETS
from plyodds_ingest.chess_results.client import tournament_number
from plyodds_ingest.event.downloads import broadcast_file, current_games, official_record
from plyodds_ingest.event.loader import build_event
from plyodds_ingest.event.seating import Roster
from plyodds_ingest.lichess.wire import Tour
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad
from plyodds_market.signals.wording import EventName
from plyodds_market.venues.kalshi.wire import is_kalshi
from plyodds_market.venues.lookup import look_up


@dataclass(frozen=True)
class Unmatched:
    """A source's name that fits nobody in the event, and the closest that does."""

    source: str
    name: str
    closest: str | None


@dataclass
class Draft:
    """An event file that has yet to be written, with what its comments will say."""

    file: EventFile
    tours: Sequence[Tour] = ()
    has_teams: bool = False
    unmatched: list[Unmatched] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # why a listing's words do not fit


def draft_event(addresses: Sequence[str], preset: str | None = None) -> Draft:
    (broadcasts, officials, markets), file = _sorted(addresses), preset_file(preset)
    file, tours = broadcast_file(broadcasts, preset) if broadcasts else (file, [])
    file = file.model_copy(update={"chess_results": officials[0] if officials else None})
    record, games = official_record(file), current_games(tours)
    names = sorted({player.name for game in games for player in (game.white, game.black)})
    draft, rules = Draft(file, tours, has_teams=file.format == "olympiad"), None
    if record:
        event = build_event(Path(f"tnr{officials[0]}"), file, [], record)
        file = file.model_copy(update={"name": event.name, "id": _ascii_id(event.id)})
        if event.tournament:
            names = [team.name for team in event.tournament.teams]
            rules, draft.has_teams = event.tournament.rules, event.tournament.rules.has_teams
            draft.unmatched += _strangers(event.tournament, games)
    elif games and not why_not_an_olympiad(games):
        names = sorted({p.team for game in games for p in (game.white, game.black) if p.team})
        draft.has_teams = True
    draft.file = file
    _add_markets(draft, markets, names, EventName(file.name or "", rules or _rules_of(file)))
    return draft


def _rules_of(file: EventFile) -> Rules | None:
    """As much of them as bears on what a listing can ask."""
    if not file.states_rules or file.format == "olympiad":
        return None
    return Rules(format="match" if file.format == "match" else "round-robin", stages=file.plan)


def _add_markets(draft: Draft, addresses: list[str], names: list[str], event: EventName) -> None:
    slugs: dict[str, tuple[str, ...]] = {}  # by venue, which is also the file's key
    for found in (each for address in addresses for each in look_up(address, names, event)):
        venue, slug = found.listing.venue, found.listing.slug
        slugs[venue] = (*slugs.get(venue, ()), slug)
        strangers = (Unmatched(venue.title(), n, closest(n, names)) for n in found.strangers)
        draft.unmatched += [each for each in strangers if each not in draft.unmatched]
        draft.doubts |= {slug: found.doubt} if found.doubt else {}
    draft.file = draft.file.model_copy(update=slugs)


def event_text(draft: Draft) -> str:
    return "\n".join(_lines(draft)) + "\n"


def _sorted(addresses: Sequence[str]) -> tuple[list[str], list[int], list[str]]:
    broadcasts = [each for each in addresses if "/broadcast/" in each]
    officials = [each for each in addresses if re.search(r"/tnr\d|^(tnr)?\d+$", each, re.I)]
    markets = [each for each in addresses if "/event/" in each or is_kalshi(each)]
    if unknown := [each for each in addresses if each not in (*broadcasts, *officials, *markets)]:
        raise InputError(
            f"{unknown[0]} is not a Lichess /broadcast/, a Chess-Results /tnr, "
            "a Polymarket /event/ or a Kalshi /markets/"
        )
    numbers = list(dict.fromkeys(map(tournament_number, officials)))
    if len(numbers) > 1:
        raise InputError(
            "an event has one Chess-Results tournament; give each section its own file"
        )
    if not (broadcasts or numbers):
        raise InputError("give a Lichess broadcast or a Chess-Results tournament too")
    return broadcasts, numbers, markets


def _ascii_id(name: str) -> str:
    return slug(name.encode("ascii", "ignore").decode()) or "event"


def _strangers(tournament: Tournament, games: Sequence[PgnGame]) -> list[Unmatched]:
    roster, teams = Roster(tournament, {}), [team.name for team in tournament.teams]
    players = (player for game in games for player in (game.white, game.black))
    names = sorted({p.team or p.name for p in players if roster.team_of(p) is None})
    return [Unmatched("Lichess", name, closest(name, teams)) for name in names]


def _lines(draft: Draft) -> Iterator[str]:
    file = draft.file
    yield "# Follow it with: plyodds live FILE"
    yield f"name = {_quoted(file.name)}"
    yield f"id = {_quoted(file.id)}  # in topic and Redis keys"
    yield from _rule_lines(draft)
    yield "\n# Every tour over which a round is spread, top boards first."
    yield "lichess = ["
    for tour in draft.tours:
        yield f"    {_quoted(tour.tour.id)},  # {_quoted(tour.tour.name)}"
    yield "]"
    yield "# delay = 900  # seconds, if the organiser delays the moves"
    yield "\n# The field, pairings and official results of an Olympiad, a Swiss or a round robin."
    yield f"chess_results = {file.chess_results}" if file.chess_results else "# chess_results = 1"
    yield '\n# Markets, by slug. With ["chess"], only markets on single games are followed.'
    yield f"polymarket = {_quoted(list(file.polymarket))}"
    yield f"kalshi = {_quoted(list(file.kalshi))}  # events or series, by ticker"
    yield "\n# A source's name, and ours. Check each suggestion before you remove its #."
    yield "[aliases]"
    for each in draft.unmatched:
        yield f"# {_quoted(each.name)} = {_quoted(each.closest or '')}  # from {each.source}"
    yield '\n# What a listing is on, where its words are not recognised: "win", "top3" and so on.'
    yield "[contracts]"
    for listing, doubt in draft.doubts.items():
        yield f'# {_quoted(listing)} = ""  # {_quoted(doubt.partition("; see")[0])}'
    yield "\n# Results that win over every source. An edit counts at once."
    yield "[overrides]"
    if draft.has_teams:
        yield '# "11.3.2" = "1-0"    # round, table and board; for White'
        yield '# "11.3" = "2.5-1.5"  # a match, for the team with White on board 1'
    else:
        yield '# "5.3" = "1-0"  # round and table: the points of whoever began as White, first'


def _rule_lines(draft: Draft) -> Iterator[str]:
    file = draft.file
    if file.preset:
        yield f"preset = {_quoted(file.preset)}  # its rules; any key here overrides them"
    if file.format and file.format != file.preset:
        yield f"format = {_quoted(file.format)}  # as the broadcast describes it"
    if file.tiebreaks:
        yield f"tiebreaks = {_quoted(file.tiebreaks)}  # a guess; see the regulations"
    if not (file.states_rules or draft.has_teams):
        yield f'# preset = ""  # the rules of a known event: {", ".join(PRESETS)}'
        if not file.chess_results:
            yield f'# format = ""  # title odds need a preset, or one of {", ".join(FORMATS)}'
    yield f"rounds = {file.rounds}" if file.rounds else "# rounds = 11"
    if not (draft.has_teams or file.chess_results):
        yield '# players = "field.csv"  # name, rating and birth_year, for odds before round 1'


def _quoted(value: object) -> str:
    """JSON's strings and arrays are TOML's too, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
