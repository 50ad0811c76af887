"""Round robins and matches."""

from itertools import product

import numpy as np
import pytest

import plyodds
from plyodds.tasks import tournament
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Player
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.script import write_script
from plyodds_lab.synthetic.files import pgn_text
from tests.simulator.staged import FORMLESS, forecast
from tests.support.builders import MODEL, uci

RATINGS = {"A": 2780, "B": 2740, "C": 2700, "D": 2660}
RESULTS = {"1": "1-0", "=": "1/2-1/2", "0": "0-1"}


def event(folder, rounds, settings):
    """Each round is games such as `AB1`: A had White against B, and won."""
    texts = []
    for number, games in enumerate(rounds, start=1):
        for white, black, result in games.split():
            players = {
                s: Player(name=n, rating=RATINGS[n])
                for s, n in (("white", white), ("black", black))
            }
            play = Play(**players, moves=uci("e4 e5"), clocks=(None, None))
            texts.append(pgn_text(play, {"Round": str(number), "Result": RESULTS.get(result, "*")}))
    (folder / "games.pgn").write_text("".join(texts))
    (folder / "event.toml").write_text(settings)
    return folder / "event.toml"


def p_win(path, **options):
    return dict(plyodds.simulate(path, runs=40_000, **options).select("team", "p_win").rows())


def formless_p_win(path):
    return forecast(load_event(path).tournament, runs=40_000).estimate.p_win


def usual_playoff():
    """That A beats B: two rapid games, two of blitz, and then single ones."""
    odds = {kind: FORMLESS.game_model(kind).wdl for kind in ("rapid", "blitz")}
    games = {kind: (wdl(2780, 2740), wdl(2740, 2780)[::-1]) for kind, wdl in odds.items()}
    (win, draw, _), (win_with_black, draw_with_black, _) = games["blitz"]
    either_first = win + draw * win_with_black + win_with_black + draw_with_black * win
    through = either_first / 2 / (1 - draw * draw_with_black)
    for kind in ("blitz", "rapid"):
        by_halves_lost = np.convolve(*games[kind])
        through = by_halves_lost[:2].sum() + by_halves_lost[2] * through
    return through


def test_a_match_agrees_with_counting_every_way_it_can_go(tmp_path):
    path = event(tmp_path, ["AB0"], 'format = "match"\nrounds = 4\ntiebreaks = ["playoff"]')
    as_white, as_black = MODEL.games.wdl(2780, 2740)[::-1], MODEL.games.wdl(2740, 2780)
    playoff, exact = usual_playoff(), 0
    for second, third, fourth in product(range(3), repeat=3):
        halves = second + third + fourth
        exact += (
            as_black[second]
            * as_white[third]
            * as_black[fourth]
            * ((halves > 4) + playoff * (halves == 4))
        )
    assert formless_p_win(path)[0] == pytest.approx(exact, abs=0.006)


# A and B end on 2. B beat A; A has two wins to B's one.
LEVEL = ["AB0 CD=", "CA0 BD=", "AD1 BC="]


@pytest.mark.parametrize(
    ("tiebreaks", "winner"),
    [
        ('["direct-encounter", "wins"]', "B"),
        ('["wins", "direct-encounter"]', "A"),
        ('["sonneborn-berger"]', "B"),
        ('["wins-with-black", "wins"]', "A"),
        ('["playoff", "direct-encounter"]\nplayoff_winner = "A"', "A"),
    ],
)
def test_the_event_file_names_the_tiebreak(tmp_path, tiebreaks, winner):
    path = event(tmp_path, LEVEL, f'format = "round-robin"\ntiebreaks = {tiebreaks}')
    assert p_win(path)[winner] == 1
    first = tournament.standings(path, None, None)[0]
    assert (first.team, first.mp) == (winner, 2)


def test_an_undecided_playoff_is_played_out_and_no_tiebreak_goes_by_lot(tmp_path):
    playoff = event(tmp_path, LEVEL, 'format = "round-robin"\ntiebreaks = ["playoff", "wins"]')
    assert formless_p_win(playoff)[0] == pytest.approx(usual_playoff(), abs=0.01)
    assert p_win(event(tmp_path, LEVEL, 'format = "round-robin"'))["A"] == pytest.approx(
        0.5, abs=0.01
    )


def test_a_double_round_robin_plays_every_game_that_is_owed(tmp_path):
    path = event(tmp_path, ["AB1 CD=", "CA* BD1"], 'format = "double-round-robin"')
    assert plyodds.simulate(path, runs=5000)["mean_mp"].sum() == pytest.approx(12)
    assert p_win(path, pins=["A=win", "5:A=win"])["A"] > p_win(path)["A"] + 0.1


def test_an_unsupported_format_still_has_games_to_price(tmp_path):
    path = event(tmp_path, LEVEL, 'format = "knockout"')
    script = write_script(load_event(path))
    assert (script.games, script.before) == (6, None)
    assert "'knockout' is not one of" in script.no_title_odds
    with pytest.raises(InputError, match="'knockout' is not one of"):
        plyodds.simulate(path)
