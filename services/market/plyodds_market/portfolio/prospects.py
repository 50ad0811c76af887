"""What a set of positions may bring, and which games it hangs on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from plyodds_common.messages import BoardExposure, JointOutcomes, Prospects
from plyodds_common.messages.portfolio import QUANTILES, ByResult
from plyodds_market.portfolio.problem import Position, Valued
from plyodds_market.portfolio.ways import Ways
from plyodds_market.signals.contract_matching import Fixture

Holdings = Sequence[tuple[Valued, Position]]
Running = Mapping[str, tuple[Fixture, ByResult]]  # unfinished games, with their odds

_MOST_BOARDS = 10
_RESULTS = np.array(["1-0", "1/2-1/2", "0-1"])
_CENT = 0.01


def prospects(holdings: Holdings, ways: Ways) -> Prospects:
    if not holdings:
        return Prospects()
    cost = sum(position.cost for _, position in holdings)
    value = sum(position.value(contract.p) for contract, position in holdings)
    shares, weights = np.array([position.shares for _, position in holdings]), ways.weights
    paid = shares @ np.array([ways.pays[contract.bet] for contract, _ in holdings])
    profit = paid - np.minimum(shares, 0).sum() - cost
    quantiles = np.quantile(profit, QUANTILES, method="inverted_cdf", weights=weights)
    return Prospects(
        cost=round(cost, 2),
        value=round(value, 2),
        expected_profit=round(value - cost, 2),
        spread=round(np.sqrt((profit - profit @ weights) ** 2 @ weights), 2),
        quantiles=tuple(quantiles.round(2)),
        worst_case=round(profit.min(), 2),
        best_case=round(profit.max(), 2),
        p_loss=round(weights[profit <= -_CENT].sum(), 4),
    )


def exposure(holdings: Holdings) -> dict[str, float]:
    """The dollars staked on or against each team or player, most first."""
    staked: Counter[str] = Counter()
    for contract, position in holdings:
        if position.shares and not contract.settled:
            staked.update(dict.fromkeys(contract.players, max(position.cost, 0)))
    return {name: round(dollars, 2) for name, dollars in staked.most_common()}


def boards(
    holdings: Holdings, running: Running, joint: JointOutcomes | None
) -> tuple[BoardExposure, ...]:
    """Those whose results are expected to move the value most."""
    found = sorted(_swings(holdings, running, joint), key=lambda each: -each[0])
    return tuple(board for size, board in found[:_MOST_BOARDS] if size >= _CENT)


def _swings(
    holdings: Holdings, running: Running, joint: JointOutcomes | None
) -> Iterator[tuple[float, BoardExposure]]:
    swings, names = joint.swings if joint else {}, [str(each.bet) for each, _ in holdings]
    for game in sorted(running.keys() & {*swings, *(each.bet.game for each, _ in holdings)}):
        (fixture, odds), dollars = running[game], np.zeros(3)
        for name, (contract, position) in zip(names, holdings, strict=True):
            if contract.bet.game == game:
                dollars += position.shares * (contract.bet.result == _RESULTS)
            elif not contract.bet.game and name in swings.get(game, ()):
                dollars += position.shares * np.array(swings[game][name])
        dollars -= dollars @ odds
        white, draw, black = dollars.round(2)
        players = {"game": game, "white": fixture.white, "black": fixture.black}
        board = BoardExposure(**players, if_white=white, if_draw=draw, if_black=black)
        yield float(np.abs(dollars) @ odds), board
