import json

import numpy as np
import pytest

from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.ratings.calculator import elo_report
from plyodds_common.ratings.model import FittedRatings, RatingsModel, shipped_ratings
from plyodds_common.tournament.model import Player
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.event.seating import board_play
from plyodds_ingest.pgn.game import PgnGame
from plyodds_lab.training.ratings.fit_fast import FAST_KINDS, FastGame, with_fast_odds
from plyodds_simulator.model.scenario import Scenario
from tests.simulator.staged import FORMLESS

MODEL = shipped_ratings().model


def between(white, black, control=None, **more):
    players = {"white": Player(name="A", rating=white), "black": Player(name="B", rating=black)}
    return Play(**players | more).with_time_control(control)


def test_the_faster_the_game_the_fewer_the_draws():
    controls = (None, "25+10", "3+2", "5 min vs 4 min")
    odds = [MODEL.before_play(between(2750, 2750, control)) for control in controls]
    assert [each.draw for each in odds] == pytest.approx([0.65, 0.51, 0.38, 0.25], abs=0.03)
    assert odds[-1].white == pytest.approx(0.5, abs=0.05)  # an Armageddon is meant to be fair


def test_a_ratings_file_without_fast_odds_opens_and_gives_classical_ones():
    saved = json.loads(shipped_ratings().model_dump_json())
    saved["model"] = {name: saved["model"][name] for name in ("games", "teams")}
    older = FittedRatings.model_validate(saved).model
    assert older.before_play(between(2700, 2600, "3+2")) == MODEL.before_play(between(2700, 2600))


def test_a_player_is_rated_for_the_speed_of_the_game():
    tags = {
        "WhiteElo": "2500",
        "WhiteRapidElo": "2600",
        "WhiteBlitzElo": "2700",
        "BlackElo": "2550",
    }
    play = PgnGame(1, tags, "").heading
    kinds = ("classical", "rapid", "blitz", "armageddon")
    assert [MODEL.strengths(play, kind) for kind in kinds] == [
        (white, 2550) for white in (2500, 2600, 2700, 2700)
    ]
    assert repr(play.black).endswith("birth_year=None, team=None)")  # saved runs are keyed by it


def test_a_sites_ratings_are_brought_down_to_fides():
    tags = {"Site": "Chess.com", "WhiteElo": "2950", "BlackElo": "2900", "TimeControl": "180+1"}
    relayed = PgnGame(1, tags | {"WhiteFideId": "7"}, "").heading
    assert MODEL.strengths(relayed) == (2950, 2900)
    for play in (PgnGame(1, tags, "").heading, between(3250, 3100, "3+1")):
        white, black = MODEL.strengths(play)
        assert 2400 < black < white < 2850


def test_the_calculator_takes_a_time_control_or_its_name():
    draws = [elo_report(2700, [2700], "white", None, 20, c).odds.draw for c in ("3+2", "Blitz")]
    assert draws == [MODEL.before_play(between(2700, 2700), "blitz").draw] * 2
    with pytest.raises(InputError, match="'soon' is not a time control"):
        elo_report(2700, [2700], "white", None, 20, "soon")


def match(folder, clocks, settings=""):
    """Two games played of a match of four."""
    games = (
        f'[Round "{number}"]\n[White "{white}"]\n[Black "{black}"]\n[Result "1/2-1/2"]\n\n'
        f"1. e4 {{[%clk {clock}]}} e5 {{[%clk {clock}]}} 1/2-1/2\n\n"
        for number, (white, black), clock in zip((1, 2), ("AB", "BA"), clocks, strict=True)
    )
    (folder / "games.pgn").write_text("".join(games))
    (folder / "ratings.csv").write_text("name,rating,blitz_rating\nA,2800,2600\nB,2600,2800\n")
    keys = 'format = "match"\nrounds = 4\npgn = "games.pgn"\nratings = "ratings.csv"\n'
    (folder / "event.toml").write_text(keys + settings)
    return load_event(folder / "event.toml").tournament


@pytest.mark.parametrize(
    ("clock", "settings", "kind", "ratings"),
    [
        ("1:30:20", "", "classical", (2800, 2600)),
        ("0:25:08", "", "rapid", (2800, 2600)),
        ("0:03:01", "", "blitz", (2600, 2800)),
        ("1:30:20", 'time_control = "3+2"', "blitz", (2600, 2800)),
    ],
)
def test_an_event_is_simulated_at_its_speed(tmp_path, clock, settings, kind, ratings):
    tournament = match(tmp_path, [clock] * 2, settings)
    odds = MODEL.game_model(kind).wdl(*ratings)
    assert Scenario.of(tournament, FORMLESS).rated[0, 0, ::-1] == pytest.approx(odds)
    first_game = board_play(tournament.rounds[0].matches[0].boards[0], None, tournament.rules)
    assert MODEL.before_play(first_game) == pytest.approx(odds)


def test_an_event_of_two_speeds_says_so(tmp_path, caplog):
    match(tmp_path, ["0:25:08", "0:03:01"])
    assert "mixes rapid and blitz games" in caplog.text


def test_an_event_without_clocks_goes_by_its_name_and_says_so(tmp_path, caplog):
    match(tmp_path, ["0:00:00"] * 2)
    games = tmp_path / "games.pgn"
    games.write_text(games.read_text().replace("[Round", '[Event "Club Blitz"]\n[Round'))
    assert load_event(tmp_path / "event.toml").tournament.rules.speed == "blitz"
    assert "they get blitz odds" in caplog.text


def test_the_fit_recovers_the_odds_that_made_the_games():
    dice, games = np.random.default_rng(0), []
    for kind in FAST_KINDS * 500:
        play = between(*dice.integers(2400, 2800, 2).tolist())
        games.append(FastGame(play, kind, dice.choice(3, p=MODEL.before_play(play, kind))))
    fitted = with_fast_odds(RatingsModel(games=MODEL.games, teams=MODEL.teams), games)
    assert fitted.games == MODEL.games
    for kind in FAST_KINDS:
        wanted = MODEL.game_model(kind).wdl(2650, 2550)
        assert fitted.game_model(kind).wdl(2650, 2550) == pytest.approx(wanted, abs=0.05)
