"""One game, ply by ply."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import (
    MATE,
    Analysis,
    Candidate,
    Factor,
    Game,
    Origin,
    Price,
    Tier,
    topics,
)
from plyodds_common.messages.ordering import price_order
from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.journal.positions import PositionTracker, numbered
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.journal.stream_keys import EARLIER
from plyodds_dashboard.views.cards import Card, CardBuilder
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, MissingError
from plyodds_dashboard.views.quotes import Quote, game_signals, quote
from plyodds_dashboard.views.title_stake import TitleStake, title_stake
from plyodds_dashboard.views.turning_points import TurningPoint, turning_points

_RECENT_PLIES = 10
_LONGEST_MATE = 1000
_WIDEST_GAP = 1000  # centipawns, so that a mate does not flatten the rest of a chart


class Pricing(Part):
    """One ply's odds, with their anchor, tier and reasons."""

    odds: Wdl
    anchor: Wdl
    lc0: Wdl | None
    tier: Tier
    nodes: int
    thinking: float
    factors: tuple[Factor, ...]
    flags: tuple[str, ...]


class Verdict(Part):
    """What Stockfish says of a position."""

    centipawns: int | None
    """For White; null if it sees a mate."""
    mate: int | None
    """In so many moves; negative if Black gives it."""
    depth: int
    best: str | None
    best_uci: str | None
    second: str | None
    gap: int | None
    """Centipawns between the best move and the second best, up to 1,000."""


class Ply(Part):
    """One position of a game, with the move that led to it and its price."""

    move: str | None
    """The one that led here, numbered, as 23... Nf6."""
    uci: str | None
    fen: str
    white_clock: float | None
    black_clock: float | None
    price: Pricing | None
    verdict: Verdict | None
    volatility: float | None
    """Over the last ten plies."""


class GameReport(Document):
    """One game with all its plies, its market quotes and its likely next moves."""

    round: int
    priced_origin: Origin | None
    """Of the prices: a live event's earlier rounds may have been replayed."""
    card: Card
    plies: list[Ply]
    """From the start position."""
    volatility: float | None
    """The root mean square of the change in White's expected score per ply."""
    quotes: list[Quote]
    candidates: tuple[Candidate, ...] = ()
    """The likely next moves, for a running game in focus."""
    turning_points: list[TurningPoint]
    title: TitleStake | None
    tie: list[Card]
    """Where two individuals play several games, all of them so far."""


def game_report(event_state: EventState, game: str) -> GameReport:
    query = event_state.query
    number = locate(event_state, game)
    card_builder = CardBuilder(event_state, number)
    card = card_builder.card(game)
    assert card
    match, _ = card_builder.places.get(game, (None, None))
    tie = match.boards if match and not event_state.rules.has_teams else ()
    focus, leverage = card_builder.focus, card_builder.leverages.get(game)
    row = query.last_row(query.stream(topics.GAMES, card_builder.run, game))
    whole = query.index.message(topics.GAMES, row.id, whole=True) if row else None
    plies, as_played = _plies(query, card_builder.run, whole) if whole else ([], [])
    return GameReport(
        **heading(event_state),
        round=number,
        priced_origin=whole.origin if whole else None,
        card=card,
        plies=plies,
        volatility=_volatility([ply.price for ply in plies]),
        quotes=[quote(signal) for signal in game_signals(query, card_builder.run, game)],
        candidates=_candidates(query, card_builder.run, whole) if whole else (),
        turning_points=turning_points(as_played),
        title=title_stake(
            event_state,
            number,
            game,
            leverage if card.result == "*" else None,
            focus.event_time.timestamp() if focus else None,
        ),
        tie=[each for b in tie if len(tie) > 1 and (each := card_builder.card(b.game))],
    )


def _candidates(query: JournalQuery, run: Run, game: Game) -> tuple[Candidate, ...]:
    latest = query.latest(topics.CANDIDATES, query.stream(topics.CANDIDATES, run, game.game))
    line = line_hashes(game.start_fen, game.moves)[-1]
    return latest.moves if latest and latest.line == line and game.result == "*" else ()


def locate(event_state: EventState, game: str) -> int:
    """A game's round."""
    stream = event_state.query.stream(topics.GAMES, event_state.run, game)
    named = game.partition(".")[0]
    number = int(named) if named.isascii() and named.isdigit() and len(named) < 4 else 0
    number = (stream.round or 0) if stream else number
    sheet = event_state.sheet(number)
    paired = sheet and any(b.game == game for m in sheet.matches for b in m.boards)
    if not (paired or event_state.query.stream(topics.GAMES, event_state.source(number), game)):
        raise MissingError(f"there is no game {game!r}")
    if number > event_state.round:
        raise MissingError(f"game {game} had not begun at this moment")
    return number


def _plies(query: JournalQuery, run: Run, game: Game) -> tuple[list[Ply], list[Wdl | None]]:
    """Each position, and an engine's odds of it from before any thought about the reply."""
    message = query.index.message
    prices = query.by_ply(query.stream(topics.PRICES, run, game.game, p) for p in ("", EARLIER))
    analyses = query.by_ply([query.stream(topics.ANALYSES, run, game.game)])
    tracker = PositionTracker(game.start_fen)
    steps = tracker.steps(game.moves, game.clocks)
    plies: list[Ply] = []
    as_played: list[Wdl | None] = []
    san = None
    for ply, line in enumerate(line_hashes(game.start_fen, game.moves)):
        if ply:
            san = tracker.san(game.moves[ply - 1])
            if next(steps, False) is False:
                break
        position, last = tracker.position, ply == len(game.moves)
        priced = [message(topics.PRICES, row) for row in prices.get(ply, ())]
        # A ply keeps its price from when the move was made; only the last one counts thinking.
        played, best = (_best(priced, line, thinking) for thinking in (False, last))
        as_played.append(played.odds if played and played.tier != "ratings" else None)
        price = _pricing(best) if best else None
        searched = (message(topics.ANALYSES, row) for row in analyses.get(ply, ()))
        plies.append(
            Ply(
                move=numbered(game.start_fen, ply, san) if san else None,
                uci=position.move,
                fen=position.fen,
                white_clock=position.white_clock,
                black_clock=position.black_clock,
                price=price,
                verdict=_verdict(tracker, [each for each in searched if each.line == line]),
                volatility=_volatility([*(p.price for p in plies[-_RECENT_PLIES:]), price]),
            )
        )
    return plies, as_played


def _best(prices: Sequence[Price], line: str, thinking: bool) -> Price | None:
    own = (price for price in prices if price.line == line and price.tier != "result")
    return max((p for p in own if thinking or not p.thinking), key=price_order, default=None)


def _pricing(price: Price) -> Pricing:
    return Pricing(
        odds=price.odds,
        anchor=price.anchor,
        lc0=price.lc0,
        tier=price.tier,
        nodes=price.nodes,
        thinking=price.thinking,
        factors=price.factors,
        flags=price.flags,
    )


def _verdict(tracker: PositionTracker, analyses: Sequence[Analysis]) -> Verdict | None:
    ours = (a for a in analyses if not (a.engine or "").lower().startswith("lc0"))
    searches = sorted((a.search for a in ours if a.search), key=lambda search: -search.nodes)
    if not searches:
        return None
    deepest = searches[0]
    # A deep search may follow one line only, so the two moves come from one that compared them.
    compared = next((search for search in searches if len(search.scores) > 1), deepest)
    best, second = (*map(tracker.san, compared.moves[:2]), None, None)[:2]
    score = deepest.scores[0] if tracker.board.turn else -deepest.scores[0]
    mating = abs(score) > MATE - _LONGEST_MATE
    scores = compared.scores
    return Verdict(
        centipawns=None if mating else score,
        mate=int(math.copysign(MATE - abs(score), score)) if mating else None,
        depth=deepest.depth,
        best=best,
        best_uci=compared.moves[0] if best else None,
        second=second,
        gap=min(max(scores[0] - scores[1], 0), _WIDEST_GAP) if len(scores) > 1 else None,
    )


def _volatility(prices: Sequence[Pricing | None]) -> float | None:
    scores = (price.odds.score if price else None for price in prices)
    changes = [b - a for a, b in pairwise(scores) if a is not None and b is not None]
    return math.sqrt(fmean(change**2 for change in changes)) if changes else None
