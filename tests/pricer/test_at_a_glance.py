"""What a strong player sees at a glance, the shipped model must see too."""

import asyncio

import chess
import pytest

from plyodds_common.messages import Play
from plyodds_common.tournament.model import Player
from plyodds_engine.stockfish.pool import Pool
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.quote import Quoter
from tests.support.builders import MODEL, SEARCH

LEVEL_AT_MOVE_26 = "2rq1rk1/pp2bppp/2n1pn2/3p4/3P4/2N1PN2/PP2BPPP/2RQ1RK1 w - - 4 26"


@pytest.fixture
def quote(models, stockfish):
    """The price after some moves from a position, from real probes."""

    async def probes(play):
        async with Pool(stockfish, 1, SEARCH) as pool:
            plies = range(len(play.moves) + 1)
            return [await pool.search(play.start_fen, play.moves[:ply]) for ply in plies]

    def priced(fen, sans="", ratings=(2750, 2750), clocks=None, control=None):
        board = chess.Board(fen or chess.STARTING_FEN)
        moves = tuple(board.push_san(san).uci() for san in sans.split())
        white, black = (Player(name="A", rating=rating) for rating in ratings)
        played = {"moves": moves, "clocks": (None,) * len(moves), "start_clocks": clocks}
        play = Play(white=white, black=black, start_fen=fen, **played).with_time_control(control)
        timeline = GameTimeline(play)
        for ply, probe in enumerate(asyncio.run(probes(play))):
            timeline.add_probe(ply, probe)
        return Quoter(models, MODEL, timeline).quote(len(moves))

    return priced


@pytest.mark.parametrize(
    ("fen", "sans"),
    [
        ("8/8/8/3Bkp2/6p1/6P1/5K2/8 b - - 0 57", ""),
        ("8/8/8/3nkp2/6p1/6P1/5KB1/8 w - - 0 57", "Bxd5"),
    ],
)
def test_a_plain_recapture_is_no_test_of_the_player(quote, fen, sans):
    before, after = quote(fen, sans), quote(fen, f"{sans} Kxd5")
    assert before.odds.black > 0.8
    assert before.odds == pytest.approx(after.odds, abs=0.12)
    assert not any("good move" in factor.text for factor in before.factors)


def test_two_seconds_for_fifteen_moves_loses_unless_there_is_an_increment(quote):
    flagging = quote(LEVEL_AT_MOVE_26, clocks=(2, 1800), control="40/7200:1800+30")
    assert flagging.odds.black > 0.9
    assert flagging.factors[0].text.startswith("White has 2 seconds left")
    living = quote(LEVEL_AT_MOVE_26, clocks=(2, 1800), control="40/5400+30:1800+30")
    assert living.odds.black < 0.6


@pytest.mark.parametrize(
    ("fen", "sans"),
    [
        (None, "e4 e5 Nf3 Qh4 Nxh4"),
        (None, "e4 e5 Nf3 Qh4 Nxh4 Nc6 Nf3 Nf6 Nc3 Bb4"),
        (LEVEL_AT_MOVE_26.replace("2rq1rk1", "2r2rk1"), ""),
    ],
)
def test_a_queen_up_wins_whoever_is_playing(quote, fen, sans):
    assert quote(fen, sans, ratings=(2000, 2750)).odds.white > 0.9


def test_a_queen_that_is_about_to_be_taken_is_as_good_as_gone_even_with_no_history(quote):
    assert quote("rnb1kbnr/ppp1pppp/8/8/3q4/5N2/PPP2PPP/RNBQKB1R w KQkq - 0 5").odds.white > 0.9


def test_the_faster_the_game_the_fewer_the_draws(quote):
    classical, rapid, blitz = (
        quote(LEVEL_AT_MOVE_26, clocks=(left, left), control=control)
        for control, left in (("5400+30", 2400), ("900+10", 400), ("180+2", 80))
    )
    assert classical.odds.draw - 0.08 > rapid.odds.draw > blitz.odds.draw + 0.08


def test_a_typed_ending_is_priced_alike_whatever_move_it_claims_to_be(quote):
    first, later = (quote(f"8/5pk1/6p1/1R6/7P/6P1/r4PK1/8 w - - 0 {move}") for move in (1, 45))
    assert first.odds == pytest.approx(later.odds, abs=0.08)
