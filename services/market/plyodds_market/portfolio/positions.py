"""Which listed contract each line of a positions file is on."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.errors import InputError
from plyodds_market.portfolio.problem import Position, Valued
from plyodds_market.signals.contract_matching import Outcome


@dataclass(frozen=True)
class PositionLine:
    """One line of a positions file."""

    place: str  # the file and the line, for messages
    outcome: str  # a contract's name, asset id or label, or the bet that it is
    venue: str | None
    shares: float  # below 0 for the opposite share
    cost: float | None  # dollars; None if it is not given


def positions_in(
    lines: Sequence[PositionLine], outcomes: Collection[Outcome], valued: Mapping[str, Valued]
) -> dict[str, Position]:
    """By contract. One that cannot be valued is an error, since the rest depends on it."""
    held: defaultdict[str, Position] = defaultdict(Position)
    for line in lines:
        outcome = _meant_by(line, outcomes)
        if outcome.name not in valued:
            why = outcome.why_unmatched or "it has no odds yet"
            raise InputError(f"{line.place}: {outcome.name} cannot be valued: {why}")
        worth = Position(line.shares).value(valued[outcome.name].p)
        held[outcome.name] += Position(line.shares, worth if line.cost is None else line.cost)
    return dict(held)


def _meant_by(line: PositionLine, outcomes: Collection[Outcome]) -> Outcome:
    venue = fold(line.venue or "")
    listed = [each for each in outcomes if venue in ("", each.listing.venue)]
    if outcomes and not listed:
        known = ", ".join(sorted({each.listing.venue for each in outcomes}))
        raise InputError(f"{line.place}: there are no books from {line.venue!r}, only from {known}")
    wanted = fold(line.outcome)
    found = (
        [each for each in listed if wanted in (fold(each.name), fold(each.contract.asset))]
        or [each for each in listed if line.outcome.casefold() == str(each.target).casefold()][:1]
        or [each for each in listed if wanted == fold(each.contract.label)]
    )
    if not found:
        hint = suggestion(line.outcome, (each.name for each in listed))
        raise InputError(f"{line.place}: no contract is listed as {line.outcome!r}{hint}")
    if len(found) > 1:
        names = " or ".join(repr(each.name) for each in found[:4])
        raise InputError(f"{line.place}: {line.outcome!r} could be {names}")
    return found[0]
