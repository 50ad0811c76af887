"""Joining one game with its analyses, and deciding which prices are due.

A ply is priced as soon as it has an analysis. If earlier plies have none yet, the price is
flagged, and made again once they do; so each ply's last probe price never depends on timing.
Whatever prices a position again, it is priced from the deepest search that it has had.
"""

import zlib
from datetime import datetime

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import (
    PROBE_NODES,
    Analysis,
    Candidate,
    Candidates,
    Game,
    Lookahead,
    NetView,
    Price,
    Search,
    Stamp,
    Status,
)
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import POINTS
from plyodds_pricer.candidates import price_candidates
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import Models
from plyodds_pricer.quote import PlyQuote, Quoter

PARTIAL_HISTORY = "partial_history"
WRONG_SEARCH = "wrong_search"

_ENGINE_TIERS = ("light", "full")
_THINKING_STEP_SECONDS = 15
_WORTH_REPRICING = 0.01
# Past these, the feed is likelier to be stuck than the player to be thinking.
_LONGEST_THINK_SECONDS = 3600
_FLAG_MARGIN_SECONDS = 5


class GamePricer:
    """One game and its analyses. Each `on_` method takes a message and gives the prices due."""

    _timeline: GameTimeline  # these two exist once there is a game
    _quoter: Quoter

    def __init__(self, models: Models, ratings: RatingsModel, feed: int) -> None:
        self.feed = feed
        self.game: Game | None = None
        self._models, self._ratings = models, ratings
        self._analyses: dict[str, Analysis] = {}  # by line; some may be ahead of the game
        self._deepest: dict[str, Analysis] = {}  # likewise
        self._views: dict[str, NetView] = {}  # likewise
        self._wrongly_searched: set[str] = set()  # lines with a probe of another kind alone
        self.lookahead: Lookahead | None = None  # the latest
        self._candidates_from: tuple[Lookahead, float] | None = None  # and after what think
        self._lines: list[str] = []
        self._priced: dict[int, bool] = {}  # by ply: whether its history was whole
        self._current: Price | None = None
        self._last_current_line: str | None = None
        self._from_net = Wdl(0, 0, 0)  # in the current price
        self._moved_at: datetime | None = None
        self._thinking_checked = 0.0

    @property
    def tier(self) -> str | None:
        return self._current.tier if self._current else None

    @property
    def closed(self) -> bool:
        """Whether the game is over and nothing more is owed."""
        settled = self._current is not None and self._current.result != "*"
        return settled and sum(self._priced.values()) == len(self._lines)

    @property
    def searches(self) -> list[Analysis]:
        """Each line's probe, and its deepest search."""
        return [*self._analyses.values(), *self._deepest.values()]

    def resume(self, published: Price) -> None:
        """Go on from the price that was last published, with its thinking time."""
        current = self._current
        if current and (current.line, current.result) == (published.line, published.result):
            self._current = published

    def on_game(self, game: Game) -> list[Price]:
        known = self.game
        if known and game.revision <= known.revision:
            return []
        if known and _starting_conditions(known) == _starting_conditions(game):
            changed_from = self._timeline.follow(game)
        else:
            self._timeline, changed_from = GameTimeline(game), 0
            self._quoter = Quoter(self._models, self._ratings, self._timeline)
        if known and (changed_from < len(self._lines) or known.result not in ("*", game.result)):
            # A correction: the game's last ply is priced again, even if it is an old one.
            changed_from, self._current = min(changed_from, len(game.moves)), None
        if known and known.flags != game.flags:
            changed_from = min(changed_from, len(game.moves))
        if not known or known.moves != game.moves:
            self._moved_at, self._thinking_checked = game.event_time, 0
        self._priced = {ply: whole for ply, whole in self._priced.items() if ply < changed_from}
        self.game, self._lines = game, line_hashes(game.start_fen, game.moves)
        return self._due(game) + self._settlement(game)

    def holds(self, analysis: Analysis) -> bool:
        """Whether it is a search that its ply is priced from."""
        return (self._deepest if analysis.deep else self._analyses).get(analysis.line) is analysis

    def on_analysis(self, analysis: Analysis) -> list[Price]:
        if analysis.net:
            return self._add_view(analysis, analysis.net)
        if analysis.search and not self._can_use(analysis.search):
            return [] if analysis.deep else self._without_engine(analysis)
        if analysis.search and analysis.deep:
            return self._refine(analysis, analysis.search)
        known = self._analyses.get(analysis.line)
        if known and (known.search or not analysis.search):
            return []
        self._analyses[analysis.line] = analysis
        if known:  # an engine has been found since
            self._priced = {ply: w for ply, w in self._priced.items() if ply < analysis.ply}
        return self._due(self.game) if self.game else []

    def on_lookahead(self, lookahead: Lookahead) -> None:
        """It may come ahead of its position. See `candidates_due`."""
        probes = filter(None, (each.probe for each in lookahead.continuations))
        is_later = not self.lookahead or self.lookahead.produced_at <= lookahead.produced_at
        if is_later and all(map(self._can_use, probes)):
            self.lookahead = lookahead

    def candidates_due(self, stamp: Stamp) -> Candidates | None:
        """The likely moves if they have changed. They are withdrawn when the position does."""
        game, current, lookahead = self.game, self._current, self.lookahead
        source = None
        if current and current.tier in _ENGINE_TIERS and current.line == self._lines[-1]:
            fits = lookahead and lookahead.line == current.line
            source = (lookahead, current.thinking) if lookahead and fits else None
        if not game or source == self._candidates_from:
            return None
        self._candidates_from = source
        moves: tuple[Candidate, ...] = ()
        if source:
            lookahead, thinking = source
            moves = price_candidates(
                self._quoter, self._timeline, lookahead.continuations, lookahead.engine, thinking
            )
        return Candidates(
            **stamp,
            game=game.game,
            ply=len(game.moves),
            line=self._lines[-1],
            revision=game.revision,
            moves=moves,
        )

    def on_heartbeat(self, status: Status) -> list[Price]:
        """A running clock is news without a move, for as long as the feed can be believed."""
        game, current = self.game, self._current
        if not (game and current and self._moved_at and status.alive and status.paced):
            return []
        thinking = (status.event_time - self._moved_at).total_seconds()
        waiting = current.tier in _ENGINE_TIERS and current.ply == len(game.moves)
        if not waiting or _step(game, thinking) <= _step(game, self._thinking_checked):
            return []
        self._thinking_checked = thinking
        history = self._timeline.history(current.ply)
        mover = history.clocks.white if history.position.white_to_move else history.clocks.black
        left = history.clocks.time_left(mover) or 0
        if thinking > min(left - _FLAG_MARGIN_SECONDS, _LONGEST_THINK_SECONDS):
            return []
        odds = self._quote(current.ply, thinking, reasons=False).odds
        if max(map(abs, odds.minus(current.odds))) < _WORTH_REPRICING:
            return []
        quote = self._quote(current.ply, thinking)
        return [self._make_current(game, status.stamp(), current.ply, quote, thinking)]

    def _can_use(self, search: Search) -> bool:
        return search.kind == self._models.light.card.search

    def _without_engine(self, probe: Analysis) -> list[Price]:
        """Until a probe of the model's own kind comes, the ply is priced from ratings."""
        self._wrongly_searched.add(probe.line)
        return self.on_analysis(probe.model_copy(update={"engine": None, "search": None}))

    def _refine(self, analysis: Analysis, search: Search) -> list[Price]:
        """A deeper search reprices the current ply. For an earlier one, it is only history."""
        known = self._deepest.get(analysis.line)
        if known and known.search and search.nodes <= known.search.nodes:
            return []
        self._deepest[analysis.line] = analysis
        if self._lines[analysis.ply : analysis.ply + 1] == [analysis.line]:
            self._quoter.add_search(analysis.ply, search, analysis.engine)
        current = self._current_for(analysis)
        return self._reprice(analysis, current) if current else []

    def _add_view(self, analysis: Analysis, view: NetView) -> list[Price]:
        """It is used if it comes before the probe, and reprices the ply if it comes after."""
        if self._views.get(analysis.line) == view:
            return []
        self._views[analysis.line] = view
        current = self._current_for(analysis)
        return self._reprice(analysis, current) if current else []

    def _current_for(self, analysis: Analysis) -> Price | None:
        current = self._current
        if current and current.line == analysis.line and current.tier in _ENGINE_TIERS:
            return current if current.line in self._lines else None
        return None

    def _reprice(self, cause: Analysis, current: Price) -> list[Price]:
        assert self.game
        stamp = cause.stamp()
        stamp["event_time"] = current.event_time
        quote = self._quote(current.ply, current.thinking)
        return [self._make_current(self.game, stamp, current.ply, quote, current.thinking)]

    def _quote(self, ply: int, thinking: float = 0, reasons: bool = True) -> PlyQuote:
        line = self._lines[ply]
        if self._analyses[line].engine is None:
            return self._quoter.from_ratings(ply, self._views.get(line))
        deepest = self._deepest.get(line)
        nodes = deepest.search.nodes if deepest and deepest.search else 0
        return self._quoter.quote(ply, nodes, thinking, reasons, self._views.get(line))

    def _make_current(
        self, game: Game, stamp: Stamp, ply: int, quote: PlyQuote, thinking: float = 0
    ) -> Price:
        """Make a quote the game's current price."""
        first = self._lines[ply] != self._last_current_line
        self._last_current_line = self._lines[ply]
        news = {
            "thinking": thinking,
            "tier_shift": self._tier_shift(quote),
            "pondered": first and quote.nodes > PROBE_NODES,
        }
        self._current = self._price(game, stamp, ply, quote, current=True).model_copy(update=news)
        self._from_net = quote.from_net
        return self._current

    def _tier_shift(self, quote: PlyQuote) -> Wdl | None:
        """To or from ratings alone, nothing can be told about the move itself."""
        before = self._current
        if before is None or before.tier == quote.tier or before.ply == 0:
            return None
        if "ratings" in (before.tier, quote.tier):
            return quote.odds.minus(before.odds)
        return quote.from_net.minus(self._from_net)

    def _due(self, game: Game) -> list[Price]:
        due, whole = [], True
        for ply, line in enumerate(self._lines):
            analysis = self._analyses.get(line)
            if analysis is None:
                whole = False
            elif ply not in self._priced or (whole and not self._priced[ply]):
                if analysis.search and ply not in self._timeline.probes:
                    self._quoter.add_search(ply, analysis.search, analysis.engine)
                if (deepest := self._deepest.get(line)) and deepest.search:
                    self._quoter.add_search(ply, deepest.search, deepest.engine)
                self._priced[ply] = whole
                due.append(analysis)
        prices = []
        for analysis in due:
            ply, stamp, current = analysis.ply, analysis.stamp(), self._current_for(analysis)
            newest = analysis is due[-1] and ply >= (self._current.ply if self._current else 0)
            running = newest and game.result == "*"
            # Once the player has thought, the price of the move itself is history too.
            if not running or (current and current.thinking):
                prices.append(self._price(game, stamp, ply, self._quote(ply), current=False))
            if running and current:
                prices += self._reprice(analysis, current)
            elif running:
                prices.append(self._make_current(game, stamp, ply, self._quote(ply)))
        return prices

    def _settlement(self, game: Game) -> list[Price]:
        if game.result == "*":
            return []
        white, black = POINTS[game.result]
        odds = Wdl(float(white == 1), float(max(white, black) < 1), float(black == 1))
        quote = PlyQuote(odds, odds, "result", "result", error=0)
        price = self._price(game, game.stamp(), len(game.moves), quote, current=True)
        self._current = price.model_copy(update={"result": game.result})
        return [self._current]

    def _price(self, game: Game, stamp: Stamp, ply: int, quote: PlyQuote, current: bool) -> Price:
        partial = quote.tier in _ENGINE_TIERS and not self._priced.get(ply, True)
        wrong = quote.tier == "ratings" and self._lines[ply] in self._wrongly_searched
        return Price(
            **stamp,
            game=game.game,
            ply=ply,
            line=self._lines[ply],
            move=self._timeline.sans[ply],
            white=quote.odds.white,
            draw=quote.odds.draw,
            black=quote.odds.black,
            anchor_white=quote.anchor.white,
            anchor_draw=quote.anchor.draw,
            anchor_black=quote.anchor.black,
            error=quote.error,
            lc0=quote.lc0,
            tier=quote.tier,
            model=quote.model,
            nodes=quote.nodes,
            current=current,
            revision=game.revision,
            factors=quote.factors,
            flags=(
                *quote.flags,
                *(game.flags if ply == len(game.moves) else ()),
                *(game.context.stakes.flags if game.context and game.context.stakes else ()),
                *([PARTIAL_HISTORY] if partial else []),
                *([WRONG_SEARCH] if wrong else []),
            ),
        )


def _step(game: Game, thinking: float) -> float:
    """Each game has its own beat, or boards that moved together would all be repriced together."""
    offset = zlib.crc32(game.game.encode()) % _THINKING_STEP_SECONDS
    return (thinking + offset) // _THINKING_STEP_SECONDS


def _starting_conditions(game: Game) -> tuple[object, ...]:
    return game.white, game.black, game.year, game.start_fen, game.context
