import gzip
import io
import zipfile

import pytest
import zstandard

from plyodds_common.errors import InputError
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.games import without_result_signal
from tests.support.builders import SHORT_PGN, uci


def read(tmp_path, content):
    path = tmp_path / "games.pgn"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_pgn(path))


def essence(games):
    return [(game.parse().play, game.result, game.round_and_table) for game in games]


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("readme.txt", "not a game")
        archive.writestr("games.pgn", text)
    return buffer.getvalue()


def test_players_moves_and_clocks_are_read(tmp_path):
    first, second = read(tmp_path, SHORT_PGN)
    play = first.parse().play
    assert (play.white.name, play.white.rating, play.year) == ("Équipe, A", 2650, 2030)
    assert play.moves == uci("e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#")
    assert play.clocks[:2] == (5420, 5340)
    assert (second.number, second.result, second.parse().play.clocks) == (2, "1/2-1/2", (None,) * 8)


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "latin-1": lambda text: text.encode("latin-1"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "no blank lines": lambda text: text.replace("\n\n", "\n"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "joined with no newline": lambda text: text.replace("1-0\n\n", "1-0"),
    "text before": lambda text: f"Round one, as relayed\n\n{text}",
    "typed signs": lambda text: text.replace("1/2", "½").replace("O-O", "0-0"),
    "annotated": lambda text: text.replace(
        "2. g3", "2. g3!? $1 (2. c4 {[%clk 0:01:00]} e6) {Quiet}"
    ),
    "no result tags": lambda text: text.replace('[Result "1-0"]', ""),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": zipped,
    "two zstd frames": lambda text: b"".join(
        zstandard.compress(p.encode()) for p in (text[:99], text[99:])
    ),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_is_read_the_same_however_it_was_saved(tmp_path, how):
    assert essence(read(tmp_path, SAVED_AS[how](SHORT_PGN))) == essence(read(tmp_path, SHORT_PGN))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"team,points\nA,3\n", "not a PGN"),
        (bytes(range(256)) * 9, "not a PGN"),
        (zstandard.compress(SHORT_PGN.encode())[:-9], "cut short"),
        (gzip.compress(SHORT_PGN.encode())[:-20], "cut short"),
    ],
)
def test_what_is_not_a_whole_pgn_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_an_illegal_move_ends_only_its_own_game(tmp_path):
    first, second = (game.parse() for game in read(tmp_path, SHORT_PGN.replace("2. Bc4", "2. Ke3")))
    assert (first.play.moves, first.play.flags) == (uci("e4 e5"), ("illegal_move",))
    assert first.fault == "illegal move 2.Ke3"
    assert first.play.clocks == (5420, 5340)
    assert (len(second.play.moves), second.fault) == (8, None)


def test_a_double_forfeit_is_not_castling(tmp_path):
    (game,) = read(tmp_path, '[Result "0-0"]\n\n1. Nf3 Nf6 2. g3 g6 3. Bg2 Bg7 0-0')
    assert (game.result, len(game.parse().play.moves)) == ("0-0", 6)


def test_another_variant_is_named_and_not_played(tmp_path):
    (game,) = read(tmp_path, '[Variant "Chess960"]\n\n1. e4 e5 *')
    assert (game.parse().fault, game.parse().play.moves) == ("Chess960 is not standard chess", ())


def test_evals_are_read_for_white(tmp_path):
    (game,) = read(tmp_path, "1. f3 {[%eval -0.5]} e5 2. g4 {[%eval #-1]} *")
    assert game.parse().evals == (-50, None, -31_999)


def test_training_drops_a_king_put_in_the_centre_but_not_a_real_king_move(tmp_path):
    moves = "1. e4 {[%clk 1:30:00]} d6 2. Ke2 a6 3. Ke3 a5 {[%clk 1:29:00]} 4. Kd4"
    games = (read(tmp_path, f"{moves} {clock} 1-0")[0] for clock in ("", "{[%clk 1:20:00]}"))
    assert [len(without_result_signal(game.parse()).play.moves) for game in games] == [6, 7]
