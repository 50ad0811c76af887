"""Telling which names belong to one person."""

import pytest

from plyodds_common.chess.person_names import Likeness, is_nobody, likeness
from plyodds_common.tournament.identity import PlayerIndex, same_person
from plyodds_common.tournament.model import Player


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Carlsen, Magnus", "CARLSEN Magnus", "SAME"),
        ("Carlsen, Magnus", "GM Magnus Carlsen (NOR)", "SAME"),
        ("Carlsen, Magnus", "Carlsen,Magnus GM (2830)", "SAME"),
        ("Gukesh D", "Gukesh, D.", "SAME"),
        ("Sethuraman SP", "Sethuraman, S.P.", "SAME"),
        ("Seel, Christian, Dr.", "3 Seel, Christian (BAD)", "SAME"),
        ("Grønhøj, Benny", "Gronhoj, Benny", "SAME"),
        ("O`Donnell, Conor", "Conor O'Donnell", "SAME"),
        ("Vachier-Lagrave, Maxime", "Maxime Vachier Lagrave", "SAME"),
        ("Li, Yang", "Yang, Li", "REORDERED"),
        ("Blübaum, Matthias", "Matthias Bluebaum", "TRANSLITERATED"),
        ("Ding Li Ren", "Ding, Liren", "TRANSLITERATED"),
        ("Nepomniachtchi, Ian", "Непомнящий, Ян", "TRANSLITERATED"),
        ("Yusupov, Artur", "Jussupow, Artur", "TRANSLITERATED"),
        ("Gukesh D", "Dommaraju, Gukesh", "INITIALLED"),
        ("Duda,JK", "Duda, Jan-Krzysztof", "INITIALLED"),
        ("Dominguez, Leinier", "Dominguez Perez, Leinier", "SHORTENED"),
        ("Shankland, Sam", "Samuel Shankland", "SHORTENED"),
        ("Praggnanandhaa", "Praggnanandhaa R", "SHORTENED"),
        ("Bordigon, Angelo", "Angelo Bordignon", "MISSPELT"),
        ("Muzychuk, Anna", "Muzychuk, Mariya", "DIFFERENT"),
        ("Muzychuk, A", "Muzychuk, M", "DIFFERENT"),
        ("Ivanov, Sergey", "Ivanovich, Sergey", "DIFFERENT"),
        ("Wang, Yi", "Wang, Ji", "DIFFERENT"),
        ("Tan, Justin", "Tan, Justin2", "DIFFERENT"),
        ("Player 1", "Player 11", "DIFFERENT"),
        ("?", "-", "DIFFERENT"),
    ],
)
def test_likeness(one, other, expected):
    assert likeness(one, other) == likeness(other, one) == Likeness[expected]


def test_words_that_stand_for_nobody():
    assert all(map(is_nobody, ["", "?", "-", "BYE", "(bye)", "N.N.", "spielfrei", "default"]))
    assert not any(map(is_nobody, ["Bye, Ola", "Free, Ann", "A", "Im, Sung"]))


def test_ids_decide_before_names():
    assert same_person(Player(name="Holt, Ada", fide_id=7), Player(name="Berg, Ada", fide_id=7))
    assert not same_person(Player(name="Holt, Ada", fide_id=7), Player(name="Holt, Ada", fide_id=8))
    assert not same_person(Player(name="BYE"), Player(name="BYE"))


def test_an_index_goes_by_id_then_alias_then_the_closest_name():
    ada, ben, senior, junior = players = [
        Player(name="Holt, Ada", fide_id=1),
        Player(name="Holt, Ben"),
        Player(name="Vik, Ola", fide_id=3),
        Player(name="Vik, Ola", fide_id=4),
    ]
    strict = PlayerIndex(players, {"The Wall": "Ben Holt"})
    assert (strict.find("Holt, Ben", 1), strict.find("the wall")) == (ada, ben)
    assert (strict.find("Ada Holt"), strict.find("Ada Holt", 9)) == (ada, None)
    assert (strict.find("Vik, Ola"), strict.candidates("Ola Vik")) == (None, [senior, junior])
    loose = PlayerIndex(players, loosest=Likeness.SHORTENED)
    assert (strict.find("Holt, B."), loose.find("Holt, B."), loose.find("Holt")) == (
        None,
        ben,
        None,
    )
