"""An event's stages as its file describes them: completed from its other keys, and checked."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

from plyodds_common.chess.names import suggestion
from plyodds_common.chess.time_control import parse_time_control
from plyodds_common.tournament.model import USUAL_PLAYOFF, Tiebreak
from plyodds_common.tournament.stages import PLAYOFF, Series, Stage

TIEBREAKS = (
    *get_args(Tiebreak),
    *("buchholz", "buchholz-cut-1", "buchholz-cut-2", "buchholz-median-1"),
    *("aroc-1", "opponents-performance", "lots"),
)

# What each individual `format` says of an event's first stage.
_FORMATS: dict[str, dict[str, Any]] = {
    "round-robin": {"kind": "round-robin", "meetings": 1, "ends_when_decided": False},
    "double-round-robin": {"kind": "round-robin", "meetings": 2, "ends_when_decided": False},
    "match": {"kind": "round-robin", "ends_when_decided": True},
    "swiss": {"kind": "swiss"},
    "knock-out": {"kind": "knock-out"},
}
_USUAL: dict[str, dict[str, Any]] = {
    "swiss": {"tiebreaks": ("buchholz-cut-1", "buchholz")},
    "knock-out": {"tie": (Series(games=2), *USUAL_PLAYOFF.tie)},
}

FORMATS = ("olympiad", *_FORMATS)


def planned(
    stages: Sequence[Stage], format_name: str | None, tiebreaks: Sequence[str] | None
) -> tuple[Stage, ...]:
    """Empty for what `Rules.format` and `Rules.tiebreaks` can say alone."""
    first = _FORMATS.get(format_name or "", {})
    if not stages:
        plain = format_name not in _USUAL and set(tiebreaks or ()) <= set(get_args(Tiebreak))
        if plain or not first:
            return ()
        stages = [Stage(**first | _USUAL.get(first["kind"], {}))]
    plan = [stages[0].model_copy(update=first), *stages[1:]]
    if tiebreaks is not None:
        last = max(at for at, stage in enumerate(plan) if stage.entrants == "all")
        plan[last] = plan[last].model_copy(update={"tiebreaks": tuple(tiebreaks)})
        if PLAYOFF not in tiebreaks:
            plan = [stage for stage in plan if stage.entrants != "level"]
    return tuple(_with_playoffs(plan))


def _with_playoffs(plan: Sequence[Stage]) -> Iterator[Stage]:
    """A play-off is both a tie-break and a stage. Where a file gives one, the other is added."""
    for stage, following in zip(plan, [*plan[1:], None], strict=True):
        staged = following is not None and following.entrants == "level"
        if staged and PLAYOFF not in stage.tiebreaks and stage.kind != "knock-out":
            stage = stage.model_copy(update={"tiebreaks": (*stage.tiebreaks, PLAYOFF)})
        yield stage
        if PLAYOFF in stage.tiebreaks and not staged:
            yield USUAL_PLAYOFF


def stage_length(stage: Stage, field: int) -> int:
    """Its number of rounds."""
    size = min(stage.top or field, field)
    if stage.kind == "knock-out":
        return (size - 1).bit_length()
    return stage.rounds or stage.meetings * (size - 1 + size % 2)


def readable_control(text: str) -> str:
    if parse_time_control(text) is None:
        raise ValueError("write it like 3+2, 25+10 or 40/5400+30:1800+30")
    return text


def known_tiebreak(name: str) -> str:
    if name not in TIEBREAKS:
        hint = suggestion(name, TIEBREAKS) or f"; they are {', '.join(TIEBREAKS)}"
        raise ValueError(f"there is no such tie-break{hint}")
    return name


def why_unplayable(plan: Sequence[Stage]) -> str | None:
    """The first thing that is wrong with some stages, if anything is."""
    for at, stage in enumerate(plan):
        for fault in _faults(stage, plan[:at]):
            return f"stage {at + 1}{f' ({stage.name})' * bool(stage.name)}: {fault}"
    return None


def _faults(stage: Stage, earlier: Sequence[Stage]) -> Iterator[str]:
    controls = [(readable_control, s.time_control) for s in stage.tie if s.time_control]
    for check, text in [*controls, *((known_tiebreak, name) for name in stage.tiebreaks)]:
        try:
            check(text)
        except ValueError as error:
            yield f"{text!r}: {error}"
    if not earlier and stage.entrants != "all":
        yield "the first stage is for all"
    all_play_all = (each.kind == "round-robin" and each.entrants == "all" for each in earlier)
    if (
        earlier
        and stage.entrants == "all"
        and not (stage.kind == "round-robin" and all(all_play_all))
    ):
        yield 'only round robins follow one another for all; set `entrants` to "top" or "level"'
    if stage.entrants == "top" and not stage.top:
        yield "say in `top` how many go on"
    if stage.top and stage.entrants == "all":
        yield '`top` needs entrants = "top"'
    if stage.kind == "swiss" and (earlier or stage.tie != (Series(),)):
        yield "a Swiss comes first, and has no `tie` of its own"
    if stage.rounds and stage.kind != "swiss":
        yield "only a Swiss has `rounds`; a match's games are its `meetings`"
    if stage.if_level[0] > stage.if_level[1]:
        yield "`if_level` is the fewest and the most who may be level"
    yield from _tie_faults(stage)


def _tie_faults(stage: Stage) -> Iterator[str]:
    last = stage.tie[-1]
    for series in stage.tie:
        win, draw, loss = series.points
        if not (win > loss >= 0 and win >= draw >= loss):
            yield "`points` are those of a win, a draw and a loss, such as [1, 0.5, 0]"
        if series.until_decided and not (series is last and stage.kind == "knock-out"):
            yield "only the last series of a knock-out's tie is played `until_decided`"
    if stage.kind == "knock-out" and not (
        last.until_decided or (last.draw_odds and last.games % 2)
    ):
        yield "a knock-out's tie needs a winner: end it with `until_decided` or `draw_odds`"
