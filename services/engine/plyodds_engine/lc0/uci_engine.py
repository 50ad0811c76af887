"""The lc0 program over UCI, with any backend and net."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import NetView, Play
from plyodds_engine.lc0 import calibration
from plyodds_engine.uci.parse import read_wdl
from plyodds_engine.uci.process import EngineError, UciProgram, search_from_scratch, set_options

ANSWER_SECONDS = 120  # a large net is loaded on the first search
_SLOWEST_NODES_PER_SECOND = 2
_OPTIONS = {
    "UCI_ShowWDL": True,
    "SmartPruningFactor": 0,  # or it stops short of the node limit
    "ContemptMode": "white_side_analysis",  # or the ratings swap every ply
    "WDLEvalObjectivity": 0,  # or the gap is taken back out of the printed odds
}


class Lc0(UciProgram):
    """An lc0 process. With no `weights`, it uses whichever net it finds beside itself."""

    def __init__(
        self,
        program: str,
        weights: Path | None,
        nodes: int,
        options: Mapping[str, object],
        seconds: float = ANSWER_SECONDS,
    ) -> None:
        super().__init__(program, seconds)
        self._nodes, self._calibrates = nodes, False
        self._options = _OPTIONS | ({"WeightsFile": weights} if weights else {}) | dict(options)

    async def view(self, play: Play, white_to_move: bool) -> NetView | None:
        """Of an unfinished game's last position."""

        async def once() -> NetView:
            rating, lead = calibration.ratings_of(play)
            ratings = {"WDLCalibrationElo": rating, "Contempt": lead} if self._calibrates else {}
            odds = await self._search(ratings, play.start_fen, play.moves, self._nodes)
            return NetView(
                anchor=odds if white_to_move else odds.mirrored(), calibrated=self._calibrates
            )

        return await self._attempt(once)

    async def _set_up(self) -> None:
        _, draw_rate, _ = await self._search(self._options, None, (), nodes=1)
        self._calibrates = calibration.suits(draw_rate)
        if self._calibrates and "WDLDrawRateReference" not in self._options:
            await self._ask(f"{set_options({'WDLDrawRateReference': draw_rate})}isready", "readyok")

    async def _search(
        self, options: Mapping[str, object], start_fen: str | None, moves: Sequence[str], nodes: int
    ) -> Wdl:
        # From scratch, since its tree and its cache would otherwise outlive a change of ratings.
        commands = set_options(options) + search_from_scratch(start_fen, moves, nodes)
        output = await self._ask(commands, "bestmove", nodes / _SLOWEST_NODES_PER_SECOND)
        if odds := read_wdl(output):
            return odds
        raise EngineError("it printed no odds")
