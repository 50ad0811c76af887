"""What spare engine time is spent on: the positions on the boards, and those likely to come.

Each board in focus has a tree: its position, the likely moves, and the likely replies. The next
search is the one that is expected to remove most noise from a price, for the nodes that it costs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from plyodds_common.chess.board import certain_result, play, start_board
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import PROBE_NODES, Continuation, Game, Play, Search
from plyodds_engine.scheduling.move_choice import MoveChoice
from plyodds_engine.uci.parse import RankedMove

DEEP_ENOUGH_NODES = 400_000  # a move not yet played skips the budgets below this

_PLIES_AHEAD = 2
_QUICK_REPLY_SHARE = 0.25  # the other replies leave time to be searched after the move is made
# What these are worth, in first searches of a move that is sure to be played.
_RANKING_WORTH, _PROBING_WORTH = 4, 0.3
_WORTH_STOPPING_FOR = 8  # times the worth of the search that is stopped


class Task(Enum):
    """The kinds of work that spare time goes to."""

    RANK = auto()  # find a position's likely moves
    PROBE = auto()  # probe the position after each of them, so that they can be priced
    SEARCH = auto()  # search a position more deeply


@dataclass(eq=False)
class Node:
    """A position in a board's tree, and what is known of it."""

    moves: tuple[str, ...]
    likelihood: float = 1  # of its last move
    over: bool = False
    probe: Search | None = None
    deepest: Search | None = None
    budget_done: int = PROBE_NODES
    children: "dict[str, Node] | None" = None  # by move; None until it has been ranked
    children_probed: bool = False


@dataclass(frozen=True)
class DeepJob:
    """One piece of spare-time work on one position."""

    game_key: str
    start_fen: str | None
    node: Node
    task: Task
    nodes: int = 0  # for a search


@dataclass
class _Tree:
    game: Game
    root: Node
    reported: tuple[Continuation, ...] = ()


@dataclass
class Plan:
    """The jobs to start, and those under way that are no longer worth their engine."""

    start: list[DeepJob] = field(default_factory=list)
    stop: list[DeepJob] = field(default_factory=list)


class DeepSearchScheduler:
    """Chooses the spare-time jobs of the boards in focus, and holds what they find."""

    def __init__(self, budgets: Sequence[int], move_choice: MoveChoice) -> None:
        self._budgets, self._move_choice = sorted(budgets), move_choice
        skipped = max(sum(nodes <= DEEP_ENOUGH_NODES for nodes in budgets) - 1, 0)
        self._budgets_ahead = self._budgets[skipped:]
        self._trees: dict[str, _Tree] = {}  # by game
        self._running: dict[DeepJob, bool] = {}  # whether each has been told to stop

    def follow(self, game: Game) -> None:
        """Move a game's tree on to its new position, keeping what was found on the way there."""
        if tree := self._trees.get(game.key):
            same_start = (tree.game.feed, tree.game.start_fen) == (game.feed, game.start_fen)
            found = _descendant(tree.root, game.moves) if same_start else None
            reported = tree.reported if found is tree.root else ()
            self._trees[game.key] = _Tree(game, found or Node(game.moves), reported)

    def deepest(self, game: Game, ply: int) -> Search | None:
        """Of a game's newest position; None for an earlier ply."""
        tree = self._trees.get(game.key)
        return tree.root.deepest if tree and tree.root.moves == game.moves[:ply] else None

    def plan(self, games: Sequence[Game], engines: int) -> Plan:
        """`games` are the running games in focus, the most important first."""
        self._trees = {
            game.key: self._trees.get(game.key) or _Tree(game, Node(game.moves))
            for game in (games if self._budgets else ())
        }
        worth = {
            job: value
            for tree in self._trees.values()
            for job, value in self._jobs(tree.game, tree.root, 1, 0)
        }
        waiting = sorted(
            (job for job in worth if job not in self._running), key=lambda job: -worth[job]
        )
        free = max(engines - len(self._running), 0)
        going_on = [job for job, stopping in self._running.items() if not stopping]
        plan = Plan(waiting[:free], [job for job in going_on if job not in worth])
        soon_free = len(self._running) - len(going_on) + len(plan.stop)
        long = [job for job in going_on if job in worth and job.nodes > DEEP_ENOUGH_NODES]
        rivals = zip(sorted(long, key=worth.__getitem__), waiting[free + soon_free :], strict=False)
        plan.stop += [
            job for job, rival in rivals if worth[rival] > _WORTH_STOPPING_FOR * worth[job]
        ]
        self._running |= dict.fromkeys(plan.start, False) | dict.fromkeys(plan.stop, True)
        return plan

    def finish_ranking(self, job: DeepJob, ranking: Sequence[RankedMove] | None) -> None:
        del self._running[job]
        tree, node = self._trees.get(job.game_key), job.node
        node.children = {}
        if not (tree and ranking and tree.game.start_fen == job.start_fen):
            return
        board = start_board(job.start_fen)
        for move in node.moves:
            play(board, move)
        likelihoods = self._move_choice.likelihoods(_up_to(tree.game, node.moves), ranking)
        for move, likelihood in likelihoods.items():
            play(board, move)
            over = certain_result(board) is not None
            node.children[move] = Node((*node.moves, move), likelihood, over)
            board.pop()

    def finish_probes(self, job: DeepJob, probes: Sequence[Search | None]) -> None:
        """One for each of `open_children`."""
        del self._running[job]
        job.node.children_probed = True
        for child, probe in zip(open_children(job.node), probes, strict=True):
            child.probe = probe

    def finish_search(self, job: DeepJob, search: Search | None) -> Game | None:
        """The game, if this is now the deepest search of the position on its board."""
        stopped, node = self._running.pop(job), job.node
        reached = search.nodes if search else 0
        # One that failed is not tried again, and nor is one that was stopped past half way.
        done = job.nodes if not stopped or 2 * reached >= job.nodes else reached
        node.budget_done = max(node.budget_done, done)
        if reached <= (node.deepest.nodes if node.deepest else PROBE_NODES):
            return None
        node.deepest, tree = search, self._trees.get(job.game_key)
        return tree.game if tree and tree.root is node else None

    def changed_continuations(self) -> Iterator[tuple[Game, str, tuple[Continuation, ...]]]:
        """Each game whose likely moves have changed since last time, with its line and them."""
        for tree in list(self._trees.values()):
            game, children = tree.game, tree.root.children or {}
            continuations = tuple(
                Continuation(move=move, likelihood=c.likelihood, probe=c.probe, deepest=c.deepest)
                for move, c in children.items()
                if c.probe or c.over
            )
            if tree.root.children_probed and continuations != tree.reported:
                tree.reported = continuations
                yield game, line_hashes(game.start_fen, game.moves)[-1], continuations

    def _jobs(
        self, game: Game, node: Node, chance: float, plies_ahead: int
    ) -> Iterator[tuple[DeepJob, float]]:
        """What is left to do at and below a node, and what each job is worth."""

        def job(task: Task, nodes: int = 0) -> DeepJob:
            return DeepJob(game.key, game.start_fen, node, task, nodes)

        if node.over:
            return
        first_search = _worth(PROBE_NODES, self._budgets_ahead[0])
        onward = chance * (_QUICK_REPLY_SHARE if plies_ahead else 1)
        if node.children is None and plies_ahead < _PLIES_AHEAD:
            yield job(Task.RANK), onward * first_search * (1 if plies_ahead else _RANKING_WORTH)
        if node.children and not (plies_ahead or node.children_probed):
            yield job(Task.PROBE), _PROBING_WORTH * first_search
        budgets = self._budgets_ahead if plies_ahead else self._budgets
        # A search that began before its move was played goes on, and no smaller one is started.
        under_way = (j.nodes for j in self._running if j.node is node and j.task is Task.SEARCH)
        if nodes := next(under_way, 0) or next((n for n in budgets if n > node.budget_done), 0):
            yield job(Task.SEARCH, nodes), chance * _worth(node.budget_done, nodes)
        for child in (node.children or {}).values():
            yield from self._jobs(game, child, onward * child.likelihood, plies_ahead + 1)


def open_children(node: Node) -> list[Node]:
    """The positions after a node's likely moves, but for those that end the game."""
    return [child for child in (node.children or {}).values() if not child.over]


def _worth(nodes_so_far: int, nodes: int) -> float:
    """The noise removed per node, if a score's variance goes as one over the root of the nodes."""
    return float(nodes_so_far**-0.5 - nodes**-0.5) / nodes


def _descendant(node: Node, moves: tuple[str, ...]) -> Node | None:
    found = node if moves[: len(node.moves)] == node.moves else None
    for move in moves[len(node.moves) :]:
        found = (found.children or {}).get(move) if found else None
    return found


def _up_to(game: Game, moves: tuple[str, ...]) -> Play:
    """The game with these moves, and the clocks that are known of them."""
    clocks = (*game.clocks, *[None] * len(moves))[: len(moves)]
    return game.model_copy(update={"moves": moves, "clocks": clocks})
