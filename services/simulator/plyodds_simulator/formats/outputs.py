"""What a batch of runs fills in, in any format."""

from typing import Any, NamedTuple


class Outputs(NamedTuple):
    """The arrays that a batch of runs fills in. Points are in the format's `points_step`."""

    weight: Any  # [run]
    scores: Any  # [run, match]
    order: Any  # [run, rank]
    shared: Any  # [run]: how many teams have the most match points
    path: Any  # [round, team, match points], weighted, as are the next two
    ranks: Any  # [team, rank]
    opponents: Any  # [team, opponent] in the round after the current
    points: Any  # [run, team]: its final points, without any play-off's or knock-out's
    place: Any  # [run, team]: from 1, and equal for those whom the rules do not part
    reached: Any  # [run, team]: N, if it was among a knock-out's last N; else 0
    playoff: Any  # [run]: whether first place was played off
