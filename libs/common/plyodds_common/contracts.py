"""What a contract pays on, whichever venue lists it, and how that is written."""

import re
from typing import Any, Literal, Self, get_args

from pydantic import ValidationError, model_validator

from plyodds_common.errors import InputError
from plyodds_common.tournament.base import FrozenModel
from plyodds_common.tournament.model import Result

BetKind = Literal[
    "win", "top", "place", "last", "ahead", "points", "playoff", "score", "reach", "match", "game"
]
# What those who share a place get: one of them is drawn, the dollar is split, all are paid in
# full, none is paid, or the first by name is.
SharedRule = Literal["lots", "split", "all", "none", "alphabetical"]

FORMS = (
    "win:NAME, topN:NAME, placeN:NAME, last:NAME, ahead:NAME>NAME, pointsN:NAME, playoff, "
    "score:7.5-6.5, reachN:NAME, match:NAME>NAME, match:NAME=NAME, game:NAME>NAME or game:NAME=NAME"
)
_RANKED = ("win", "top", "place", "last", "ahead")
_NUMBERED = ("top", "place", "points", "reach")
_ON_POINTS = "points"
_NUMBER = r"\d{1,4}(?:\.\d{1,2})?"
_WRITTEN = re.compile(rf"([a-z]+) *({_NUMBER})? *(?::(.+?))?(?:@([a-z, ]+))?", re.IGNORECASE)
_SCORE = re.compile(rf"({_NUMBER}) *[-–] *({_NUMBER})(?: *:(.+))?")
_GAME = re.compile(r"([\w.-]+)=(1-0|1/2-1/2|0-1)")


class Bet(FrozenModel):
    """What a share pays 1 on. Listings whose bets are equal are one bet.

    | kind | pays if |
    |---|---|
    | win | any of `names` is first |
    | top, place, last | `names[0]` is among the first `number`, exactly there, or last |
    | ahead | `names[0]` finishes above `names[1]` |
    | points | `names[0]` ends on `number` points or more |
    | playoff | first place is played off |
    | score | a match ends so for `names[0]`, or else for the first of its two players |
    | reach | `names[0]` is among a knock-out's last `number` |
    | match | `names[0]` beats `names[1]`, or it is `drawn`, in round `number` or the latest |
    | game | `game` ends in `result`; or as for a match, until the game is looked up |
    """

    kind: BetKind
    names: tuple[str, ...] = ()
    number: float | None = None
    score: tuple[float, float] | None = None
    drawn: bool = False
    game: str | None = None
    result: Result | None = None
    shared: SharedRule = "lots"
    on_points: bool = False  # places go by points alone, with no tie-break or play-off

    @model_validator(mode="before")
    @classmethod
    def _in_one_form(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("kind") in ("top", "place") and given.get("number") == 1:
            given = given | {"kind": "win", "number": None}
        if given.get("kind") == "win" or given.get("drawn"):
            given = given | {"names": sorted(set(given.get("names", ())))}
        if given.get("on_points") and given.get("shared", "lots") == "lots":
            given = given | {"shared": "split"}
        return given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        pair, number = self.kind in ("ahead", "match", "game"), self.number
        wanted = 0 if self.kind == "playoff" or self.game else 2 if pair else 1
        if self.kind not in ("win", "score") and len(set(self.names)) != wanted:
            raise ValueError(f"it needs {('no name', 'one name', 'two different names')[wanted]}")
        if (self.kind == "score") != (self.score is not None):
            raise ValueError("a score is written as score:7.5-6.5")
        if self.kind not in ("match", "game") and (self.kind in _NUMBERED) == (number is None):
            raise ValueError(f"{self.kind} takes {'a' if number is None else 'no'} number")
        if number is not None and self.kind != "points" and (number < 1 or number % 1):
            raise ValueError("its number must be a whole one, from 1")
        if self.shared != "lots" and self.kind not in _RANKED:
            raise ValueError("only a contract on places has a rule for shared ones")
        return self

    @property
    def is_title(self) -> bool:
        """Whether it is worth just what a forecast gives as `p_win`."""
        return self.kind == "win" and self.shared in ("lots", "split") and not self.on_points

    def __str__(self) -> str:
        between = "|" if self.kind == "win" else "=" if self.drawn else ">"
        parts = [self.kind if self.number is None else f"{self.kind}{self.number:g}"]
        parts += ["{:g}-{:g}".format(*self.score)] if self.score else []
        parts += [f"{self.game}={self.result}" if self.game else between.join(self.names)]
        rules = [_ON_POINTS] * self.on_points + [self.shared] * (self.shared != "lots")
        return "@".join(filter(None, (":".join(filter(None, parts)), ",".join(rules))))


def parse_bet(text: str) -> Bet:
    """The bet as `str` writes it, such as `top3:India` or `win:India@points,split`."""
    written = _WRITTEN.fullmatch(text.strip())
    if not written or (kind := written[1].lower()) not in get_args(BetKind):
        raise InputError(f"{text!r} is not a contract; write {FORMS}")
    fields = _subject(kind, (written[3] or "").strip())
    fields |= {"kind": kind, "number": written[2] and float(written[2])}
    for rule in (written[4] or "").lower().replace(",", " ").split():
        if rule != _ON_POINTS and rule not in get_args(SharedRule):
            known = ", ".join((*get_args(SharedRule), _ON_POINTS))
            raise InputError(f"{text!r}: {rule!r} is no rule for shared places; there are {known}")
        fields |= {"on_points": True} if rule == _ON_POINTS else {"shared": rule}
    if kind == "win" and not fields["names"]:
        raise InputError(f"{text!r}: it needs a name")
    try:
        return Bet.model_validate(fields)
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"{text!r}: {why}") from error


def _subject(kind: str, text: str) -> dict[str, Any]:
    if kind == "score" and (score := _SCORE.fullmatch(text.replace("½", ".5"))):
        return {"score": score.group(1, 2), "names": [score[3].strip()] if score[3] else []}
    if kind == "game" and (game := _GAME.fullmatch(text)):
        return {"game": game[1], "result": game[2]}
    drawn = kind in ("match", "game") and "=" in text and ">" not in text
    between = "|" if kind == "win" else "=" if drawn else ">"
    return {"names": [name.strip() for name in text.split(between) if name.strip()], "drawn": drawn}
