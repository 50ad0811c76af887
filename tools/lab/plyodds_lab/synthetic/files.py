"""Writing a tournament as tables, and games as PGN."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import chess
import chess.pgn

from plyodds_common.csv_cells import write_csv
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Tournament


def write_tables(folder: Path, tournament: Tournament) -> None:
    teams = tournament.teams
    number = {team.name: team.number for team in teams}
    _write(folder / "teams.csv", "team_no team", [(team.number, team.name) for team in teams])
    players = [(t.number, n, p.name, p.rating) for t in teams for n, p in enumerate(t.squad, 1)]
    _write(folder / "players.csv", "team_no board_order name rating", players)
    rows: list[Sequence[Any]] = []
    for played, sheet in enumerate(tournament.rounds, start=1):
        for m in sheet.matches:
            status = "forfeit" if m.forfeit else "played"
            rows.append(
                (played, m.table, number[m.white], number[m.black], m.white_gp, m.black_gp, status)
            )
        rows += [(played, None, number[team], None, 2, None, "bye") for team in sheet.byes]
        rows += [
            (played, None, number[team], None, None, None, "unpaired") for team in sheet.unpaired
        ]
    _write(folder / "matches.csv", "round table white_no black_no white_gp black_gp status", rows)


def pgn_text(play: Play, headers: dict[str, str]) -> str:
    game = chess.pgn.Game()
    game.headers.update(headers)
    for side, player in (("White", play.white), ("Black", play.black)):
        known = {side: player.name, f"{side}Elo": player.rating, f"{side}Team": player.team}
        game.headers.update({tag: str(value) for tag, value in known.items() if value})
    node: chess.pgn.GameNode = game
    for move, clock in zip(play.moves, play.clocks, strict=True):
        node = node.add_variation(chess.Move.from_uci(move))
        node.set_clock(clock)
    return f"{game}\n\n"


def _write(path: Path, columns: str, rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        write_csv(file, [columns.split(), *rows])
