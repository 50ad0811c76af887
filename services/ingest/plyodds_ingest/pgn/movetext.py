"""The main line of a game's text. It stops at whatever is not understood, and says what."""

import re
from dataclasses import dataclass, field

from plyodds_common.messages import MATE

PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | {"½": "1/2", "×": "x", "…": "..."}
    | dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | dict.fromkeys("♙♟\u00ad\u200b\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", "")
    # Cyrillic and Greek letters that look like Latin ones, and name no piece in their own language.
    | dict(zip("\u0430\u0441\u0435\u0445\u041e\u043e\u039f\u03bf", "acexOoOo", strict=True))
)

_POINTS = r"1/2|0[.,]5"
RESULT = (
    rf"(?:(?:1[FfKk]? ?[-:] ?0|0[FfKk]? ?[-:] ?(?:1/2|1)|0[Ff] ?- ?0)[FfKk]?"
    rf"|(?:{_POINTS}) ?[-:] ?(?:{_POINTS}|0)|1/2|=-=)(?![\w-])|\*"
)
_MOVE = (
    r"(?:(?<!\d)0|[Oo])(?:(?: ?- ?)?[Oo0]){1,2}(?!\d)"
    r"|[^\W\d_]{0,3}[1-8]?[-x:]?[a-hA-H][1-8](?:[-xX:]?[a-hA-H][1-8])?"
    r"(?:(?<=[18])(?:[=/]?[^\W\d_a-hx]|=?b|\([^\W\d_]\))(?![a-hx]))?"
)
_REMARK = (
    r"e\.? ?p\b\.?|(?:ch|check|(?:check|stale)?mate|resign(?:s|ed)|drawn?|agreed|adjourned|time"
    r"|white|black|wins|won|lost|loses|on|by|forfeit(?:ed|s)?|default|walkover|w/?o|ff)\b"
)
_GLYPHS = r"[-+=/!?#:,.~&|^_±§°†‡\u2190-\u2bff\x00\x1a]+"
_TOKEN = re.compile(
    r"\s*(?:(?P<comment>\{[^}]*\}?|\[%[^\]]*\])"
    rf"|(?P<result>{RESULT})"
    r"|(?:(?P<number>[1-9]\d{0,3})(?P<dots>[.\s]*|\)\s*))?"
    rf"(?P<move>{_MOVE})(?:e\.?p\.?|ch|mate|N(?![a-hx]))?(?=\W|$|\d+\.|[KQRBN][a-hx]|{RESULT})"
    r"|(?P<variation>[(\[])"
    r"|(?P<null>(?:\d+[.\s]*)?(?:--(?![-+/])|Z0|0000|@@@@))"
    # What says nothing of the moves. A number or a novelty's mark does so only if no move follows.
    rf"|;[^\n]*|<[^<>]*>|\$\d+|{_GLYPHS}|(?i:{_REMARK})"
    rf"|(?:\d+[.\s]*|T?N\s*|D\s*)(?=[{{(;$]|\Z|(?<=\s)\d+\.|(?<=\D)(?:{RESULT}))"
    r"|(?:\d+\.[.\s]*)?(?P<unknown>[^\s{(]+))"
)
# Nearly all of a broadcast: a standard move, with its number and a comment. It only saves time.
_USUAL_PLY = re.compile(
    r"\s*(?:(\d{1,3})\.(\.\.)? )?([KQRBN]?[a-h]?x?[a-h][1-8])\+?(?=\s)\s*(\{[^{}]*\})?"
)
_IN_VARIATION = re.compile(r"\{[^}]*\}?|;[^\n]*|[()\[\]]")
_COMMENT = re.compile(r"\{[^}]*\}?|;[^\n]*")
_NUMBERED_MOVE = re.compile(rf"(?<!\d)\d{{1,4}}\.[.\s]{{0,9}}(?:{_MOVE})")
_MOVE_OR_RESULT = re.compile(rf"(?<!\w)(?:{_MOVE}|{RESULT})")
_SWALLOWED_MOVE = re.compile(rf"(?<!\w)(?:{_MOVE})[-+#!?$\d\s]{{0,12}}\{{")
_LONGEST_TOKEN_SHOWN = 30

_TIME = r"\s+(?:(\d{1,3}):)?(\d{1,4}):(\d\d?(?:\.\d+)?)\s*[\],]"
_CLOCK, _ELAPSED = re.compile(rf"\[%clk{_TIME}"), re.compile(rf"\[%emt{_TIME}")
_EVAL = re.compile(r"\[%eval\s+(#?)([-+]?\d{1,6}(?:\.\d+)?)")


@dataclass
class MainLine:
    """Moves as written, each with the comments that follow it."""

    sans: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    ended: bool = False  # by a result or `*`
    fault: str | None = None  # what stopped the reading before that
    unread: tuple[str, ...] = ()  # the token at fault, and the moves after it

    def clocks(self) -> list[float | None]:
        return [_seconds(_CLOCK.search(comment)) for comment in self.comments]

    def elapsed(self) -> list[float | None]:
        return [_seconds(_ELAPSED.search(comment)) for comment in self.comments]

    def evals(self) -> list[int | None]:
        return [_centipawns(_EVAL.search(comment)) for comment in self.comments]


def without_comments(text: str) -> str:
    return _plain(_COMMENT.sub(" ", text))


def main_line(text: str, black_starts: bool = False) -> MainLine:
    text, line = _plain(text), MainLine()
    at = last_number = 0
    while True:
        at, last_number = _read_usual_plies(text, at, last_number, black_starts, line)
        if not (token := _TOKEN.match(text, at)):
            break
        kind, at, fault = token.lastgroup, token.end(), None
        if kind == "move":
            if token["number"]:
                black_to_move = len(line.sans) % 2 != black_starts
                fault = _numbering_fault(token, last_number, black_to_move)
                last_number = int(token["number"])
            if not fault:
                line.sans.append(token["move"])
                line.comments.append("")
        elif kind == "comment":
            if _hides_moves(token[kind]):
                fault = f"the comment {_shown(token[kind])} is never closed"
            elif line.comments:
                line.comments[-1] += token[kind]
        elif kind == "variation":
            at = _end_of_variation(text, at)
            if not at:
                fault = f"the variation {_shown(text[token.start() :])} is never closed"
        elif kind == "result":
            line.ended = True
            if not (more := _NUMBERED_MOVE.search(without_comments(text[at:]))):
                break
            fault = f"{_shown(more[0])} comes after the result {token[kind]}"
        elif kind:
            fault = f"{'null move' if kind == 'null' else 'unreadable move'} {_shown(token[0])}"
        if fault:
            rest = _MOVE_OR_RESULT.findall(text, token.start(kind or 0) + 1)
            line.ended |= bool(rest and re.fullmatch(RESULT, rest[-1]))
            # Text that breaks off inside brackets has lost no move of the main line.
            broken_off = not line.ended and (kind == "variation" or token.end() == len(text))
            line.fault, line.unread = fault, (token[0].strip(), *(() if broken_off else rest))
            break
    return line


def _read_usual_plies(
    text: str, at: int, last_number: int, black_starts: bool, line: MainLine
) -> tuple[int, int]:
    """Add them to `line`, and return where they end and the last move number."""
    while ply := _USUAL_PLY.match(text, at):
        number, ellipsis, san, comment = ply.groups("")
        if number:
            if bool(ellipsis) != (len(line.sans) % 2 != black_starts):
                break
            last_number = int(number)
        line.sans.append(san)
        line.comments.append(comment)
        at = ply.end()
    return at, last_number


def _plain(text: str) -> str:
    return text if text.isascii() else text.translate(PLAIN_CHARACTERS)


def _numbering_fault(token: re.Match[str], last_number: int, black_to_move: bool) -> str | None:
    """A move left out would have the next one played by the wrong side, so numbers are checked."""
    number, dots = int(token["number"]), token["dots"].count(".")
    if not last_number:
        return None
    if not token["dots"].strip() and number not in (last_number, last_number + 1):
        return f"unreadable move {_shown(token[0])}"  # the number may be what is left of a move
    if number > last_number and (dots < 2 if black_to_move else dots > 2):
        return f"a move is missing before {_shown(token[0])}"
    return None


def _hides_moves(comment: str) -> bool:
    """Whether it lacks its closing brace, and so runs over moves to the end or to the next one."""
    if comment[-1] not in "}]":
        return bool(_MOVE_OR_RESULT.search(re.sub(r"\[%[^\]]*\]?", "", comment)))
    return "{" in comment[1:] and bool(_SWALLOWED_MOVE.search(comment))


def _end_of_variation(text: str, start: int) -> int:
    """0 if it has none."""
    depth = 1
    for token in _IN_VARIATION.finditer(text, start):
        depth += (token[0] in "([") - (token[0] in ")]")
        if not depth:
            return token.end()
    return 0


def _shown(text: str) -> str:
    words = " ".join(text[: 4 * _LONGEST_TOKEN_SHOWN].split())
    cut = words[:_LONGEST_TOKEN_SHOWN]
    return repr(words if cut == words else f"{cut}...")


def _seconds(found: re.Match[str] | None) -> float | None:
    return int(found[1] or 0) * 3600 + int(found[2]) * 60 + float(found[3]) if found else None


def _centipawns(found: re.Match[str] | None) -> int | None:
    if found is None:
        return None
    value = float(found[2])
    mate = (MATE - abs(value)) * (-1 if found[2].startswith("-") else 1)
    return round(mate if found[1] else value * 100)
