"""Reading moves: as python-chess does if they are well written, and never wrongly in silence."""

import io
import random

import chess
import chess.pgn
import pytest

from plyodds_common.errors import InputError
from plyodds_ingest.games.repairs import mend
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.move_reader import MoveReader
from plyodds_ingest.pgn.reader import PgnStream, read_pgn
from tests.support.builders import uci

CASTLES = "1. e4 d5 2. Nf3 Bg4 3. Bb5+ Nc6 4. O-O Qd7 5. Re1 O-O-O 6. Kh1 dxe4"
PROMOTES = "1. e4 a6 2. e5 d5 3. exd6 a5 4. dxc7 a4 5. cxb8=Q Rxb8"


def parsed(movetext, **tags):
    return PgnGame(1, tags, movetext).parse()


def moves_of(movetext):
    return uci(" ".join(word for word in movetext.split() if not word[0].isdigit()))


def lettered(letters):
    return lambda text: text.translate(dict(zip(b"KQRBN", letters, strict=True)))


WRITTEN_AS = {
    "zeros": lambda text: text.replace("O", "0"),
    "no hyphens": lambda text: text.replace("-", ""),
    "zeros and no hyphens": lambda text: text.replace("-", "").replace("O", "0"),
    "spaced dashes": lambda text: text.replace("-", " \u2013 "),
    "lower case": str.lower,
    "upper case": str.upper,
    "no dots": lambda text: text.replace(".", ""),
    "brackets after numbers": lambda text: text.replace(".", ")"),
    "no spaces after numbers": lambda text: text.replace(". ", "."),
    "no numbers": lambda text: " ".join(w for w in text.split() if not w[0].isdigit()),
    "colons": lambda text: text.replace("x", ":"),
    "no captures": lambda text: text.replace("x", ""),
    "e8Q": lambda text: text.replace("=", ""),
    "e8(Q)": lambda text: text.replace("=Q", "(Q)"),
    "e8/Q": lambda text: text.replace("=", "/"),
    "e.p.": lambda text: text.replace("exd6", "exd6 e.p."),
    "ep": lambda text: text.replace("exd6", "exd6ep"),
    "long": lambda text: text.replace("1. e4", "1. e2-e4").replace("Nf3", "Ng1-f3"),
    "pawn letter": lambda text: text.replace("1. e4", "1. Pe4"),
    "glyphs": lambda text: text.replace(" 3.", "!? ± $14 3.").replace(" 4.", " +- ∞ N 4."),
    "look-alikes": lambda text: text.translate(str.maketrans("acexOB", "асехОВ")),  # noqa: RUF001
    "invisible": lambda text: text.replace(" ", "\u200b\u00a0"),
    "figurines": lettered("♔♕♖♗♘"),
    "German": lettered("KDTLS"),
    "French": lettered("RDTFC"),
    "Spanish": lettered("RDTAC"),
    "Polish": lettered("KHWGS"),
    "Russian": lettered(["Кр", *"ФЛСК"]),  # noqa: RUF001
    "remarks": lambda text: text.replace(" 3.", " ; a4?\n[2... h6] 3.") + " White resigns.",
}


@pytest.mark.parametrize("how", WRITTEN_AS)
@pytest.mark.parametrize("clean", [CASTLES, PROMOTES], ids=["castles", "promotes"])
def test_what_is_plain_is_read(clean, how):
    game = parsed(f"{WRITTEN_AS[how](clean)} 0-1")
    assert (game.play.moves, game.fault, game.cut) == (moves_of(clean), None, False)


@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        ("2. Nf9 Nc6", "unreadable move '2. Nf9'"),
        ("2. N f3 Nc6", "unreadable move '2. N'"),
        ("2. ?? Nc6", "unreadable move '2. ??'"),
        ("2. Zf3 Nc6", "unreadable move 2.Zf3"),
        ("2. d44 Nc6", "unreadable move '2. d44'"),
        ("2. -- Nc6", "null move '2. --'"),
        ("2. Z0 Nc6", "null move '2. Z0'"),
        ("2... d5", "a move is missing before '2... d5'"),
        ("{good 2. Nf3 Nc6", "the comment '{good 2. Nf3 Nc6 1-0' is never closed"),
        ("{good 2. d4 {bad} d5", "the comment '{good 2. d4 {bad}' is never closed"),
        ("(1... c5 2. Nf3", "the variation '(1... c5 2. Nf3 1-0' is never closed"),
        (") 2. Nf3", "unreadable move ')'"),
        ("* 2. Nf3", "'2. Nf3' comes after the result *"),
    ],
)
def test_anything_else_stops_the_game_and_is_named(rest, fault):
    game = parsed(f"1. e4 e5 {rest} 1-0")
    assert (game.play.moves, game.fault) == (uci("e4 e5"), fault)
    assert mend(game)[0].flags == ("illegal_move",)


def test_a_move_left_out_does_not_give_the_next_to_the_other_side():
    game = parsed("1. e4 d5 2. e5 3. e6 *")
    assert (game.play.moves, game.fault) == (uci("e4 d5 e5"), "a move is missing before '3. e6'")


def test_a_letter_that_two_languages_read_differently_stops_the_game():
    game = parsed("1. e4 e5 2. Se2 *")  # a knight in German, and a bishop in Czech
    assert (game.play.moves, game.fault) == (uci("e4 e5"), "ambiguous move 2.Se2")


def test_a_growing_text_is_at_no_point_flagged_or_misread():
    text = CASTLES.replace(" 3.", " {[%clk 1:29:58]} (2... e6 3. d4) 3.")
    reader = MoveReader()
    for end in range(len(text)):
        play, _ = mend(PgnGame(1, {}, text[:end]).parse(reader))
        settled = play.moves[:-1]  # O-O may be the start of O-O-O
        assert (play.flags, settled) == ((), moves_of(CASTLES)[: len(settled)]), text[:end]


def random_game(dice):
    game = chess.pgn.Game()
    if dice.random() < 0.3:
        game.setup("r3k2r/1P4P1/8/3pP3/8/8/1p4p1/R3K2R b KQkq - 0 30")
    game.headers["Result"] = dice.choice(["1-0", "0-1", "1/2-1/2", "*"])
    game.headers["White"] = dice.choice(["O'Hara, Zoë", "A [B]", "1. e4"])

    def grow(node, board, plies):
        while plies and (legal := list(board.legal_moves)):
            parent, node = node, node.add_variation(dice.choice(legal))
            if dice.random() < 0.1:
                side_line, branch = board.copy(), parent.add_variation(dice.choice(legal))
                side_line.push(branch.move)
                grow(branch, side_line, plies // 8)
            if dice.random() < 0.2:
                node.comments = [dice.choice(["12. Nf3 (!) 1-0", "a; b", "%", "[x] )", "½ ±"])]
                node.nags.add(dice.randrange(1, 140))
            if dice.random() < 0.5:
                node.set_clock(dice.randrange(1, 7200))
            board.push(node.move)
            plies -= 1

    grow(game, game.board(), dice.randrange(60))
    return game.accept(chess.pgn.StringExporter(columns=dice.choice([None, 40, 80])))


@pytest.fixture(scope="module")
def random_texts():
    dice = random.Random(16)
    return [random_game(dice) for _ in range(60)]


def test_random_games_are_read_as_python_chess_reads_them(tmp_path, random_texts):
    (tmp_path / "games.pgn").write_text("\n\n".join(random_texts), encoding="utf-8")
    for ours, text in zip(read_pgn(tmp_path / "games.pgn"), random_texts, strict=True):
        theirs, game = chess.pgn.read_game(io.StringIO(text)), ours.parse()
        assert (game.fault, ours.headers) == (None, dict(theirs.headers))
        assert game.play.moves == tuple(move.uci() for move in theirs.mainline_moves())
        assert game.play.clocks == tuple(node.clock() for node in theirs.mainline())


def test_a_garbled_word_never_gives_other_moves_in_silence():
    dice, clean = random.Random(16), moves_of(CASTLES)
    for _ in range(1000):
        at = dice.randrange(len(CASTLES))
        text = CASTLES[:at] + dice.choice("ijzZ9@{}()[]'\"é\\") + CASTLES[at + dice.randrange(2) :]
        game = parsed(f"{text} 1-0")
        assert game.fault or game.play.moves == clean, text


def test_damaged_files_are_read_or_refused_and_never_crash(tmp_path, random_texts):
    dice, path = random.Random(16), tmp_path / "games.pgn"
    scraps = [b"{", b"}", b"(", b")", b'"', b"\n", b"\0", b"\xff", b"9" * 30, b'[FEN "', b"--"]
    for _ in range(200):
        content = bytearray("\n\n".join(dice.sample(random_texts, 2)).encode())
        for _ in range(dice.randrange(1, 6)):
            at = dice.randrange(len(content) + 1)
            content[at : at + dice.choice([0, 1, 30])] = dice.choice(scraps)
        path.write_bytes(content)
        games = PgnStream("test").feed(bytes(content))
        try:
            games += read_pgn(path)
        except InputError as error:
            assert path.name in str(error)
        for game in games:
            play, _ = mend(game.parse())
            assert type(play).model_validate(dict(play)) == play
            board = chess.Board(play.start_fen or chess.STARTING_FEN)
            assert all(board.push_uci(move) for move in play.moves)
