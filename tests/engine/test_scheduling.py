"""Which position an engine gets next."""

import pytest

from plyodds_common.messages import Focus, Leverage, Request
from plyodds_common.tournament.model import Player
from plyodds_engine.scheduling.focus import FocusSelector
from plyodds_engine.scheduling.net_queue import NetQueue
from plyodds_engine.scheduling.probe_queue import ProbeQueue
from tests.support.builders import game, heartbeat, stamp


def drain(queue, failed=False):
    taken = []
    while job := queue.take():
        queue.finish(job, failed)
        taken.append((job.game.game, job.ply))
    assert queue.size == 0
    return taken


def focus(seconds=0, **shares):
    boards = tuple(Leverage(game=name, leverage=share) for name, share in shares.items())
    return Focus(**stamp(seconds), boards=boards)


def selecting(boards, watched=()):
    selector = FocusSelector(boards, watched)
    selector.on_status(heartbeat(0))
    for name, rating in zip("abcd", (2400, 2700, 2500, 2600), strict=True):
        selector.on_game(game("e4", game=name, white=Player(name=f"Éa {name}", rating=rating)))
    return selector


def chosen(selector):
    return "".join(each.game for each in selector.with_spare_time())


def test_newest_positions_come_before_skipped_ones_and_boards_in_focus_before_others():
    queue = ProbeQueue(selecting(1).place)
    queue.add(game("e4 e5", game="a"))
    queue.add(game("d4", game="b"))
    assert drain(queue) == [("b", 1), ("a", 2), ("b", 0), ("a", 0), ("a", 1)]


def test_work_on_a_corrected_line_is_dropped_and_an_old_revision_ignored():
    queue = ProbeQueue()
    queue.add(game("e4", revision=1))
    drain(queue)
    queue.add(game("e4 e5 Nf3", revision=2))
    queue.add(game("e4 c5", revision=4))
    queue.add(game("e4 e5 Nf3 Nc6", revision=3))
    with pytest.raises(ValueError, match="illegal"):
        queue.add(game("e4 c5 d4 a6", revision=5, moves=("e2e4", "c7c5", "d2d4", "a7a3")))
    queue.add(game("e4 c5 d4", revision=6))
    assert drain(queue) == [("g", 3), ("g", 2)]


def test_under_overload_the_wait_for_a_fresh_probe_does_not_grow():
    """Two boards move for each probe done, so the one in focus always has a new move."""
    queue, probed_at = ProbeQueue(selecting(1).place), {}
    shuffle = ["Nf3", "Nf6", "Ng1", "Ng8"] * 50
    for turn in range(1, 200):
        queue.add(game(" ".join(shuffle[:turn]), turn, game="b"))
        queue.add(game(" ".join(shuffle[:turn]), turn, game="a"))
        job = queue.take()
        assert job.ply == turn
        probed_at.setdefault(job.game.game, []).append(turn)
    assert probed_at == {"b": list(range(1, 200, 2)), "a": list(range(2, 200, 2))}


def test_the_backlog_is_bounded_and_forgets_only_what_it_does_not_owe():
    queue = ProbeQueue(most_games=2)
    a, b, c = (game("e4", game=name) for name in "abc")
    queue.add(a)
    queue.add(b)
    assert (queue.has_room_for(a), queue.has_room_for(c)) == (True, False)
    drain(queue)
    queue.add(c)
    assert [queue.knows(each) for each in (a, b, c)] == [False, True, True]


def test_a_position_that_keeps_failing_is_given_up():
    queue, tries = ProbeQueue(), []
    queue.add(game(""))
    for _ in range(5):
        tries += drain(queue, failed=True)
        queue.retry_failures()
    assert len(tries) == 3


def test_focus_goes_by_pins_then_leverage_then_rating():
    selector = selecting(2)
    assert chosen(selector) == "bd"
    selector.on_focus(focus(a=0.3, c=0.1))
    assert chosen(selector) == "ac"
    selector.on_request(Request(**stamp(), id="1", watch=("ea D",)))
    assert chosen(selector) == "da"
    selector.on_request(Request(**stamp(), id="2", watch=()))
    selector.on_game(game("e4", game="a", result="1-0"))
    assert chosen(selector) == "cb"
    assert chosen(selecting(0, watched=["a"])) == "a"
    selector.on_status(heartbeat(1, paced=False))
    assert chosen(selector) == ""


def test_focus_does_not_flap_but_does_follow_a_lasting_change():
    selector, choices = selecting(1), ""
    for minute in range(30):
        noisy = {"a": 0.02, "c": 0.01} if minute % 2 == 0 else {"c": 0.03}
        selector.on_focus(focus(60 * minute, **noisy if minute < 10 else {"c": 0.03}))
        choices += chosen(selector)
    assert choices.startswith("a" * 10)
    assert choices == "".join(sorted(choices))
    assert choices.endswith("c")


def test_a_game_that_another_worker_took_over_gives_up_its_place():
    selector = selecting(1)
    selector.keep({f"test/{name}" for name in "acd"})
    assert [each.game for each in selector.with_spare_time()] == ["d"]


def test_a_network_sees_each_open_position_once_and_a_failure_waits_its_turn():
    queue = NetQueue()
    games = [game("e4", game="a"), game("d4", game="b"), game("f3 e5 g4 Qh4#", game="mate")]
    games.append(game("e4", game="illegal", moves=("e2e5",)))
    seen = []
    while due := queue.due(games, 1):
        queue.finish(due[0], failed=not seen)
        seen.append(due[0].game.game)
    assert seen == ["a", "b", "a"]
    (corrected,) = queue.due([game("c4", game="a"), games[1]], 9)
    assert "c7c5" in corrected.position.entries
