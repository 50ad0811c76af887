"""Writing a priced game as PGN."""

import chess
import chess.pgn

from plyodds.tasks.price_pgn import PricedGame
from plyodds_common.messages.pricing import reasons_in
from plyodds_pricer.quote import PlyQuote


def annotated_pgn(priced: PricedGame) -> str:
    """The main line, with its clocks, and each price as `[%wdl white,draw,black]`."""
    play = priced.source.parse().play
    game = chess.pgn.Game(priced.source.headers)
    game.headers["Result"] = priced.source.result
    game.headers["Annotator"] = f"plyodds {priced.quotes[-1].model}"
    node: chess.pgn.GameNode = game
    node.comments = [_comment(priced.quotes[0])]
    for move, clock, quote in zip(play.moves, play.clocks, priced.quotes[1:], strict=True):
        node = node.add_variation(chess.Move.from_uci(move))
        node.comments = [_comment(quote)]
        node.set_clock(clock)
    return f"{game}\n\n"


def _comment(quote: PlyQuote) -> str:
    odds = ",".join(f"{share:.3f}" for share in quote.odds)
    return " ".join([f"[%wdl {odds}]", *reasons_in(quote.factors)[:1]])
