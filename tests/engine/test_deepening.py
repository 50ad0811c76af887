"""What spare time is spent on, and how likely moves are."""

import pytest

from plyodds_common.messages import Search
from plyodds_common.tournament.model import Player
from plyodds_engine.scheduling.deepening import DeepSearchScheduler, Task, open_children
from plyodds_engine.scheduling.move_choice import shipped_move_choice
from plyodds_engine.uci.parse import RankedMove
from tests.support.builders import game, uci

BUDGETS = (100_000, 400_000, 1_600_000)
RANKINGS = {
    uci("e4"): [RankedMove("e7e5", 0, 1, 1), RankedMove("c7c5", -40, 0, 1)],
    uci("e4 e5"): [RankedMove("g1f3", 0, 1, 1)],
}


def found(nodes):
    return Search(nodes=nodes, depth=9, scores=(0,), moves=("a2a3",), by_depth=(0,))


def finish(scheduler, job):
    if job.task is Task.RANK:
        scheduler.finish_ranking(job, RANKINGS.get(job.node.moves))
    elif job.task is Task.PROBE:
        scheduler.finish_probes(job, [found(10_000) for _ in open_children(job.node)])
    else:
        scheduler.finish_search(job, found(job.nodes))


def work(scheduler, games, until=lambda job: False):
    """The searches made by one engine. The job that meets `until` is left running."""
    done = []
    while started := scheduler.plan(games, 1).start:
        (job,) = started
        if until(job):
            return job
        finish(scheduler, job)
        done += [(job.game_key[-1], " ".join(job.node.moves[1:]), job.nodes)] * bool(job.nodes)
    return done


def new_scheduler(budgets=BUDGETS):
    return DeepSearchScheduler(budgets, shipped_move_choice())


def test_every_board_gets_one_budget_before_any_gets_the_next():
    done = work(new_scheduler([40_000, 20_000]), [game("d4", game=name) for name in "cb"])
    assert done == [("c", "", 20_000), ("b", "", 20_000), ("c", "", 40_000), ("b", "", 40_000)]
    assert work(new_scheduler([]), [game("e4")]) == []


def test_likely_moves_are_made_deep_enough_before_anything_is_made_deeper():
    done = [each[1:] for each in work(new_scheduler(), [game("e4")])]
    assert done[:2] == [("", 100_000), ("e7e5", 400_000)]
    first_of_millions = done.index(("", 1_600_000))
    assert {("c7c5", 400_000), ("e7e5 g1f3", 400_000)} < set(done[:first_of_millions])
    assert len(done) == len(set(done)) == 3 + 3 * 2


def test_a_move_that_was_pondered_arrives_deep_and_a_correction_does_not():
    for sans, nodes in (("e4 e5", 1_600_000), ("e4 e5 Nf3", 1_600_000), ("e4 h5", 0), ("d4 e5", 0)):
        scheduler, later = new_scheduler(), game(sans, revision=2)
        work(scheduler, [game("e4")])
        scheduler.follow(later)
        assert scheduler.deepest(later, len(later.moves)) == (found(nodes) if nodes else None)
        assert scheduler.deepest(later, 1) is None


def test_a_search_is_stopped_if_its_move_is_not_played_and_goes_on_if_it_is():
    for sans, stopped in (("e4 e5", False), ("e4 c5", True)):
        scheduler, later = new_scheduler(), game(sans, revision=2)
        job = work(scheduler, [game("e4")], lambda job: job.nodes and len(job.node.moves) == 2)
        scheduler.follow(later)
        assert scheduler.plan([later], 1).stop == [job] * stopped
        assert scheduler.finish_search(job, found(400_000)) == (None if stopped else later)


def test_a_long_search_gives_way_to_a_new_position_and_keeps_what_it_had_found():
    scheduler, games = new_scheduler(), [game("d4", game="a")]
    job = work(scheduler, games, lambda job: job.nodes == 1_600_000)
    games.append(game("c4", game="b"))
    assert [scheduler.plan(games, 1).stop for _ in range(2)] == [[job], []]
    assert scheduler.finish_search(job, found(900_000)) == games[0]
    assert {name for name, *_ in work(scheduler, games)} == {"b"}


def test_likely_moves_are_reported_once_for_each_change():
    scheduler = new_scheduler()
    work(scheduler, [game("e4")])
    ((_, _, continuations),) = scheduler.changed_continuations()
    assert [(each.move, each.deepest.nodes) for each in continuations] == [
        ("e7e5", 1_600_000),
        ("c7c5", 1_600_000),
    ]
    assert not list(scheduler.changed_continuations())


def test_a_recapture_is_all_but_certain_and_a_stronger_player_errs_less():
    likelihoods = shipped_move_choice().likelihoods
    trade = game("e4 e5 Nf3 Nc6 d4 exd4 Nxd4 Nxd4")
    ranking = [RankedMove("d1d4", 60, 1, 1), RankedMove("c2c3", -500, 0, 1)]
    assert likelihoods(trade, ranking)["d1d4"] > 0.9
    ranking = [RankedMove("e7e5", 0, 1, 1), RankedMove("f7f6", -150, 0, 1)]
    weak, strong = (
        likelihoods(game("e4", black=Player(name="B", rating=rating)), ranking)["f7f6"]
        for rating in (2000, 2800)
    )
    assert strong < weak


def test_likelihoods_leave_room_for_other_moves_only_if_there_are_any():
    likelihoods = shipped_move_choice().likelihoods
    assert likelihoods(game("e4 f5 Qh5+"), [RankedMove("g7g6", 0, 1, 1)]) == {"g7g6": 1}
    assert sum(likelihoods(game("e4"), RANKINGS[uci("e4")]).values()) != pytest.approx(1)
