"""Dirty games: each fault has a repair, and a name under which it is counted."""

import json
from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Player, Rules, Team, Tournament
from plyodds_ingest.event.seating import Roster
from plyodds_ingest.games.repairs import mend, repairs_of
from plyodds_ingest.games.tracker import KING_HOLD, GameObservation, GameTracker
from plyodds_ingest.lichess.wire import Top, Tour, read_address, round_and_id
from plyodds_ingest.pgn.reader import PgnStream, read_pgn
from plyodds_ingest.pgn.splitter import MAX_GAME_CHARACTERS
from tests.support.builders import SHORT_PGN, START, rows_of, uci
from tests.support.mocks.lichess import pgn

SHUFFLE = ["Nf3", "Nf6", "Ng1", "Ng8"]
KINGS_OUT = "e4 e5 Ke2 Ke7 Kd3 Kd6 Ke3 Kc6 f4 exf4+"


def streamed(*chunks):
    stream = PgnStream("test")
    return [game for chunk in chunks for game in stream.feed(chunk)] + stream.close()


def read(movetext, result="1-0", **tags):
    tags = {"Round": 1, "TimeControl": "40/5400+30:1800+30"} | tags
    return streamed(pgn(movetext, result, **tags).encode())[0]


def timed(seconds, sans=None):
    sans = sans.split() if sans else SHUFFLE * 50
    return " ".join(
        f"{san} {{[%clk {s // 3600}:{s // 60 % 60:02}:{s % 60:02}]}}"
        for san, s in zip(sans, seconds, strict=False)
    )


def steady(plies):
    return [5400 - 20 * ply for ply in range(plies)]


@pytest.mark.parametrize(
    ("game", "repairs"),
    [
        (read(timed(steady(8))), ""),
        (read(timed(steady(2)) + " Ng1 Ng8"), "missing_clock"),
        (read(timed([5400, 5400, 0, 5300])), "zero_clock missing_clock"),
        (read(timed(steady(4) + [5000] * 20)), "frozen_clock"),
        (read(timed([*steady(4), 100, 5300])), "jumping_clock"),
        (read(timed([s + 1800 * (n > 84) for n, s in enumerate(steady(90))])), "late_bonus"),
        (read(timed(steady(8)), TimeControl="?"), "inferred_time_control"),
        (read("1. e4 {[%emt 0:00:10]} e5 {[%emt 0:01:00]}"), "elapsed_time"),
        (read(timed(steady(2)) + " Ke3 Nc6 Nf3"), "illegal_move"),
        (read(timed(steady(2)) + " Ke4 Ke5"), "kings_in_centre"),
        (read(timed(steady(10), KINGS_OUT) + " Kd4"), "kings_in_centre"),
        (read("1. d4"), "forfeit"),
        (read("", "0-0"), "double_forfeit"),
        (read(timed(steady(2)), "*"), "missing_result"),
        (read(timed(steady(2)), WhiteElo=0), "missing_rating"),
        (read(timed(steady(2)), Date="????.??.??", Round="?"), "missing_date missing_round"),
        (read(timed(steady(2)), WhiteTeam="NOR"), "federation_as_team"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_in_a_games_text_is_named(game, repairs):
    assert repairs_of(game, team_event=False) == set(repairs.split())


def test_text_cut_in_mid_move_is_no_illegal_move(tmp_path):
    (tmp_path / "cut.pgn").write_text(pgn("1. e4 e5 2. Nf3").removesuffix("3 *"))
    play, repairs = mend(next(read_pgn(tmp_path / "cut.pgn")).parse())
    assert (play.moves, play.flags, repairs) == (uci("e4 e5"), (), ["text_cut"])


def test_a_closing_0_0_is_a_result_and_not_castling():
    game = read("1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5", "0-0")
    assert (len(game.parse().play.moves), game.result) == (6, "0-0")


def test_elapsed_times_become_clocks():
    game = read("1. e4 {[%emt 0:00:10]} e5 {[%emt 0:01:00]}")
    assert game.parse().play.clocks == (5420, 5370)


def entered(tracker, sans, seconds=0, **results):
    report = GameObservation("g", 1, read(sans).parse().play, **results)
    updates = tracker.enter(report, START + timedelta(seconds=seconds))
    return [(len(each.play.moves), each.result) for each in updates]


def test_moves_after_a_result_and_a_changed_result_are_followed():
    tracker = GameTracker()
    assert entered(tracker, "e4 e5", broadcast="1-0") == [(2, "1-0")]
    assert entered(tracker, "e4 e5 Nf3", broadcast="1-0") == [(3, "1-0")]
    assert tracker.suspect(START) == ("g",)
    assert entered(tracker, "e4 e5 Nf3", broadcast="0-1") == [(3, "0-1")]
    assert {"result_before_last_moves", "changed_result"} <= tracker.repairs.counts.keys()


@pytest.mark.parametrize("then", ["result", "reply", "silence"])
def test_a_king_move_to_the_centre_waits_to_see_what_follows(then):
    tracker = GameTracker()
    entered(tracker, KINGS_OUT)
    assert entered(tracker, f"{KINGS_OUT} Kd4") == []
    if then == "result":
        assert entered(tracker, f"{KINGS_OUT} Kd4", 2, broadcast="1/2-1/2") == [(11, "1/2-1/2")]
    elif then == "reply":
        assert entered(tracker, f"{KINGS_OUT} Kd4 a6", 2) == [(11, "*"), (12, "*")]
    else:
        assert [len(each.play.moves) for each in tracker.release(START + KING_HOLD)] == [11]
        assert tracker.suspect(START + KING_HOLD) == ("g",)


def test_a_fide_id_wins_over_a_name_and_namesakes_match_no_one():
    squads = {"North": [("Li, Wei", 1)], "South": [("Li, Wei", 2), ("Gómez, Ana", 3)]}
    teams = tuple(
        Team(name=team, number=n, squad=tuple(Player(name=p, fide_id=i) for p, i in squad))
        for n, (team, squad) in enumerate(squads.items(), start=1)
    )
    roster = Roster(Tournament(Rules(), teams, ()), {})
    relayed = [
        Player(name="Li, Wei"),
        Player(name="Li, Wei", team="north"),
        Player(name="Li, Wei", team="North", fide_id=2),
        Player(name="Ana Gomez"),
    ]
    assert [roster.team_of(each) for each in relayed] == [None, "North", "South", "South"]


@given(st.lists(st.integers(0, 2 * len(SHORT_PGN))), st.sampled_from(["\n", "\r\n"]))
def test_any_chunking_of_a_stream_gives_the_same_games(cuts, newline):
    whole = f"  {SHORT_PGN}\n\n   {SHORT_PGN}\n\n".replace("\n", newline).encode()
    pieces = [whole[a:b] for a, b in pairwise([0, *sorted(cuts), len(whole)])]
    assert [g.parse() for g in streamed(*pieces)] == 2 * [
        g.parse() for g in streamed(SHORT_PGN.encode())
    ]


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match="has a line of over"):
        streamed(b"x" * (MAX_GAME_CHARACTERS + 1))


@pytest.mark.parametrize(
    ("address", "of_round"),
    [
        ("AbCd1234", False),
        ("https://lichess.org/broadcast/some-open/AbCd1234", False),
        ("https://lichess.org/broadcast/some-open/round-1/AbCd1234#boards", True),
        ("lichess.org/broadcast/some-open/round-1/AbCd1234/Game0001", True),
    ],
)
def test_an_address_names_a_tour_or_a_round(address, of_round):
    found = read_address(address)
    assert (found.id, found.of_round) == ("AbCd1234", of_round)


def test_the_recorded_lichess_replies_are_read(data):
    folder = data / "samples/lichess"
    assert Top.model_validate_json((folder / "broadcast-top.json").read_text()).active
    assert Tour.model_validate(json.loads((folder / "tour-spec-example.json").read_text())).rounds
    for path in folder.glob("*.pgn"):
        games = streamed(path.read_bytes())
        assert len(games) == path.read_text().count("[Event ")
        assert all(round_and_id(game) and not game.parse().fault for game in games)


def test_repairs_are_counted_by_kind(tmp_path):
    (tmp_path / "a.pgn").write_text(SHORT_PGN)
    counts = {row["repair"]: row["games"] for row in rows_of("repairs", tmp_path)}
    assert counts == {"inferred_time_control": "1", "missing_clock": "1"}
