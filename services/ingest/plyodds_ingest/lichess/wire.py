"""Lichess's addresses and JSON, as far as we use them."""

import re
from dataclasses import dataclass, replace

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from plyodds_common.chess.names import fold
from plyodds_common.errors import InputError
from plyodds_ingest.pgn.game import PgnGame

_ID = r"[A-Za-z0-9]{8}"
_PART = r"[^/?#]+"
_ROUND_ADDRESS = re.compile(
    rf"(?:/broadcast/round|/broadcast/{_PART}/{_PART})/({_ID})(?:\.pgn|/{_ID})?/?(?:[?#].*)?$"
)
_TOUR_ADDRESS = re.compile(
    rf"(?:^|/broadcast/(?:(?P<slug>{_PART})/)?)(?P<id>{_ID})(?:\.pgn)?/?(?:[?#].*)?$"
)
_ROUND_WORD = r"round|game|rond[ae]|rund[ae]|rodada|turno?|kolo|partie|partida|rd?"
_NUMBERED = re.compile(
    rf"(?:{_ROUND_WORD}) ?(\d\d?)(?: \D.*)?|(\d\d?)(?:[a-z]{{0,3}} (?:{_ROUND_WORD}))?"
)
_TIEBREAK = re.compile(r"tie.?break|play.?off|armageddon")
_SHARE_OF_A_SECTION = re.compile(
    r"[\s|(-]*(?:(?i:matches|boards|tables)\s+\d+\s*(?:[-\u2013]\s*\d+|\+|(?i:onwards?))\)?"
    r"|(?:(?<=Open)|(?<=Women))[\s|]+[IVX]+)$"
)


class _Wire(BaseModel):
    """A piece of Lichess's JSON, whose keys are in camel case."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class WireRound(_Wire):
    """A round as Lichess describes it. `delay` is given only in the round's own reply."""

    id: str = Field(pattern=f"^{_ID}$")
    name: str  # translated into the language of the token's owner
    slug: str = ""
    starts_at: int | None = None  # epoch ms
    finished_at: int | None = None
    finished: bool = False
    ongoing: bool = False
    delay: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    @property
    def own_words(self) -> str:
        """The organiser's name for it, untranslated and in lower case."""
        return fold(self.slug) or fold(self.name)

    @property
    def over(self) -> bool:
        return not self.ongoing and (self.finished or self.finished_at is not None)


class TourInfo(_Wire):
    """What the organiser typed about a tour."""

    format: str | None = None
    tc: str | None = None
    standings: str | None = None


class Named(_Wire):
    """A tour or a group, by id and name."""

    id: str = Field(pattern=f"^{_ID}$")
    name: str


class TourHeading(Named):
    """A tour without its rounds."""

    info: TourInfo = TourInfo()


class Group(Named):
    """The tours of one festival: its sections, and the parts of a large section."""

    tours: tuple[Named, ...] = ()


class RoundReply(_Wire):
    """A round's own reply."""

    tour: Named
    round: WireRound | None = None


class FidePlayer(_Wire):
    """Lichess's copy of a player's FIDE record."""

    year: int | None = None


class ListedTour(_Wire):
    """A tour in a list of broadcasts. Here its group, if any, is only a name."""

    tour: Named
    group: str | Named | None = None


class SearchResults(_Wire):
    """A page of a list of broadcasts."""

    current_page_results: tuple[ListedTour, ...] = ()


class Top(_Wire):
    """The broadcasts on Lichess's front page."""

    active: tuple[ListedTour, ...]
    upcoming: tuple[ListedTour, ...] = ()


@dataclass(frozen=True)
class TourRound:
    """A round with its number in the tournament."""

    wire: WireRound
    number: int
    regular: bool  # false for a tie-break, which bears the number of the round before it
    group: str | None
    tour: str

    def placed(self, game: PgnGame) -> PgnGame:
        """With tags that say where in the event it is. Each tour is a part."""
        game = replace(game, part=int(self.tour, 36))
        if self.regular:
            return game.in_round(self.number)
        return game.with_tags({"Round": str(self.number), "Section": "tie-break"})


class Tour(_Wire):
    """One broadcast tournament, with its rounds."""

    tour: TourHeading
    rounds: tuple[WireRound, ...]
    group: Group | None = None

    def numbered_rounds(self) -> list[TourRound]:
        """By their slugs where those are numbers, as a tour may begin at round 3; else in order."""
        regular = [not _TIEBREAK.search(each.own_words) for each in self.rounds]
        names = [_NUMBERED.fullmatch(each.own_words) for each in self.rounds]
        stated = [int(found[1] or found[2]) if found else None for found in names]
        given = [n for n, counts in zip(stated, regular, strict=True) if counts and n is not None]
        usable = len(set(given)) == len(given) and 0 not in given
        rounds, number, group = [], 0, self.group.id if self.group else None
        for wire, own, counts in zip(self.rounds, stated, regular, strict=True):
            number = own if own and usable and counts else max(number + counts, 1)
            rounds.append(TourRound(wire, number, counts, group, self.tour.id))
        return rounds

    def section(self) -> list[str]:
        """This tour and the others of its group over which the same rounds are spread."""
        listed = {each.id: each.name for each in self.group.tours} if self.group else {}
        own = section_name(listed.get(self.tour.id, ""))
        same = [tour for tour, name in listed.items() if section_name(name) == own]
        return same if self.tour.id in same else [self.tour.id]


def section_name(name: str) -> str:
    """`Olympiad | Open` for `Olympiad | Open | Matches 1-12`."""
    return _SHARE_OF_A_SECTION.sub("", name.strip())


@dataclass(frozen=True)
class Address:
    """What a broadcast's address names: a round, or else a tour or a group, which look alike."""

    id: str
    of_round: bool
    slug: str = ""


def read_address(text: str) -> Address:
    """Only the id is taken: requests go to the configured site, whatever host is named."""
    if found := _ROUND_ADDRESS.search(text.strip()):
        return Address(found[1], of_round=True)
    if found := _TOUR_ADDRESS.search(text.strip()):
        return Address(found["id"], of_round=False, slug=found["slug"] or "")
    raise InputError(
        f"{text} is not the address of a Lichess broadcast, which is like "
        "https://lichess.org/broadcast/NAME/round-1/AbCd1234"
    )


def linked_addresses(page: str) -> list[str]:
    """The broadcasts that a web page links to, in order."""
    links = re.findall(rf"/broadcast/(?:[\w-]+/){{1,2}}{_ID}(?![\w/-])", page)
    return list(dict.fromkeys(links))


def round_and_id(game: PgnGame) -> tuple[str, str] | None:
    for tag in ("gameurl", "chapterurl", "site"):
        if found := re.search(rf"/({_ID})/({_ID})$", game.tags.get(tag, "")):
            return found[1], found[2]
    return None
