"""How the shipped model must behave. The games are the demo's, so this shows no accuracy."""

import asyncio
from itertools import islice

import chess
import numpy as np
import pytest

from plyodds_common.chess.board import certain_result
from plyodds_common.messages import Play
from plyodds_common.ratings.draws import draw_tendency, player_key
from plyodds_common.tournament.model import Player
from plyodds_engine.stockfish.pool import Pool
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.games import OUTCOMES
from plyodds_lab.evaluation.measures import movement_and_slope
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from plyodds_pricer.quote import Quoter
from tests.support.builders import MODEL, SEARCH, demo_games, uci

NOTICEABLE = 0.01  # of expected score


async def probe_all(stockfish, plays):
    async with Pool(stockfish, 2, SEARCH) as pool:
        return [
            await asyncio.gather(
                *(pool.search(None, play.moves[:ply]) for ply in range(len(play.moves)))
            )
            for play in plays
        ]


@pytest.fixture(scope="module")
def games(stockfish):
    plays = [game.parse().play for game in demo_games(3)]
    return list(zip(plays, asyncio.run(probe_all(stockfish, plays)), strict=True))


def quoter(model, play, probes, deep=None, **changes):
    timeline = GameTimeline(play.model_copy(update=changes))
    for ply, probe in enumerate(probes[: len(timeline.positions)]):
        if probe:
            timeline.add_probe(ply, probe)
    for ply, score in (deep or {}).items():
        timeline.add_deep_score(ply, score)
    return Quoter(Models(model), MODEL, timeline)


def expected(quote):
    return quote.odds[0] + quote.odds[1] / 2


def every_few_plies(games):
    return (
        (play, probes, ply) for play, probes in games for ply in range(9, min(len(probes), 70), 13)
    )


def test_odds_sum_to_one_and_the_factors_lead_from_the_anchor_to_the_price(model, games):
    for play, probes, ply in every_few_plies(games):
        quote = quoter(model, play, probes).quote(ply)
        assert (sum(quote.odds), sum(quote.anchor)) == pytest.approx((1, 1))
        said = np.sum([(f.white, f.draw, f.black) for f in quote.factors], axis=0)
        assert np.add(quote.anchor, said) == pytest.approx(quote.odds, abs=0.0105)
        assert all(factor.text.endswith(" likely.") for factor in quote.factors)


def test_a_price_uses_nothing_later_than_its_ply(model, games):
    for play, probes, ply in every_few_plies(games):
        so_far = quoter(model, play, probes, moves=play.moves[:ply], clocks=play.clocks[:ply])
        assert so_far.quote(ply) == quoter(model, play, probes).quote(ply)


def test_a_last_move_with_no_clock_does_not_say_that_the_game_is_over(model, games):
    changes = []
    for play, probes, ply in every_few_plies(games):
        untimed = quoter(
            model, play, probes, clocks=(*play.clocks[: ply - 1], None, *play.clocks[ply:])
        )
        changes.append(untimed.quote(ply).odds[1] - quoter(model, play, probes).quote(ply).odds[1])
    assert abs(np.mean(changes)) < 0.01


def test_play_begins_at_the_ratings_odds_and_does_not_jump(model, games):
    for play, probes in games:
        priced = quoter(model, play, probes)
        assert priced.quote(0).odds == MODEL.before_play(play)
        assert priced.quote(1).odds == pytest.approx(MODEL.before_play(play), abs=0.025)


@pytest.mark.parametrize("gain", [20, 150])
def test_a_better_score_does_not_hurt(model, games, gain):
    for play, probes, ply in every_few_plies(games):
        sign, probe = (-1) ** ply, probes[ply]
        raised = {
            name: tuple(s + sign * gain for s in getattr(probe, name))
            for name in ("scores", "by_depth")
        }
        raised["recheck"] = probe.recheck + sign * gain
        better = [*probes[:ply], probe.model_copy(update=raised)]
        plain, helped = (
            expected(quoter(model, play, each).quote(ply)) for each in (probes, better)
        )
        assert helped > plain - NOTICEABLE
        scores = (sign * probe.scores[0], sign * probe.scores[0] + gain)
        plain, helped = (
            expected(quoter(model, play, probes, {ply: s}).quote(ply, 10**6)) for s in scores
        )
        assert helped > plain - NOTICEABLE


@pytest.mark.parametrize("sign", [1, -1])
def test_a_decisive_score_is_all_but_won_whether_it_has_held_or_is_new(model, games, sign):
    def priced(play, probes, ply, score, plies):
        decided = list(probes)
        for at in range(ply + 1 - plies, ply + 1):
            scores = (sign * (-1) ** at * score,) * 3
            decided[at] = probes[at].model_copy(
                update={"scores": scores, "by_depth": scores, "recheck": scores[0]}
            )
        return quoter(model, play, decided).quote(ply)

    for play, probes in games:
        for ply in (14, 15):
            held, sudden = (
                [priced(play, probes, ply, score, plies) for score in (550, 800, 1200, 31_999)]
                for plies in (6, 1)
            )
            for quotes in (held, sudden):
                wins = [quote.odds[1 - sign] for quote in quotes]
                assert min(np.diff(wins)) > -NOTICEABLE
                assert wins[-1] > 0.98
                assert wins[2] > 0.97


@pytest.mark.parametrize("side", [0, 1])
def test_less_time_does_not_help_and_on_the_whole_it_hurts(model, games, side):
    losses = []
    for play, probes, ply in every_few_plies(games):
        short = tuple(
            c / 5 if n % 2 == side and n >= ply - 6 else c for n, c in enumerate(play.clocks)
        )
        plain, hurried = (
            expected(quoter(model, play, probes, clocks=c).quote(ply)) for c in (play.clocks, short)
        )
        losses.append((plain - hurried) * (-1) ** side)
    assert min(losses) > -NOTICEABLE
    assert np.mean(losses) > 0.01


def test_missing_clocks_are_not_taken_for_time_trouble(model, games):
    play, probes = games[0]
    timed, untimed = (
        quoter(model, play, probes, clocks=c).quote(12)
        for c in (play.clocks, (None,) * len(play.moves))
    )
    assert untimed.odds == pytest.approx(timed.odds, abs=0.06)
    assert "clocks" not in [factor.name for factor in untimed.factors]


@pytest.mark.parametrize(("white", "black"), [(2750, 1950), (2300, 1500), (1900, 2700)])
def test_a_gap_of_800_points_is_priced_sanely(model, games, white, black):
    play, probes = games[0]
    players = {"white": Player(name="A", rating=white), "black": Player(name="B", rating=black)}
    sign = 1 if white > black else -1
    level, lost = (
        quoter(model, play, probes, {14: s}, **players).quote(14, 10**6) for s in (0, -sign * 900)
    )
    assert sign * (expected(level) - 0.5) > 0.35
    assert sign * (expected(lost) - 0.5) < 0.2


@pytest.mark.parametrize(
    ("fen", "odds"),
    [
        ("7k/6Q1/6K1/8/8/8/8/8 b - - 0 70", (1, 0, 0)),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 70", (0, 1, 0)),
        ("7k/8/6K1/8/8/8/8/5B2 w - - 0 70", (0, 1, 0)),
        ("7k/8/6K1/8/8/8/8/5R2 w - - 150 170", (0, 1, 0)),
        ("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - - 0 70", (0, 1, 0)),
        ("4k3/8/8/p1p1p3/P1P1P3/8/8/4K3 w - - 0 70", None),
        ("7k/8/6K1/8/8/8/8/5R2 w - - 0 70", None),
    ],
)
def test_mate_stalemate_and_dead_positions_are_certain(model, games, fen, odds):
    assert certain_result(chess.Board(fen)) == odds
    if odds:
        quote = quoter(model, games[0][0], [], start_fen=fen, moves=(), clocks=()).quote(0)
        assert quote.odds == quote.anchor == odds


def test_repeating_moves_makes_a_draw_likelier(model, stockfish):
    moves = uci(
        "e4 e5 Nf3 Nc6 Bb5 Nf6 O-O Nxe4 d4 Nd6 dxe5 Nxb5 a4 Nbd4 Nxd4 d5 exd6 Nxd4 Qxd4 Qxd6 "
        + "Qe4+ Qe6 Qd4 Qd6 " * 2
        + "Qe4+"
    )
    rated = Player(name="A", rating=2600)
    play = Play(white=rated, black=rated, moves=moves, clocks=(None,) * len(moves))
    priced = quoter(model, play, asyncio.run(probe_all(stockfish, [play]))[0])
    assert priced.quote(28).odds[1] > priced.quote(20).odds[1] + 0.1
    assert "three times" in next(f.text for f in priced.quote(28).factors if f.name == "repetition")


@pytest.mark.parametrize(
    ("white", "black", "speed"), [(180, 180, "blitz"), (900, 900, "rapid"), (600, 420, "rapid")]
)
def test_a_kind_of_game_is_flagged_unless_the_model_was_fitted_on_it(
    model, games, released, white, black, speed
):
    play, probes = games[0]
    clocks = tuple((white, black)[n % 2] - n for n in range(len(play.moves)))
    armageddon = white != black
    assert quoter(model, play, probes, clocks=clocks).quote(10).flags == (speed,) * armageddon
    classical_only = Model(released / "light-1.onnx")
    assert quoter(classical_only, play, probes, clocks=clocks).quote(10).flags == (speed,)


def test_the_error_is_largest_where_the_game_is_in_the_balance_and_falls_with_depth(model, games):
    play, probes = games[0]
    priced = quoter(model, play, probes, {30: probes[30].scores[0]})
    errors = [priced.quote(30, nodes).error for nodes in (0, 10**5, 10**6, 10**7)]
    assert 0.15 > errors[0] > errors[1] > errors[2] > errors[3] > 0
    balanced, won = (quoter(model, play, probes, {30: s}).quote(30, 10**6) for s in (130, 1500))
    assert balanced.error > 5 * won.error


def test_a_price_is_the_same_whatever_was_priced_or_taken_back_before_it(model, games):
    play, probes = games[0]
    timeline = GameTimeline(play.model_copy(update={"clocks": (600,) * len(play.moves)}))
    priced = Quoter(Models(model), MODEL, timeline)
    for ply in (20, *range(20)):
        timeline.add_probe(ply, probes[ply])
        priced.quote(20, thinking=60)
    timeline.follow(play)
    assert priced.quote(20) == quoter(model, play, probes).quote(20)
    for ply in (20, 12):
        timeline.add_deep_score(ply, 90)
        afresh = quoter(model, play, probes, timeline.deep_scores)
        assert priced.quote(20, 10**5) == afresh.quote(20, 10**5)


def test_factors_point_the_way_that_their_words_do(model, games):
    drawish = ("opposite colours", "rook ending", "has occurred", "draw more often", "stayed level")
    factors = [
        factor
        for play, probes, ply in every_few_plies(games)
        for factor in quoter(model, play, probes).quote(ply).factors
    ]
    assert len(factors) > 10
    for factor in factors:
        if any(words in factor.text for words in drawish):
            assert factor.draw >= 0.02
        if factor.text.startswith(("White has only", "Black has only")):
            assert (factor.white < factor.black) == factor.text.startswith("White")


def test_a_draw_tendency_comes_only_from_earlier_years():
    known = {player_key("Player, Anonymous"): [(2021, 0.2), (2023, 0.4)]}
    player = Player(name="PLAYER,A", rating=2600)
    assert [draw_tendency(known, player, year) for year in (None, 2020, 2022, 2030)] == [
        0,
        0,
        0.2,
        0.4,
    ]
    assert draw_tendency(known, Player(name="Other, A", rating=2600), 2030) == 0


def test_on_real_games_it_beats_its_anchor_and_bounces_less(model, data, stockfish):
    path = data / "games/test/2026_fide-candidates-tournament-2026.pgn.zst"
    sources = list(islice(read_pgn(path), 8))
    plays = [source.parse().play for source in sources]
    numbers, quotes, results = [], [], []
    for source, play, probes in zip(
        sources, plays, asyncio.run(probe_all(stockfish, plays)), strict=True
    ):
        priced = quoter(model, play, probes)
        quotes += [priced.quote(ply, reasons=False) for ply in range(len(probes))]
        numbers += [source.number] * len(probes)
        results += [np.eye(3)[OUTCOMES[source.result]]] * len(probes)
    price, anchor = (np.array([getattr(q, name) for q in quotes]) for name in ("odds", "anchor"))
    assert (results * np.log(price)).sum() > (results * np.log(anchor)).sum()
    (movement, slope), (bouncing, _) = (
        movement_and_slope(np.array(numbers), each, np.array(results)) for each in (price, anchor)
    )
    assert movement < 0.8 * bouncing
    assert abs(slope) < 0.2
