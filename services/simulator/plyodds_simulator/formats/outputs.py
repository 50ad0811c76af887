"""What a batch of runs fills in, in any format."""

from typing import Any, NamedTuple


class Outputs(NamedTuple):
    """The arrays that a batch of runs fills in. Points are in the format's `points_step`."""

    weight: Any  # [run]
    scores: Any  # [run, match]
    order: Any  # [run, rank]
    shared: Any  # [run]: how many teams have the most match points
    path: Any  # [round, team, match points], weighted, as are the next three
    ranks: Any  # [team, rank]
    opponents: Any  # [team, opponent] in the round after the current
    reach: Any  # [team, n]: it went out among a knock-out's last 2**n
    points: Any  # [run, team]: its final points, from the stages for all
    place: Any  # [run, team]: from 1, and equal for those whom the rules do not part
    reached: Any  # [run, team]: the least N for which it was among a knock-out's last N, or 0
    playoff: Any  # [run]: whether first place was played off
