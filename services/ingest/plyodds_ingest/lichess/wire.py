"""Lichess's addresses and JSON, as far as we use them."""

import re
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from plyodds_common.errors import InputError
from plyodds_ingest.pgn.game import PgnGame

_ID = r"[A-Za-z0-9]{8}"
_PART = r"[^/?#]+"
_ROUND_ADDRESS = re.compile(
    rf"(?:/broadcast/round|/broadcast/{_PART}/{_PART})/({_ID})(?:\.pgn|/{_ID})?/?(?:[?#].*)?$"
)
_TOUR_ADDRESS = re.compile(rf"(?:^|/broadcast/(?:{_PART}/)?)({_ID})(?:\.pgn)?/?(?:[?#].*)?$")
_NUMBERED = re.compile(
    r"(?:round|game|ronda|ronde|runde|rd?\.?)?\s*(\d\d?)(?:\D{2}\s+round)?", re.I
)
_SHARE_OF_A_SECTION = re.compile(
    r"[\s|(-]*(?:(?i:matches|boards|tables)\s+\d+\s*(?:[-\u2013]\s*\d+|\+|(?i:onwards?))\)?"
    r"|(?:(?<=Open)|(?<=Women))[\s|]+[IVX]+)$"
)


class _Wire(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel)


class WireRound(_Wire):
    id: str = Field(pattern=f"^{_ID}$")
    name: str
    starts_at: int | None = None  # epoch ms
    finished_at: int | None = None
    finished: bool = False
    ongoing: bool = False
    delay: float | None = None

    @property
    def over(self) -> bool:
        return not self.ongoing and (self.finished or self.finished_at is not None)


class Info(_Wire):
    format: str | None = None
    tc: str | None = None
    standings: str | None = None


class Named(_Wire):
    id: str = Field(pattern=f"^{_ID}$")
    name: str


class TourHeading(Named):
    info: Info = Info()


class Group(Named):
    tours: tuple[Named, ...] = ()


class RoundReply(_Wire):
    tour: Named


class FidePlayer(_Wire):
    year: int | None = None


class _Listed(_Wire):
    tour: Named
    round: WireRound


class Top(_Wire):
    active: tuple[_Listed, ...]


@dataclass(frozen=True)
class TourRound:
    wire: WireRound
    number: int
    regular: bool  # false for a tie-break, whose games belong to no pairing
    group: str | None


class Tour(_Wire):
    tour: TourHeading
    rounds: tuple[WireRound, ...]
    group: Group | None = None

    def numbered_rounds(self) -> list[TourRound]:
        """By their names where those are numbers, as a tour may begin at round 3; else in order."""
        names = [_NUMBERED.fullmatch(each.name.strip()) for each in self.rounds]
        given = [int(found[1]) for found in names if found]
        usable = len(set(given)) == len(given) and 0 not in given
        rounds, number = [], 0
        for wire, found in zip(self.rounds, names, strict=True):
            regular = not re.search(r"tie.?break|play.?off|armageddon", wire.name, re.I)
            number = int(found[1]) if found and usable else max(number + regular, 1)
            rounds.append(TourRound(wire, number, regular, self.group.id if self.group else None))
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
    id: str
    of_round: bool


def read_address(text: str) -> Address:
    """Only the id is taken: requests go to the configured site, whatever host is named."""
    if found := _ROUND_ADDRESS.search(text.strip()):
        return Address(found[1], of_round=True)
    if found := _TOUR_ADDRESS.search(text.strip()):
        return Address(found[1], of_round=False)
    raise InputError(
        f"{text} is not the address of a Lichess broadcast, which is like "
        "https://lichess.org/broadcast/NAME/round-1/AbCd1234"
    )


def round_and_id(game: PgnGame) -> tuple[str, str] | None:
    for tag in ("gameurl", "chapterurl", "site"):
        if found := re.search(rf"/({_ID})/({_ID})$", game.tags.get(tag, "")):
            return found[1], found[2]
    return None
