"""A game's positions and histories, kept up to date as moves and analyses arrive."""

from plyodds_common.chess.board import start_board
from plyodds_common.chess.clocks import Clocks
from plyodds_common.messages import Play, Search
from plyodds_pricer.game.history import GameHistory, probe_score
from plyodds_pricer.game.position import Position, read_position


class GameTimeline:
    """One game's positions, searches and histories, by ply."""

    def __init__(self, play: Play) -> None:
        self._board = start_board(play.start_fen)
        self.play = play.model_copy(update={"moves": (), "clocks": ()})
        self.positions: list[Position] = [read_position(self._board)]
        self.sans: list[str | None] = [None]
        self.probes: dict[int, Search] = {}
        self.deep_scores: dict[int, int] = {}  # for White
        self._histories: dict[bool, list[GameHistory]] = {False: [], True: []}
        self.follow(play)

    def follow(self, play: Play) -> int:
        """Take the game's new state, and return the first ply that is new or changed.

        An illegal move raises ValueError, and leaves the game as far as it was legal.
        """
        old = self.play
        same_moves = _common_length(old.moves, play.moves)
        unchanged = min(same_moves, _common_length(old.clocks, play.clocks))
        if (old.stated_control, old.start_clocks) != (play.stated_control, play.start_clocks):
            unchanged = -1
        for ply in range(len(old.moves), same_moves, -1):
            self._board.pop()
            self.probes.pop(ply, None)
            self.deep_scores.pop(ply, None)
        del self.positions[same_moves + 1 :], self.sans[same_moves + 1 :]
        self._forget_from(unchanged + 1)
        self.play = play
        for ply, move in enumerate(play.moves[same_moves:], start=same_moves):
            try:
                self.sans.append(self._board.san_and_push(self._board.parse_uci(move)))
            except ValueError:
                legal = {"moves": play.moves[:ply], "clocks": play.clocks[:ply]}
                self.play = play.model_copy(update=legal)
                raise
            self.positions.append(read_position(self._board))
        return unchanged + 1

    def add_probe(self, ply: int, probe: Search) -> None:
        self.probes[ply] = probe
        self._forget_from(ply)

    def add_deep_score(self, ply: int, score: int) -> None:
        self.deep_scores[ply] = score
        del self._histories[True][ply:]

    def history(self, ply: int, deep: bool = False) -> GameHistory:
        """A deep history takes a ply's deep score where it has one, and its probe's otherwise."""
        histories, play = self._histories[deep], self.play
        for at in range(len(histories), ply + 1):
            position, probe = self.positions[at], self.probes.get(at)
            score = probe_score(probe, position.white_to_move)
            score = self.deep_scores.get(at, score) if deep else score
            if at == 0:
                histories.append(GameHistory(position, Clocks.of(play), probe, score))
            else:
                move, clock = play.moves[at - 1], play.clocks[at - 1]
                histories.append(histories[-1].after(move, clock, position, probe, score))
        return histories[ply]

    def _forget_from(self, ply: int) -> None:
        for histories in self._histories.values():
            del histories[ply:]


def _common_length(old: tuple[object, ...], new: tuple[object, ...]) -> int:
    if new[: len(old)] == old:
        return len(old)
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
