from itertools import zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plyodds_common.chess.clocks import Clocks, NextPeriod
from plyodds_common.chess.time_control import parse_time_control
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Player
from plyodds_ingest.pgn.elapsed import clocks_from_elapsed

NO_MOVES = Play(white=Player(name="A"), black=Player(name="B"))
FIDE = [(40, 90, 30), (None, 30, 30)]
TO_MOVE_40 = [5400 - 130 * move for move in range(40)]  # ends on 330


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("40/5400+30:1800+30", FIDE),
        ("90/40 + 30 min with 30 sec increment", FIDE),
        ("40/90, SD/30, +30", FIDE),
        ("40/90m+30m+30s per move", FIDE),
        ("90'/40m + 30'/end & 30\"/m", FIDE),
        ("90 min + 30 seconds per move, 30 minutes added after 40 moves", FIDE),
        ("90 Minutes /40 moves plus 30 Minutes with 30 seconds increment from Move No1.", FIDE),
        ("40 in 100 f.b. 50 mins with 30 secs per move", [(40, 100, 30), (None, 50, 30)]),
        ("40/100 min, 20/50 min, 15 min, 30s/move", [(40, 100, 30), (20, 50, 30), (None, 15, 30)]),
        ("40/7200:0+10", [(40, 120, 0), (None, 0, 10)]),
        ("120 min + 10 sec after move 40", [(40, 120, 0), (None, 0, 10)]),
        ("40/120, 20/60, 15 + 30 sec from move 61", [(40, 120, 0), (20, 60, 0), (None, 15, 30)]),
        ("2 hours for 40 moves, then 1 hour", [(40, 120, None), (None, 60, None)]),
        ("1h30 + 30s", [(None, 90, 30)]),
        ("G/90;+30", [(None, 90, 30)]),
        ("90+30", [(None, 90, 30)]),
        ("3+2", [(None, 3, 2)]),
        ("60+1", [(None, 1, 1)]),
        ("600", [(None, 10, 0)]),
    ],
)
def test_a_time_control_is_read_as_people_write_it(text, periods):
    read = parse_time_control(text).periods
    assert [(each.moves, each.seconds / 60, each.increment) for each in read] == periods


@pytest.mark.parametrize(
    "text", [None, "?", "-", "0", "1:30:30", "G/90 d30", "Round 1-4 15+5, round 5-9 90+30", "9" * 9]
)
def test_what_is_not_plainly_one_control_is_left_to_the_clocks(text):
    assert parse_time_control(text) is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"019/+:' ", "40", "90", "s", "h", " moves", " vs ", "from move "]))
)
def test_any_text_gives_a_control_that_survives_a_message(pieces):
    play = NO_MOVES.with_time_control("".join(pieces))
    assert Play.model_validate_json(play.model_dump_json()) == play
    assert Clocks.of(play).after(True, 300).after(False, 300).increment >= 0


def test_a_message_without_the_parsed_control_gives_the_same_clocks():
    older = NO_MOVES.model_copy(update={"time_control": "40/7200:0+10"})
    assert older.control is None
    assert Clocks.of(older) == Clocks.of(NO_MOVES.with_time_control("40/7200:0+10"))


def after(white, control=None, black=None, armageddon=False):
    clocks = Clocks.of(NO_MOVES.with_time_control(control, armageddon))
    for own, other in zip_longest(white, white if black is None else black, fillvalue=...):
        clocks = clocks.after(True, own)
        clocks = clocks if other is ... else clocks.after(False, other)
    return clocks


def white_has(*arguments, **named):
    clocks = after(*arguments, **named)
    return clocks.time_left(clocks.white)


@pytest.mark.parametrize(
    ("control", "white", "black", "named", "kind"),
    [
        (None, [], [], False, "classical"),
        ("180+2", [], [], False, "blitz"),
        ("15 min + 10 s", [], [], False, "rapid"),
        (None, [599], [599], False, "rapid"),
        (None, [183], [182], False, "blitz"),
        ("5400+30", [480], [5458], False, "classical"),  # White came late
        ("5400+30", [905], [905], False, "rapid"),
        ("180+2", [5420, 5440], [5420, 5440], False, "classical"),
        (None, [299], [238], False, "armageddon"),
        ("40/7200:0+10", [599], [419], False, "armageddon"),
        ("600", [599], [498], False, "rapid"),  # Black came late
        ("40/7200:0+10", [], [], True, "armageddon"),
        ("900", [899], [541], True, "armageddon"),  # Black bid
        ("180+2", [182], [181], True, "blitz"),  # only the event is called Armageddon
        ("10 min vs 7 min, 1 sec from move 41", [], [], False, "armageddon"),
    ],
)
def test_the_kind_of_game_is_the_controls_until_the_clocks_deny_it(
    control, white, black, named, kind
):
    assert after(white, control, black, named).kind == kind


def test_the_increment_is_inferred():
    assert after([5400, 5427, 5300]).increment == 30
    assert after(range(7200, 6000, -100)).increment == 0
    assert after([600, 599, 590], black=[600, 609, 605]).increment == 0  # one gain is no proof


def test_an_increment_counts_from_the_move_that_it_begins():
    readings = [7200 - 170 * move for move in range(41)]
    before = after(readings[:39], "40/7200:0+10")
    assert (before.increment, before.next_period(before.white)) == (0, NextPeriod(1, 0, 10))
    since = after(readings, "40/7200:0+10")
    assert (since.increment, since.next_period(since.white)) == (10, None)


def test_the_clocks_overrule_a_stated_increment():
    assert after([5400, 5427, 5455], "5400").increment == 30
    assert after(range(600, 570, -2), "600+5").increment == 0
    assert after(range(600, 590, -2), "600+5").increment == 5


def test_a_missing_zero_or_frozen_clock_is_never_read_as_no_time():
    assert after([None, None]).white.left is None
    assert after([5400, 5000, None, 0]).white.left == 5000
    assert after([5400, 5000, 5000, 5000, 5000]).white.left is None


def test_a_bonus_that_shows_late_is_counted_from_move_40_once_and_at_its_size():
    assert white_has(TO_MOVE_40, "40/5400+30:1800+30") == 330 + 1800
    assert white_has(TO_MOVE_40, "40/5400+30:900+30") == 330 + 900
    assert white_has([*TO_MOVE_40, 2000], "40/5400+30:1800+30") == 2000
    to_move_60 = [*TO_MOVE_40, *range(3000, 1000, -100)]
    assert white_has(to_move_60, "40/5400+30:20/3000+30:900+30") == 1100 + 900


@pytest.mark.parametrize("control", ["40/7200:0+10", "7200", "120 min + 10 sec from move 41", None])
def test_no_bonus_is_made_up(control):
    assert white_has([7200 - 180 * move for move in range(40)], control) == 180


def test_the_clocks_deny_a_bonus():
    living_on_seconds = [*TO_MOVE_40, 40, 45, 33, 38, 95]
    assert white_has(living_on_seconds, "40/5400+30:1800+30") == 95
    rapid_game = [1500 - 30 * move for move in range(40)]
    assert white_has(rapid_game, "40/5400+30:1800+30") == 330


def test_a_long_think_does_not_hide_a_bonus_that_the_other_clock_shows():
    thought, moved = [*TO_MOVE_40, 320, 300], [*TO_MOVE_40, 2100, 2090]
    assert white_has(thought, "40/5400+30:1800+30", moved) == 300


def test_a_bonus_that_the_control_denies_needs_both_clocks():
    jumped = [*TO_MOVE_40, 2100]
    assert white_has(jumped, "5400+30", TO_MOVE_40) == 330
    assert white_has(jumped, "5400+30", jumped) == 330 + 1800
    assert white_has([*jumped, 2000], "5400+30", jumped) == 2000


@pytest.mark.parametrize("control", [None, "40/5400+30:1800+30"])
@pytest.mark.parametrize("wrong", [8 * 3600 + 13 * 60 + 21, 9000, 10])
@pytest.mark.parametrize("move", [1, 10])
def test_one_impossible_reading_changes_nothing(control, wrong, move):
    true = [5400 - 20 * each for each in range(12)]
    missing, broken = ([*true[:move], each, *true[move + 1 :]] for each in (None, wrong))
    for moves in (move + 1, move + 2):
        clean, read = (after(each[:moves], control, true[:moves]) for each in (missing, broken))
        assert read.white.left == clean.white.left
        assert (read.kind, read.increment, read.base) == (clean.kind, clean.increment, clean.base)


def test_a_leap_is_believed_once_the_next_reading_bears_it_out():
    steady = [5400, 5390, 5380, 5370]
    assert white_has([5400, 5390, 900], black=steady[:3]) == 5390
    assert white_has([5400, 5390, 900, 880], black=steady) == 880
    assert white_has([5400, 5390, 3000, 5370], black=steady) == 5370


def test_clocks_given_with_a_position_are_all_the_time_there_is():
    play = NO_MOVES.with_time_control("40/5400+30:1800+30").model_copy(
        update={"start_fen": "8/8/4k3/8/8/4K3/4P3/8 b - - 0 52", "start_clocks": (60, 300)}
    )
    clocks = Clocks.of(play).after(False, 290)
    assert [clocks.time_left(side) for side in (clocks.white, clocks.black)] == [60, 290]
    assert (clocks.kind, clocks.increment, clocks.black.moves) == ("classical", 30, 52)


def test_elapsed_times_count_down_from_each_sides_own_start():
    control = parse_time_control("5 min vs 4 min, 2 sec from move 2")
    assert clocks_from_elapsed([10, 10, 10, 10], control) == [290, 230, 282, 222]
