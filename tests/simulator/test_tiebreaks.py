import numpy as np
import pytest

from plyodds_common.errors import InputError
from plyodds_simulator.formats.tiebreaks.ranker import Ranker
from plyodds_simulator.formats.tiebreaks.results import Results

NAMES = "ABCDEFGH"
SCORES = {"1": (2, 0), "=": (1, 1), "0": (0, 2), "+": (2, 0), "-": (0, 2)}


def table(*rounds, players=6):
    """`AB1` is a game, `AB+` a forfeit, and `Au` and `Ah` a full and a half-point bye."""
    results = Results.blank(1, len(rounds), players)
    for at, games in enumerate(rounds):
        for game in games.split():
            if len(game) == 2:
                results.halves[0, at, NAMES.index(game[0])] = {"u": 2, "h": 1}[game[1]]
            else:
                results.add(at, *map(NAMES.index, game[:2]), *SCORES[game[2]], game[2] in "+-")
    return results


def ranker(results, names, **rules):
    return Ranker(names, [2000 + 101 * n for n in range(results.halves.shape[2])], **rules)


def places(results, names, points=None, **rules):
    points = results.halves.sum(axis=1) if points is None else [points]
    return ranker(results, names, **rules).rank(results, points).place[0].tolist()


def value(results, name, player, **rules):
    return ranker(results, [name], **rules).values(results)[name][NAMES.index(player)]


# Final scores: A 3½, B 1½, C 2½, D 2, E 1, F 1. E left after round 2, so counts as 2 for others.
UNPLAYED = table("AB1 CD= EF1", "AE1 BD0 FC-", "AD= BC1 Fu", "AF+ DC0 Bh")


@pytest.mark.parametrize(
    ("name", "player", "new", "old"),
    [
        ("buchholz", "A", 1.5 + 2 + 2 + 1, 1.5 + 2 + 2 + 3.5),  # a forfeit win: F's score at most
        ("buchholz", "C", 2 + 1 + 1.5 + 2, 2 + 2.5 + 1.5 + 2),
        ("buchholz", "E", 1 + 3.5 + 1 + 1, 1 + 3.5 + 1 + 1),
        ("buchholz-cut-1", "A", 1.5 + 2 + 2, 2 + 2 + 3.5),
        ("buchholz-cut-2", "B", 3.5 + 2.5, 3.5 + 2.5),
        ("buchholz-median-1", "D", 2.5 + 2.5, 2.5 + 2.5),
        ("sonneborn-berger", "A", 1.5 + 2 + 1 + 1, 1.5 + 2 + 1 + 3.5),
        ("aroc-1", "A", 2354, 2354),  # 2353.5, without the forfeit or the lowest
        ("wins", "C", 2, 2),
        ("wins-with-black", "C", 1, 1),
    ],
)
def test_unplayed_rounds_in_both_editions(name, player, new, old):
    assert value(UNPLAYED, name, player, swiss=True, year=2026) == new
    assert value(UNPLAYED, name, player, swiss=True, year=2025) == old


def test_a_byes_dummy_has_half_the_rounds_at_most_and_a_requested_one_is_cut_first():
    results = table("AB1 CD1", "Ah CB1", "AC1 Du", "Au", players=4)
    assert value(results, "buchholz", "A", swiss=True) == 1 + 2 + 2.5 + 2
    assert value(results, "buchholz-cut-1", "A", swiss=True) == 1 + 2.5 + 2


def test_in_a_round_robin_a_forfeit_is_a_game_but_not_for_ratings():
    results = table("AB-", "BC=", "CA0", players=3)
    assert value(results, "sonneborn-berger", "B") == 1 + 0.25
    assert value(results, "wins-with-black", "B") == 1
    assert value(results, "aroc-1", "B") == 0
    assert places(results, ["direct-encounter"], [1, 1, 0]) == [2, 1, 3]
    assert places(results, ["direct-encounter"], [1, 1, 0], swiss=True) == [1, 1, 3]


@pytest.mark.parametrize("swiss", [False, True])
def test_direct_encounter_is_applied_again(swiss):
    results = table("AB0 CD0", "AC1 BD=", "AD1 BC=", players=4)  # A and B have 2 of 3
    assert places(results, ["direct-encounter"], [5] * 4, swiss=swiss) == [2, 1, 4, 3]


def test_direct_encounter_parts_only_those_whom_no_missing_game_could_catch():
    def among(*rounds):
        return places(table(*rounds, players=4), ["direct-encounter"], [5] * 4, swiss=True)

    assert among("AB1", "AC1") == [1, 1, 1, 1]  # D could win three games
    assert among("AB1", "AC1", "AD1") == [1, 2, 2, 2]
    assert among("AB1 CD1", "AC1", "AD1 BC0") == [1, 3, 2, 3]


def test_repeated_meetings_are_averaged():
    results = table("AB1", "AB1", "AB=", "BC1", "CA1", players=3)  # ⅚, 1⅙ and 1
    assert places(results, ["direct-encounter"], [5] * 3) == [3, 1, 2]


def test_the_play_off_is_for_those_level_at_its_place_in_the_list():
    results = table("AB1 CD=", "AC0 BD1", players=4)
    points = [[2, 2, 2, 0]]
    for names, level in (["playoff", "direct-encounter"], 3), (["direct-encounter", "playoff"], 1):
        assert ranker(results, names).rank(results, points).level[0] == level


def test_lots_always_settle_the_order_and_places_only_if_listed():
    results, lots = table("AB=", players=2), np.array([[0.2, 0.7]])
    for names, place in ([], [1, 1]), (["lots"], [2, 1]):
        ranked = ranker(results, names).rank(results, [[1, 1]], lots)
        assert (ranked.order[0].tolist(), ranked.place[0].tolist()) == ([1, 0], place)
    assert places(results, ["lots"]) == [1, 1]  # none have been drawn


def test_ratings_break_no_tie_if_a_player_has_none():
    kept = Ranker(["aroc-1", "buchholz"], [2500, None])
    assert [t.name for t in kept.tiebreaks] == ["buchholz"]
    assert [t.name for t in kept.dropped] == ["aroc-1"]


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match=r"'bucholz'.*buchholz"):
        Ranker(["bucholz"], [])
