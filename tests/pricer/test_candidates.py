"""The odds after moves not yet played, and searches that a model may not use."""

import pytest

from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import SEARCH_KINDS, Continuation, Lookahead, topics
from plyodds_common.store.keys import snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_pricer.game_pricer import WRONG_SEARCH, GamePricer
from plyodds_pricer.service import Pricer
from tests.support.builders import MODEL, SEARCH, analysis, collect, game, stamp, started, until

BEFORE_MATE = game("f3 e5 g4")
PROBES = [analysis(BEFORE_MATE, ply) for ply in range(4)]
LOOKAHEAD = Lookahead(
    **stamp(),
    game="g",
    ply=3,
    line=PROBES[-1].line,
    engine="Stockfish 15.1",
    continuations=(
        Continuation(move="d8h4", likelihood=0.9, probe=None),
        Continuation(move="d7d5", likelihood=0.05, probe=PROBES[-1].search),
    ),
)


def test_a_candidate_has_the_price_that_its_move_then_gets_and_is_withdrawn_by_it(models):
    game_pricer = GamePricer(models, MODEL, 1)
    game_pricer.on_lookahead(LOOKAHEAD)
    game_pricer.on_game(BEFORE_MATE)
    assert game_pricer.candidates_due(stamp()) is None  # the position has no price yet
    for probe in PROBES:
        game_pricer.on_analysis(probe)
    mate, quiet = game_pricer.candidates_due(stamp()).moves
    assert (mate.move, mate.black, quiet.move) == ("Qh4#", 1, "d5")
    assert game_pricer.candidates_due(stamp()) is None
    played = game("f3 e5 g4 d5", revision=2)
    game_pricer.on_game(played)
    assert game_pricer.candidates_due(stamp()).moves == ()
    (price,) = game_pricer.on_analysis(analysis(played, 4))
    assert price.odds == pytest.approx((quiet.white, quiet.draw, quiet.black), abs=1e-6)
    assert not price.pondered


async def test_a_restarted_pricer_withdraws_the_candidates_of_a_game_that_ends(models):
    store, key = MemoryStore(), snapshot_key("test", "candidates")
    first = [(topics.GAMES, BEFORE_MATE), (topics.LOOKAHEAD, LOOKAHEAD)]
    first += [(topics.ANALYSES, probe) for probe in PROBES]
    resigned = [(topics.GAMES, game("f3 e5 g4", revision=2, result="0-1"))]
    for messages, moves in ((first, 2), (resigned, 0)):
        bus = MemoryBus()
        offered = collect(bus, topics.CANDIDATES)
        async with started(bus, Pricer(bus, store, models, MODEL)):
            for topic, message in messages:
                await bus.publish(topic, message)
            await until(lambda bus=bus: bus.drained)
        assert [len(each.moves) for each in offered] == [moves]
        assert len(await store.get_all(key)) == bool(moves)


def test_a_search_of_another_kind_is_never_priced_from(models):
    def of_another_kind(probe, nodes):
        (kind,) = set(SEARCH_KINDS) - {SEARCH}
        search = probe.search.model_copy(update={"kind": kind, "nodes": nodes})
        return probe.model_copy(update={"search": search})

    game_pricer, opened = GamePricer(models, MODEL, 1), game("e4")
    game_pricer.on_game(opened)
    game_pricer.on_analysis(analysis(opened, 0))
    probe = analysis(opened, 1)
    (price,) = game_pricer.on_analysis(of_another_kind(probe, 10_000))
    assert (price.tier, price.flags) == ("ratings", (WRONG_SEARCH,))
    (price,) = game_pricer.on_analysis(probe)
    assert (price.tier, price.flags) == ("light", ())
    for nodes in (10_000, 400_000):
        assert game_pricer.on_analysis(of_another_kind(probe, nodes)) == []
