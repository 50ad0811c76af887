"""Joining games with analyses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import Game, Price, topics
from plyodds_common.messages.ordering import price_order
from plyodds_common.store.keys import snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_pricer.game_pricer import PARTIAL_HISTORY, GamePricer
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from plyodds_pricer.service import Pricer
from tests.support.builders import MODEL, analysis, collect, game, heartbeat, started, until

SANS = ["e4", "e5", "Nf3", "Nc6", "Bb5", "a6", "Ba4", "Nf6", "O-O", "Be7"]
STATES = [game(" ".join(SANS[:ply]), revision=ply + 1) for ply in range(len(SANS) + 1)]
ANALYSES = [analysis(state, ply, score=ply * 37 % 90 - 40) for ply, state in enumerate(STATES)]


def feed(game_pricer, messages):
    handlers = (
        game_pricer.on_game if isinstance(m, Game) else game_pricer.on_analysis for m in messages
    )
    return [
        price
        for handle, message in zip(handlers, messages, strict=True)
        for price in handle(message)
    ]


def odds(price):
    return price.white, price.draw, price.black


@given(st.permutations([*STATES, *ANALYSES, *ANALYSES[3:6], *STATES[2:4]]))
def test_the_last_price_of_each_ply_does_not_depend_on_order_or_repeats(models, shuffled):
    in_order = feed(
        GamePricer(models, MODEL, 1),
        [m for pair in zip(STATES, ANALYSES, strict=True) for m in pair],
    )
    prices = feed(GamePricer(models, MODEL, 1), shuffled)
    assert {p.ply: (odds(p), p.flags) for p in prices} == {
        p.ply: (odds(p), p.flags) for p in in_order
    }
    current = [price.ply for price in prices if price.current]
    assert current == sorted(current)
    assert current[-1] == len(SANS)


def deeper(probe, nodes, score):
    search = probe.search.model_copy(update={"nodes": nodes, "scores": (score,)})
    return probe.model_copy(update={"search": search})


DEEP = [deeper(ANALYSES[-1], 100_000, 150), deeper(ANALYSES[-1], 400_000, 300)]
LATER_WORD = STATES[-1].model_copy(update={"revision": 99, "clocks": (5000,) * len(SANS)})


@given(st.permutations([*STATES[-2:], LATER_WORD, *ANALYSES, *DEEP]))
def test_depth_is_never_lost_and_the_last_price_is_the_current_one_by_the_common_order(
    models, shuffled
):
    current = [price for price in feed(GamePricer(models, MODEL, 1), shuffled) if price.current]
    depths = [price.nodes for price in current if price.ply == len(SANS)]
    in_order = feed(GamePricer(models, MODEL, 1), [LATER_WORD, *ANALYSES, *DEEP])
    assert (depths, depths[-1]) == (sorted(depths), 400_000)
    assert current == sorted(current, key=price_order)
    assert odds(current[-1]) == odds(in_order[-1])


async def test_a_restarted_pricer_keeps_the_depth_that_it_had_reached(models):
    store = MemoryStore()
    for messages in ([STATES[-1], ANALYSES[-1], DEEP[-1]], ANALYSES[:-1]):
        bus = MemoryBus()
        prices = collect(bus, topics.PRICES)
        async with started(bus, Pricer(bus, store, models, MODEL)):
            for message in messages:
                topic = topics.GAMES if isinstance(message, Game) else topics.ANALYSES
                await bus.publish(topic, message)
            await until(lambda bus=bus: bus.drained)
    assert [(price.nodes, price.flags) for price in prices if price.current] == [(400_000, ())]


def test_joining_late_gives_a_price_at_once_and_the_history_later(models):
    game_pricer = GamePricer(models, MODEL, 1)
    (first,) = feed(game_pricer, [STATES[-1], ANALYSES[-1]])
    assert (first.ply, first.current, first.flags) == (10, True, (PARTIAL_HISTORY,))
    later = feed(game_pricer, ANALYSES[:-1])
    assert [(price.ply, price.current) for price in later] == [(n, n == 10) for n in range(11)]


def test_a_withdrawn_move_makes_the_ply_before_it_current_again(models):
    game_pricer = GamePricer(models, MODEL, 1)
    feed(game_pricer, [STATES[3], *ANALYSES[:4]])
    (back,) = game_pricer.on_game(game("e4 e5", revision=50))
    assert (back.ply, back.current) == (2, True)
    corrected = game("e4 e5 Bc4", revision=51)
    assert feed(game_pricer, [corrected, ANALYSES[4]]) == []
    assert [price.move for price in game_pricer.on_analysis(analysis(corrected, 3))] == ["Bc4"]


def test_a_result_settles_the_game_until_it_is_withdrawn(models):
    game_pricer = GamePricer(models, MODEL, 1)
    feed(game_pricer, [STATES[2], *ANALYSES[:3]])
    (settled,) = game_pricer.on_game(game("e4 e5", revision=50, result="0-1"))
    assert (odds(settled), settled.tier, settled.result) == ((0, 0, 1), "result", "0-1")
    (reopened,) = game_pricer.on_game(game("e4 e5", revision=51))
    assert (reopened.tier, reopened.current) == ("light", True)


def test_with_no_engine_a_game_is_priced_from_ratings_and_says_so(models):
    blind = [each.model_copy(update={"engine": None, "search": None}) for each in ANALYSES]
    prices = feed(GamePricer(models, MODEL, 1), [STATES[-1], *blind])
    assert {(odds(price), price.tier) for price in prices} == {
        (MODEL.before_play(STATES[0]), "ratings")
    }


def deeper(ply, score, nodes):
    shallow = analysis(STATES[ply], ply, score)
    return shallow.model_copy(update={"search": shallow.search.model_copy(update={"nodes": nodes})})


def test_a_deeper_search_refines_only_the_current_price_and_counts_for_more_the_deeper_it_is(
    models,
):
    game_pricer = GamePricer(models, MODEL, 1)
    probed = feed(game_pricer, [STATES[10], *ANALYSES])[-1]
    searches = [deeper(9, -300, 100_000), *(deeper(10, 300, n) for n in (30_000, 400_000, 100_000))]
    first, second = feed(game_pricer, searches)
    assert [(p.ply, p.nodes, p.current) for p in (first, second)] == [
        (10, 30_000, True),
        (10, 400_000, True),
    ]
    assert probed.white < first.white < second.white


def thinking(models, name="g"):
    """White is to move, with eight minutes against an hour."""
    clocks = (5400, 5400, 5425, 5425, 3000, 5000, 1000, 4000, 480, 3600)
    game_pricer = GamePricer(models, MODEL, 1)
    return game_pricer, feed(
        game_pricer, [game(" ".join(SANS), clocks=clocks, game=name), *ANALYSES]
    )[-1]


@pytest.fixture
def thinking_desk(models):
    return thinking(models)


def test_a_running_clock_moves_the_price_without_a_move(thinking_desk):
    game_pricer, before = thinking_desk
    (after,) = game_pricer.on_heartbeat(heartbeat(440))
    assert (after.ply, after.thinking, after.current) == (10, 440, True)
    assert after.white + after.draw / 2 < before.white + before.draw / 2


def test_a_history_that_is_whole_only_after_some_thought_still_mends_the_moves_own_price(models):
    (prompt, in_order), late = thinking(models), GamePricer(models, MODEL, 1)
    feed(late, [prompt.game, ANALYSES[-1]])
    assert late.on_heartbeat(heartbeat(440))
    *_, at_the_move, now = feed(late, ANALYSES[:-1])
    assert (odds(at_the_move), at_the_move.ply, at_the_move.current) == (odds(in_order), 10, False)
    assert (now.thinking, now.current, now.flags) == (440, True, in_order.flags)


class CountingModel(Model):
    """It stands in for its own ONNX session."""

    def __init__(self):
        super().__init__()
        self.runs, self._real, self.session = 0, self.session, self
        self.get_inputs = self._real.get_inputs

    def run(self, *arguments):
        self.runs += 1
        return self._real.run(*arguments)


def test_boards_that_moved_together_are_each_looked_at_on_their_own_heartbeat():
    model, looks = CountingModel(), []
    game_pricers = [thinking(Models(model), f"1.{table}.1")[0] for table in range(30)]
    for second in range(1, 16):
        looks.append(0)
        for game_pricer in game_pricers:
            model.runs = 0
            game_pricer.on_heartbeat(heartbeat(second))
            looks[-1] += model.runs > 0
    assert (sum(looks), max(looks) <= 6) == (30, True)


@pytest.mark.parametrize(
    "status", [heartbeat(440, alive=False), heartbeat(440, paced=False), heartbeat(900)]
)
def test_thinking_is_not_priced_on_a_feed_that_is_dead_unpaced_or_past_the_flag(
    thinking_desk, status
):
    assert thinking_desk[0].on_heartbeat(status) == []


async def test_a_restarted_pricer_goes_on_from_the_store_without_repeating_itself(models):
    store, published = MemoryStore(), []
    for messages in ([STATES[9], *ANALYSES[:10]], [ANALYSES[10], STATES[10]]):
        bus = MemoryBus()
        published.append(collect(bus, topics.PRICES))
        async with started(bus, Pricer(bus, store, models, MODEL)):
            for message in messages:
                await bus.publish(
                    topics.GAMES if isinstance(message, Game) else topics.ANALYSES, message
                )
            await until(lambda bus=bus: bus.drained)
    (last,) = published[1]
    assert odds(last) == odds(feed(GamePricer(models, MODEL, 1), [STATES[10], *ANALYSES])[-1])
    assert (
        Price.model_validate_json((await store.get_all(snapshot_key("test", "prices")))["g"])
        == last
    )
