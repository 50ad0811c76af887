"""One event's standing advice: the last plan, kept true to the books until the next is ready."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from plyodds_common.errors import InputError
from plyodds_common.messages import JointOutcomes
from plyodds_market.portfolio.lots import possible_legs
from plyodds_market.portfolio.plan import STANDING_PART, Plan
from plyodds_market.portfolio.positions import PositionLine, positions_in
from plyodds_market.portfolio.problem import Position, Problem, Valued
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.contract_matching import Outcome
from plyodds_market.signals.sizing import Order, order_for

# A contract is withheld for an instant after each move. Its part is not given to others for that.
_PLACE_KEPT = timedelta(seconds=3)
_WORTH_SIZING = 0.1  # errors by which a value, or its error, must change


class Adviser:
    """The contracts' latest values and books, what is held, and the plan that was last made.

    Signals take their orders from here at once. Plans are made apart, whenever one is `due`.
    """

    def __init__(self, settings: MarketSettings) -> None:
        self.contracts: dict[str, Valued] = {}  # by name, as is `held`
        self.held: dict[str, Position] = {}
        self.joint: JointOutcomes | None = None
        self.plan = Plan()
        self.trouble: str | None = None  # with the positions; while it lasts, nothing is advised
        self.due = False
        self._settings = settings
        self._lines: Sequence[PositionLine] | InputError = ()
        self._unresolved = False
        self._sized: dict[str, Valued] = {}  # as the last problem had them
        self._traded_at: dict[str, datetime] = {}

    def take_joint(self, joint: JointOutcomes) -> None:
        if not self.joint or self.joint.produced_at <= joint.produced_at:
            self.joint = joint
            self.due |= bool(self.plan.ways.pays)

    def take_positions(self, lines: Sequence[PositionLine] | InputError) -> None:
        """The positions file, or why it cannot be read."""
        self._lines, self._unresolved = lines, True

    def relist(self, outcomes: Collection[Outcome]) -> None:
        bets = {each.name: each.target for each in outcomes}
        gone = [name for name, each in self.contracts.items() if bets.get(name) != each.bet]
        for name in gone:
            self.forget(name)

    def forget(self, name: str) -> None:
        if self.contracts.pop(name, None):
            self.due |= name in self.plan.orders
            self._unresolved |= name in self.held
            orders = {other: order for other, order in self.plan.orders.items() if other != name}
            self.plan = replace(self.plan, orders=orders)

    def resolve(self, outcomes: Collection[Outcome]) -> bool:
        """Find the positions among the contracts. True if what is held has changed."""
        if not (self._unresolved or self.trouble):
            return False
        before, self._unresolved = (self.held, self.trouble), False
        try:
            if isinstance(self._lines, InputError):
                raise self._lines.with_traceback(None)
            self.held, self.trouble = positions_in(self._lines, outcomes, self.contracts), None
        except InputError as error:
            self.held, self.trouble = {}, str(error)
        if changed := before != (self.held, self.trouble):
            self.plan, self.due = Plan(), not self.trouble
        return changed

    def consider(self, contract: Valued, withheld: str | None, wall: datetime) -> Order | None:
        """Take a contract's latest value and book, and say what of its order still holds."""
        name = contract.name
        if not withheld:
            self._traded_at[name] = wall
        elif withheld == "stale_model" and name in self.plan.orders and self._is_recent(name, wall):
            return None
        else:
            contract = replace(contract, ladders=([], []))
        self.contracts[name] = contract
        self.due = self.due or (not self.trouble and self._calls_for_a_plan(contract))
        planned = self.plan.orders.get(name)
        return self._refitted(planned, contract) if planned else None

    def problem(self) -> Problem:
        self.due, self._sized = False, dict(self.contracts)
        return Problem([*self.contracts.values()], self.joint, self.held, self.plan.orders)

    def adopt(self, problem: Problem, plan: Plan) -> None:
        """Unless it was made for other positions."""
        if problem.held == self.held and not self.trouble:
            bets = {each.name: each.bet for each in problem.contracts}
            listed = {name for name, each in self.contracts.items() if bets.get(name) == each.bet}
            orders = {name: order for name, order in plan.orders.items() if name in listed}
            self.plan = replace(plan, orders=orders)

    def _is_recent(self, name: str, wall: datetime) -> bool:
        return wall - self._traded_at[name] < _PLACE_KEPT

    def _calls_for_a_plan(self, now: Valued) -> bool:
        then, name = self._sized.get(now.name), now.name
        if then and then.ladders == now.ladders:
            moved = max(abs(now.p - then.p), abs(now.error - then.error))
            if moved <= _WORTH_SIZING * now.error:
                return False
        matters = name in self.plan.orders or name in self.held
        return matters or any(possible_legs([now], bool(self.held), self._settings))

    def _refitted(self, planned: Order, contract: Valued) -> Order | None:
        """No more shares, and no more dollars, than were planned; and none that lacks an edge."""
        margin = self._settings.margin_errors * contract.error
        edge = min(planned.least_edge, margin) if planned.hedge else margin
        book = contract.p, edge, contract.ladders, contract.fee
        order = order_for(planned.side, planned.shares, *book)
        if order and order.stake > planned.stake + 1e-9:
            affordable = order.shares * (planned.stake - contract.fee.rounding) / order.stake
            order = order_for(planned.side, math.floor(100 * affordable) / 100, *book)
        if order is None or order.shares < contract.min_size:
            return None
        worth_placing = order.stake >= STANDING_PART * self._settings.min_trade
        return replace(order, hedge=planned.hedge) if worth_placing else None
