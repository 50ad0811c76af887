"""Reading an event's sources once, for the commands that do not follow it."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from plyodds_common.chess.names import slug
from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile, preset_file
from plyodds_ingest.chess_results.client import ChessResults, tournament_number
from plyodds_ingest.chess_results.poller import PagePoller
from plyodds_ingest.chess_results.saved import read_saved_pages
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.http import SourceError, run_blocking
from plyodds_ingest.lichess.client import Lichess
from plyodds_ingest.lichess.described_rules import described_rules
from plyodds_ingest.lichess.lookup import tours_at_all
from plyodds_ingest.lichess.rounds import current_rounds
from plyodds_ingest.lichess.wire import Tour, TourRound, read_address, round_and_id, section_name
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad
from plyodds_ingest.settings import source_settings

log = logging.getLogger(__name__)


def broadcast_file(
    addresses: Sequence[str], preset: str | None = None
) -> tuple[EventFile, list[Tour]]:
    """An event file for some broadcasts, with every tour over which their rounds are spread.

    With no `preset`, its rules are those that the broadcast describes.
    """

    async def fetch() -> list[Tour]:
        async with Lichess(source_settings()) as lichess:
            return await tours_at_all(lichess, addresses, whole_sections=True)

    tours = run_blocking(fetch())
    name = section_name(tours[0].tour.name)
    ids = tuple(tour.tour.id for tour in tours)
    event_id = slug(name).encode("ascii", "ignore").decode().strip("-") or ids[0]
    rules = {"preset": preset} if preset else described_rules(tours[0].tour)
    file = preset_file(rules.pop("preset", None), id=event_id, name=name, lichess=ids, **rules)
    if file.states_rules and not preset:
        log.warning(
            "The broadcast is described as %r, so it gets %s. For other rules, give --preset or "
            "an event.toml",
            tours[0].tour.info.format,
            f"the preset {file.preset}" if file.preset else "a play-off if first place is shared",
        )
    return file, tours


def round_at(address: str, tours: Sequence[Tour]) -> int | None:
    wanted = read_address(address).id
    rounds = (each for tour in tours for each in tour.numbered_rounds())
    return next((each.number for each in rounds if each.wire.id == wanted), None)


def round_of_games(address: str, games: Iterable[PgnGame]) -> int | None:
    """The tournament's round that has the games of a broadcast's round."""
    wanted = read_address(address).id
    own = (game for game in games if (round_and_id(game) or [None])[0] == wanted)
    return next((game.round_and_table[0] for game in own), None)


def official_record(file: EventFile) -> OfficialRecord | None:
    if not (file.saved_pages or file.chess_results):
        return None
    record = (
        read_saved_pages(file.saved_pages) if file.saved_pages else run_blocking(_read_site(file))
    )
    record = record.with_aliases(file.aliases)
    for warning in record.warnings:
        log.warning("%s", warning)
    return record


def finished_games(file: EventFile, number: int | None, earlier_known: bool) -> list[PgnGame]:
    """Those of round `number`, or of the last that is over; and earlier ones, if odds need them."""

    async def fetch() -> list[PgnGame]:
        async with Lichess(source_settings()) as lichess:
            rounds = [
                r
                for tour in await tours_at_all(lichess, file.lichess)
                for r in tour.numbered_rounds()
            ]
            over = [each for each in rounds if each.wire.over and (each.regular or file.has_ties)]
            last = number or max((each.number for each in over), default=0)
            if over and file.has_ties:  # its rounds are not the broadcast's
                games = await export(lichess, over)
            elif any(each.number == last for each in over):
                games = await export(lichess, [each for each in over if each.number == last])
                if not earlier_known and (file.states_rules or not why_not_an_olympiad(games)):
                    games = await export(lichess, [e for e in over if e.number < last]) + games
            else:
                what = f"round {number} of the broadcast is not" if number else "no round is"
                raise InputError(f"{what} over; `plyodds live` follows one that is being played")
        return [replace(game, number=place) for place, game in enumerate(games, start=1)]

    return run_blocking(fetch())


def current_games(tours: Sequence[Tour]) -> list[PgnGame]:
    """From each tour's round that is being played, or else its last, or its first."""

    async def fetch() -> list[PgnGame]:
        async with Lichess(source_settings()) as lichess:
            return await export(lichess, [r for tour in tours for r in current_rounds(tour)[:1]])

    return run_blocking(fetch())


async def export(lichess: Lichess, rounds: Sequence[TourRound]) -> list[PgnGame]:
    games: list[PgnGame] = []
    for each in rounds:
        log.info("Downloading %s (%s)", each.wire.name, each.wire.id)

        async def keep(more: list[PgnGame], of: TourRound = each) -> None:
            games.extend(of.placed(game) for game in more if not game.placeholder)

        await lichess.export(each.wire.id, keep)
    return games


async def _read_site(file: EventFile) -> OfficialRecord:
    settings = source_settings()
    async with ChessResults(settings) as client:
        number = tournament_number(file.chess_results or "")
        site = PagePoller(client, number, file.rounds, settings.chess_results_seconds, quiet=True)
        await site.refresh()
    if site.record.empty:
        raise SourceError(next(iter(site.problems.current), "Chess-Results lists no teams"))
    for problem in site.problems.current:
        log.warning("%s", problem)
    return site.record
