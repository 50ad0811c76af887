"""Pricing moves that have not been played."""

from collections.abc import Sequence

from plyodds_common.messages import Candidate, Continuation
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.quote import Quoter


def price_candidates(
    quoter: Quoter,
    timeline: GameTimeline,
    continuations: Sequence[Continuation],
    engine: str | None,
    thinking: float = 0,
) -> tuple[Candidate, ...]:
    """The odds if each move were made now, `thinking` seconds after the last.

    The quoter's timeline is left as it was. An illegal move raises ValueError.
    """
    play, candidates = timeline.play, []
    ply, clocks = len(play.moves) + 1, (*play.clocks, _clock_after(timeline, thinking))
    for each in continuations:
        try:
            timeline.follow(
                play.model_copy(update={"moves": (*play.moves, each.move), "clocks": clocks})
            )
            for search in filter(None, (each.probe, each.deepest)):
                quoter.add_search(ply, search, engine)
            quote = quoter.quote(ply, each.deepest.nodes if each.deepest else 0, reasons=False)
            candidates.append(
                Candidate(
                    move=timeline.sans[ply] or each.move,
                    uci=each.move,
                    likelihood=each.likelihood,
                    **quote.odds._asdict(),
                    error=quote.error,
                    nodes=quote.nodes,
                )
            )
        finally:
            timeline.follow(play)
    return tuple(candidates)


def _clock_after(timeline: GameTimeline, thinking: float) -> float | None:
    """Unknown until the player has thought for a while, since a move at once would be news."""
    history = timeline.history(len(timeline.play.moves))
    clocks = history.clocks
    left = (clocks.white if history.position.white_to_move else clocks.black).left
    return max(left - thinking, 1) + clocks.increment if left and thinking else None
