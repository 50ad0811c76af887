import pytest

from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        *("win:India", "win:Cuba|Peru", "top3:India", "place2:Gukesh, D", "last:India 2"),
        *("ahead:India>China", "points8.5:So, Wesley", "playoff", "score:7.5-6.5", "reach4:Wei Yi"),
        *("score:7-7:Ding Liren", "match9:India>China", "match:China=India", "game:9.1.2=1/2-1/2"),
        *("game:Giri>So", "match:=A>B", "win:India@split", "top3:India@points,all"),
    ],
)
def test_a_bet_is_written_as_it_is_read(text):
    bet = parse_bet(text)
    assert str(bet) == text
    assert Bet.model_validate_json(bet.model_dump_json()) == bet


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("top1:India", "win:India"),
        (" Place 1 : India ", "win:India"),
        ("match:India=China", "match:China=India"),
        ("score:7½–6½", "score:7.5-6.5"),
        ("win:India@points", "win:India@points,split"),
    ],
)
def test_two_spellings_are_one_bet(one, other):
    assert parse_bet(one) == parse_bet(other)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("India", "is not a contract"),
        ("win:", "is not a contract"),
        ("win", "needs a name"),
        ("top:India", "takes a number"),
        ("top0:India", "whole one"),
        ("last2:India", "takes no number"),
        ("ahead:India", "two different names"),
        ("ahead:India>India", "two different names"),
        ("playoff:India", "no name"),
        ("score:7.5", "score:7.5-6.5"),
        ("win:India@halves", "no rule for shared places"),
        ("points9:India@split", "only a contract on places"),
    ],
)
def test_a_mistake_is_named(text, why):
    with pytest.raises(InputError, match=why):
        parse_bet(text)
