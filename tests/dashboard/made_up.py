"""Small events of individuals, as the messages that the services would publish of them."""

from itertools import islice

import chess

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.tournament.model import (
    POINTS,
    Board,
    Match,
    Player,
    RoundSheet,
    Rules,
    Team,
    Tournament,
    game_id,
)
from tests.support.builders import forecast, game, heartbeat, price, round_messages

ANA, BEA, CAI, DOV = NAMES = (
    "Anastasopoulou-Featherstonehaugh, Ana",
    "Bärlund, Beatrix",
    "Cai, Wen",
    "Dovzhenko, <b>Dov</b>",
)
ROUND_ROBIN = Rules(format="round-robin", rounds=3)
LEVEL = (0.3, 0.5, 0.2)


def player(name):
    return Player(name=name, team=name, rating=2700)


def tie(number, table, white, black, *results, score=None):
    """White in its first game is `white`, and the colours alternate."""
    seats = player(white), player(black)
    boards = tuple(
        Board(
            board=n + 1,
            game=game_id(number, table, n + 1),
            white=seats[n % 2],
            black=seats[1 - n % 2],
            result=result,
        )
        for n, result in enumerate(results)
    )
    own, other = score or (POINTS.get(results[0]) if len(results) == 1 else None) or (None, None)
    return Match(table=table, white=white, black=black, boards=boards, white_gp=own, black_gp=other)


def event(*rounds, rules=ROUND_ROBIN, names=NAMES):
    """Each round is a list of ties, or a whole sheet."""
    teams = tuple(Team(name=name, number=n, squad=(player(name),)) for n, name in enumerate(names))
    sheets = (s if isinstance(s, RoundSheet) else RoundSheet(matches=tuple(s)) for s in rounds)
    return heartbeat(0), *round_messages(Tournament(rules, teams, tuple(sheets)))


def odds(p_wins, state="live-1", seconds=0, own=None, **fields):
    """`own` has further fields of some entrants, by name."""
    plain = forecast(p_wins, seconds, state=state, **fields)
    teams = tuple(each.model_copy(update=(own or {}).get(each.team, {})) for each in plain.teams)
    return plain.model_copy(update={"teams": teams})


def played(plies, name="1.1.1", white=ANA, black=BEA, **fields):
    board, sans = chess.Board(), []
    for ply in range(plies):
        moves = [m for m in board.legal_moves if not board.gives_check(m)]
        sans.append(board.san_and_push(next(islice(moves, 7 * ply % len(moves), None))))
    return game(" ".join(sans), game=name, white=player(white), black=player(black), **fields)


def prices(of, by_ply):
    """From the start position on."""
    board, sans = chess.Board(), [None]
    sans += [board.san_and_push(chess.Move.from_uci(move)) for move in of.moves]
    lines = line_hashes(of.start_fen, of.moves)
    return [
        price(of.game, each, ply=ply, line=lines[ply], move=sans[ply])
        for ply, each in enumerate(by_ply)
    ]


def first_round():
    """Two games under way, of which only the first bears on the title."""
    ties = [tie(1, 1, ANA, BEA, "*"), tie(1, 2, CAI, DOV, "*")]
    before = odds({ANA: 0.5, BEA: 0.5, CAI: 0, DOV: 0}, "pre", -1)
    return *event(ties), before, odds({ANA: 0.6, BEA: 0.4, CAI: 0, DOV: 0})
