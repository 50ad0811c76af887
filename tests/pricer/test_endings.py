import random
import shutil
from dataclasses import replace

import chess
import pytest

from plyodds_common.chess.wdl import Wdl
from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES, Play, Search
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import Settings
from plyodds_common.tournament.model import Player
from plyodds_lab.training.endings import EndingPly, fit_rates
from plyodds_pricer.endings.pricing import price_ending
from plyodds_pricer.endings.rates import Circumstances
from plyodds_pricer.endings.tablebase import Tablebase
from plyodds_pricer.endings.theory import Verdict, read_ending
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from plyodds_pricer.quote import Quoter
from scripts.test_servers import gaviota_tables, syzygy_tables

WRONG_BISHOP = "7k/8/8/7P/4B3/5K2/8/8 w - - 0 60"
RIGHT_BISHOP = "7k/8/8/7P/3B4/5K2/8/8 b - - 0 60"
BISHOP_AND_KNIGHT = "8/8/8/4k3/8/8/8/4KBN1 w - - 0 70"
ROOK_AND_BISHOP = "8/8/4k3/r7/8/3BK3/7R/8 w - - 0 70"
OPPOSITION = "8/8/4k3/8/4K3/4P3/8/8 w - - 0 70"  # a draw; with Black to move, a win
ELITE = Circumstances((2750, 2750), (900, 900), 0)
UNSURE = Wdl(0.5, 0.49, 0.01)


@pytest.fixture(scope="module")
def syzygy():
    return Tablebase([syzygy_tables()])


def priced(fen, score, given=ELITE, verdicts=None):
    return price_ending(UNSURE, score, read_ending(chess.Board(fen)), given, verdicts or {})


def starting_from(fen):
    white, black = (Player(name=name, rating=2750) for name in "AB")
    return Play(white=white, black=black, start_fen=fen)


def test_the_well_known_endings_need_no_tablebase():
    against_a_2300 = replace(ELITE, strengths=(2300, 2750))
    assert priced(WRONG_BISHOP, 500).odds.white < 0.01
    assert priced(WRONG_BISHOP, 500, against_a_2300).odds.white < 0.03
    assert priced(BISHOP_AND_KNIGHT, 200).odds.white > 0.9
    assert 0.15 < priced(ROOK_AND_BISHOP, 30).odds.white < 0.4
    assert priced(RIGHT_BISHOP, 500) is None


@pytest.mark.parametrize("fen", [WRONG_BISHOP, BISHOP_AND_KNIGHT, ROOK_AND_BISHOP])
def test_colours_do_not_matter(fen):
    swapped = priced(chess.Board(fen).mirror().fen(), -200).odds
    assert swapped.mirrored() == pytest.approx(priced(fen, 200).odds)


def test_an_engine_or_a_capture_overrules_the_usual_result():
    assert priced(ROOK_AND_BISHOP, 700) is None
    assert priced(BISHOP_AND_KNIGHT, 0) is None
    assert priced("8/8/4k3/8/8/3BK3/r6R/8 b - - 0 70", 0) is None  # rooks come off


def test_the_clock_and_the_fifty_move_count_matter():
    late, flagging = replace(ELITE, quiet_plies=90), replace(ELITE, seconds=(2, 60))
    usual = priced(ROOK_AND_BISHOP, 30).odds.white
    assert priced(ROOK_AND_BISHOP, 30, late).odds.white < usual / 2
    assert priced(ROOK_AND_BISHOP, 30, flagging).odds.white > 1.5 * usual
    assert priced(BISHOP_AND_KNIGHT, 200, late).odds.white < 0.05
    assert priced(BISHOP_AND_KNIGHT, 31_998, late).odds.white > 0.95  # mate in two
    assert priced(BISHOP_AND_KNIGHT, 200, replace(ELITE, seconds=(60, 1))).odds.black < 0.001


def positions(men, count, pawn_squares=()):
    dice = random.Random(men)
    while count:
        squares = [dice.choice(pawn_squares if man == "P" else chess.SQUARES) for man in men]
        board = chess.Board(None)
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, men), strict=True)))
        board.turn = dice.random() < 0.5
        if len(set(squares)) == len(men) and board.is_valid() and not board.is_game_over():
            count -= 1
            yield board.mirror() if dice.random() < 0.5 else board


@pytest.mark.parametrize("men", ["KBPk", "KPk", "KPPk"])
def test_no_corner_that_the_rule_calls_safe_is_lost(syzygy, men):
    edges = list(chess.SquareSet((chess.BB_FILE_A | chess.BB_FILE_H) & ~chess.BB_BACKRANKS))
    safe = [board for board in positions(men, 2000, edges) if read_ending(board).proven]
    assert len(safe) > 30
    assert [board.fen() for board in safe if syzygy.probe(board).winner is not None] == []


@pytest.mark.parametrize(
    ("men", "least"),
    [("KBNk", 0.95), ("KRk", 1), ("KNNk", 1), ("KQkr", 0.9), ("KRkb", 0.85), ("KRkr", 0.9)],
)
def test_the_usual_result_is_the_tablebases_but_for_tactics(syzygy, men, least):
    read = [(read_ending(board).usual, board) for board in positions(men, 150)]
    agree = [usual.winner == syzygy.probe(board).winner for usual, board in read if usual]
    assert len(agree) > 50 and sum(agree) >= least * len(agree)


def test_gaviota_and_syzygy_agree(syzygy):
    gaviota = Tablebase(gaviota=[gaviota_tables()])
    for board in [*positions("KPk", 15, range(8, 56)), *positions("KRk", 5)]:
        assert gaviota.probe(board).winner == syzygy.probe(board).winner
    assert gaviota.probe(chess.Board(BISHOP_AND_KNIGHT)) is None


def test_a_tablebase_settles_what_no_rule_does(syzygy):
    syzygy.look_up(starting_from(OPPOSITION))
    assert priced(OPPOSITION, 150) is None
    assert priced(OPPOSITION, 150, verdicts=syzygy.verdicts).odds.draw > 0.95
    assert syzygy.verdicts["8/8/4k3/8/3K4/4P3/8/8 b - -"] == Verdict(None)  # a move ahead
    syzygy.look_up(starting_from(BISHOP_AND_KNIGHT))
    too_late = priced(BISHOP_AND_KNIGHT, 200, replace(ELITE, quiet_plies=70), syzygy.verdicts)
    assert "is a draw by the tablebase" in too_late.reason


def test_missing_or_damaged_tables_are_reported_and_done_without(tmp_path, caplog):
    settings = Settings(syzygy=str(tmp_path), gaviota="")
    with pytest.raises(InputError, match="holds no Syzygy tables"):
        Tablebase.of(settings)
    assert not Tablebase.or_empty(settings).concerns(starting_from(OPPOSITION))
    shutil.copy(syzygy_tables() / "KPvK.rtbz", tmp_path / "KPvK.rtbw")
    damaged = Tablebase.of(settings)
    damaged.look_up(starting_from(OPPOSITION))
    assert not damaged.verdicts and "is damaged" in caplog.text


def test_only_a_model_whose_card_asks_for_it_has_its_endings_priced():
    def quote(endings):
        model, timeline = Model(None), GameTimeline(starting_from(ROOK_AND_BISHOP))
        model.card = model.card.model_copy(update={"endings": endings})
        timeline.add_probe(
            0, Search(nodes=PROBE_NODES, depth=9, scores=(30,), moves=("h2h6",), by_depth=(30,))
        )
        return Quoter(Models(model), shipped_ratings().model, timeline).quote(0)

    assert quote(True).odds == pytest.approx(priced(ROOK_AND_BISHOP, 30).odds)
    assert "rook and bishop against rook, this is a draw in theory" in str(quote(True).factors)
    assert "ending" not in [factor.name for factor in quote(False).factors]


def test_a_family_with_many_games_gets_its_own_rate_and_one_with_few_the_mean():
    def games(fen, won, drawn):
        ending = read_ending(chess.Board(fen))
        for game, outcome in enumerate([0] * won + [1] * drawn):
            yield from [EndingPly(f"{fen} {game}", ending, ending.usual, ELITE, outcome)] * 25

    rook_and_knight = ROOK_AND_BISHOP.replace("B", "N")
    plies = [*games(ROOK_AND_BISHOP, 20, 40), *games(rook_and_knight, 1, 0)]
    rates = fit_rates(plies)
    many, few = (rates.odds(p.ending, p.verdict, ELITE).white for p in (plies[0], plies[-1]))
    assert many == pytest.approx(1 / 3, abs=0.03) and many < few < 0.6
