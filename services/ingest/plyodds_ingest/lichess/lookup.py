"""From a broadcast's address to the tours that it stands for."""

import contextlib
import difflib
import logging
from collections.abc import Iterable, Iterator, Sequence

import httpx

from plyodds_common.chess.names import fold
from plyodds_ingest.http import SourceError
from plyodds_ingest.lichess.client import SOURCE, Lichess
from plyodds_ingest.lichess.wire import (
    Address,
    ListedTour,
    Tour,
    linked_addresses,
    read_address,
    section_name,
)

log = logging.getLogger(__name__)

_TRIES = 3  # tours from each list, since each costs a request


async def tours_at(lichess: Lichess, address: str, whole_section: bool = False) -> list[Tour]:
    """The tour of a tour's or a round's address. A group's stands for its first section."""
    try:
        tour = await lichess.tour(address)
    except SourceError as error:
        wanted = read_address(address)
        if wanted.of_round or error.status != httpx.codes.NOT_FOUND:
            raise
        tour, whole_section = await _first_of_group(lichess, wanted), True
    ids = tour.section() if whole_section else [tour.tour.id]
    return [tour if each == tour.tour.id else await lichess.tour(each) for each in ids]


async def tours_at_all(
    lichess: Lichess, addresses: Sequence[str], whole_sections: bool = False
) -> list[Tour]:
    found = [tour for each in addresses for tour in await tours_at(lichess, each, whole_sections)]
    return list({tour.tour.id: tour for tour in found}.values())


async def _first_of_group(lichess: Lichess, group: Address) -> Tour:
    member = await _member_of(lichess, group)
    listed = member.group.tours if member.group and member.group.tours else (member.tour,)
    first, *others = dict.fromkeys(section_name(each.name) for each in listed)
    if others:
        log.warning(
            "That is a group's address, so its first section, %r, is taken; for %s, give the "
            "address of one of its rounds",
            first,
            " or ".join(map(repr, others)),
        )
    return member if member.tour.id == listed[0].id else await lichess.tour(listed[0].id)


async def _member_of(lichess: Lichess, group: Address) -> Tour:
    """A group has no reply of its own, but each of its tours names it."""
    tried = {group.id}
    for candidates in (_on_its_page, _found_by_search, _on_the_front_page):
        addresses: list[str] = []
        with _unless_missing():
            addresses = await candidates(lichess, group)
        for address in [a for a in addresses if read_address(a).id not in tried][:_TRIES]:
            tried.add(read_address(address).id)
            with _unless_missing():
                tour = await lichess.tour(address)
                if tour.group and tour.group.id == group.id:
                    return tour
    raise SourceError(
        f"{SOURCE} has no broadcast {group.id}; if that is a group, give the address of one of "
        "its rounds",
        httpx.codes.NOT_FOUND,
    )


async def _on_its_page(lichess: Lichess, group: Address) -> list[str]:
    slug = fold(group.slug).replace(" ", "-") or "-"
    return linked_addresses(await lichess.web_page(f"/broadcast/{slug}/{group.id}"))


async def _found_by_search(lichess: Lichess, group: Address) -> list[str]:
    words = fold(group.slug)
    return _likeliest((await lichess.search(words)).current_page_results, words) if words else []


async def _on_the_front_page(lichess: Lichess, group: Address) -> list[str]:
    top = await lichess.top()
    return _likeliest((each for each in top.active + top.upcoming if each.group), fold(group.slug))


def _likeliest(listed: Iterable[ListedTour], words: str) -> list[str]:
    def likeness(each: ListedTour) -> float:
        name = each.group if isinstance(each.group, str) else section_name(each.tour.name)
        return difflib.SequenceMatcher(None, words, fold(name)).ratio()

    return [each.tour.id for each in sorted(listed, key=likeness, reverse=True)]


@contextlib.contextmanager
def _unless_missing() -> Iterator[None]:
    """An outage or a 429 is still an error."""
    try:
        yield
    except SourceError as error:
        if error.status not in (httpx.codes.NOT_FOUND, httpx.codes.FORBIDDEN):
            raise
