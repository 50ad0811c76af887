"""Putting moves into English algebraic notation, from other languages and from careless typing."""

import re
from collections.abc import Mapping, Sequence

EITHER = "|"  # between two moves that one text could mean

_KA, _ER, _ES, _VE = "\u041a", "\u0440", "\u0421", "\u0412"  # Cyrillic; they look like K p C B
_ENGLISH = {letter: letter for letter in "KQRBN"} | {"P": ""}
_LOOK_ALIKES = {_KA: "K", _VE: "B", "\u039a": "K", "\u0392": "B", "\u039d": "N"}
_RUSSIAN = {king + tail: "K" for king in (_KA, "K") for tail in (_ER, "p")} | {
    "Ф": "Q",
    "Л": "R",
    _ES: "B",
    "C": "B",
    _KA: "N",
    "K": "N",
}
_LANGUAGES: list[Mapping[str, str]] = [
    _ENGLISH | _LOOK_ALIKES,
    _RUSSIAN,
    *(
        dict(zip(letters, "KQRBN", strict=True))
        for letters in (
            "KDTLS",  # German and the Scandinavian languages
            "KDTLP",  # Dutch
            "RDTFC",  # French
            "RDTAC",  # Spanish and Italian
            "RDTBC",  # Portuguese
            "RDTNC",  # Romanian
            "KHWGS",  # Polish
            "KDVSJ",  # Czech and Slovak
            "KVBFH",  # Hungarian
        )
    ),
]
_NOT_STANDARD = re.compile(r"[^-a-h1-8KQRBNOx= ]|OO| -|\bbx?[bd-h]")
_PIECE = re.compile(rf"[{_KA}K][{_ER}p]|[^\W\d_a-z]")
_LOWER_CASE_PIECE = re.compile(r"[kqrnp]|b(?=[a-h]?[-x:]?[bd-h][1-8])")
_PAWN_OR_BISHOP = re.compile(r"b[x:]?[ac][1-8]")


def readings(written: Sequence[str]) -> list[list[str]]:
    """The moves in English, once for each language that has all of the game's piece letters."""
    if not _NOT_STANDARD.search(" ".join(written)):
        return [list(written)]
    shouted = not any(re.search("[a-h][1-8]", move) for move in written)
    moves = [move.lower() if shouted else move for move in written]
    pieces = [move for move in moves if move[0] not in "Oo0"]
    letters = {letter for move in pieces for letter in _PIECE.findall(move)}
    languages = [language for language in _LANGUAGES if letters <= language.keys()]
    if not languages or letters <= set("KQRBN"):
        languages = _LANGUAGES[:1]
    lower_case = not letters and any(map(_LOWER_CASE_PIECE.match, pieces))
    return [[_in_english(move, language, lower_case) for move in moves] for language in languages]


def _in_english(move: str, language: Mapping[str, str], lower_case: bool) -> str:
    if move[0] in "Oo0":
        return "-".join("O" * len(re.findall("[Oo0]", move)))
    move = _PIECE.sub(lambda letter: language.get(letter[0], letter[0]), move)
    move = re.sub("[/()]", "", move).replace(":", "x")
    if _LOWER_CASE_PIECE.match(move):
        return _ENGLISH[move[0].upper()] + move[1:]
    return f"{move}{EITHER}B{move[1:]}" if lower_case and _PAWN_OR_BISHOP.fullmatch(move) else move
