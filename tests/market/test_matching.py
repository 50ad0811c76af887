"""Which contracts are taken to be on the title or on a game."""

from datetime import date

import pytest

from plyodds_common.contracts import parse_bet
from plyodds_common.tournament.model import Rules
from plyodds_market.model.contracts import Contract, Listing, is_other
from plyodds_market.signals.contract_matching import ContractMatcher, Fixture
from plyodds_market.signals.wording import EventName

TEAMS = ["India", "India 2", "United States of America", "Netherlands"]
PLAYERS = ["Gukesh, Dommaraju", "Wang, Hao", "Wang, Hui", "Niemann, Hans Moke"]
OLYMPIAD = EventName("46th Chess Olympiad, Open", Rules(year=2026))
WOMEN = EventName("46th Chess Olympiad, Women", Rules(year=2026))
MASTERS = EventName("Hillside Masters", Rules(format="round-robin", year=2030))
CANDIDATES = EventName("World Championship Candidates", Rules(format="double-round-robin"))
DUEL = EventName("World Championship 2024", Rules(format="match"))


def matched(title, question, label, event, mapped=None, names=TEAMS + PLAYERS):
    contract = Contract("7", label, question, other=is_other(label))
    matcher = ContractMatcher({"Holland": "Netherlands"}, mapped or {})
    found = matcher.match(Listing("slug", title, (contract,)), event, names)
    assert len(found.targets) + len(found.unmatched) == 1
    return found.targets[contract].names[0] if found.targets else found.unmatched[contract]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("India", "India"),
        ("india 2", "India 2"),
        ("USA", "United States of America"),
        ("Gukesh D", "Gukesh, Dommaraju"),
        ("Holland", "Netherlands"),
        ("Hans Niemann", "Niemann, Hans Moke"),
        ("Hans Moke", None),
        ("States of America", None),
        ("India 3", None),
        ("Wang H", None),
    ],
)
def test_a_name_is_matched_only_beyond_doubt(label, name):
    found = matched("", "", label, OLYMPIAD)
    assert (found if found in TEAMS + PLAYERS else None) == name


def test_a_short_name_that_fits_two_players_is_unmatched():
    names = ["Niemann, Hans Moke", "Niemann, Hans Otto", "Wang, Hao"]
    assert "it could be" in matched("", "", "Hans Niemann", MASTERS, names=names)


@pytest.mark.parametrize(
    ("title", "question", "event"),
    [
        ("Winner", "", OLYMPIAD),
        ("2026 winner", "", WOMEN),
        ("", "Will India win?", OLYMPIAD),
        ("46th FIDE Chess Olympiad Open Tournament Winner", "", OLYMPIAD),
        ("46th Olympiad (Men's)", "Will India win the gold medal?", OLYMPIAD),
        ("Olympiad winner", "Will India win the 2026 Women's Chess Olympiad?", WOMEN),
        ("44th Chess Olympiad winner", "", EventName("2022-open", Rules(year=2022))),
        ("Hillside Masters 2030", "Will India finish first?", MASTERS),
        ("2026 FIDE Candidates Tournament Winner", "", CANDIDATES),
    ],
)
def test_the_title_is_recognised(title, question, event):
    assert matched(title, question, "India", event) == "India"


@pytest.mark.parametrize(
    ("title", "question", "event", "reason"),
    [
        ("", "Will India not finish last?", MASTERS, "'not'"),
        ("Winner", "Will India be the runner-up?", MASTERS, "'winner'"),
        ("Winner", "Will India not win?", MASTERS, "'not'"),
        ("Winner", "Will India win a medal?", OLYMPIAD, "'winner'"),
        ("Winner", "Will India win 2nd place?", MASTERS, "'winner'"),
        ("Winner", "Will India win every game?", MASTERS, "'every'"),
        ("Winner", "Will Netherlands win?", OLYMPIAD, "'netherlands'"),
        ("Round 5 winner", "", EventName("Hillside | Round 5"), "'round'"),
        ("India vs Netherlands winner", "", OLYMPIAD, "'vs'"),
        ("Hillside Masters", "", MASTERS, "does not ask who wins"),
        ("Seaside Masters winner", "", MASTERS, "'seaside'"),
        ("Hillside Masters 2029 winner", "", MASTERS, "'2029'"),
        ("Hillside Blitz winner", "", MASTERS, "'blitz'"),
        ("45th Olympiad winner", "", OLYMPIAD, "'45th'"),
        ("Women's Olympiad winner", "", OLYMPIAD, "'women'"),
        ("46th FIDE Chess Olympiad Open Tournament Winner", "", WOMEN, "not say 'women'"),
        ("World Championship winner", "", CANDIDATES, "not say 'candidates'"),
    ],
)
def test_any_other_question_or_event_is_unmatched_with_the_reason(title, question, event, reason):
    assert reason in matched(title, question, "India", event)


def test_in_a_match_the_two_names_ask_who_wins_unless_it_is_one_game():
    title, names = "World Championship: Wang Hao vs. Gukesh D", PLAYERS[:2]
    assert matched(title, "", "Wang Hao", DUEL, names=names) == "Wang, Hao"
    assert "'game'" in matched(f"{title}, game 3", "", "Wang Hao", DUEL, names=names)


@pytest.mark.parametrize(
    ("mapped", "name"),
    [
        ({"slug": "win"}, "India"),
        ({"7": "win:India 2"}, "India 2"),
        ({"Do they lift the trophy?": "win:Netherlands"}, "Netherlands"),
    ],
)
def test_the_event_file_can_map_what_is_not_recognised(mapped, name):
    assert matched("Trophy", "Do they lift the trophy?", "India", OLYMPIAD, mapped) == name


@pytest.mark.parametrize(
    ("title", "question", "recognised"),
    [
        (
            "Hao Wang vs. Hui Wang - Any Name 2030 Open (Round 3)",
            "Will {} win on 2030-01-01?",
            True,
        ),
        ("Hao Wang vs. Hui Wang, game 3", "", True),
        ("Hao Wang vs. Hui Wang - Hillside Armageddon (Round 3)", "", False),
        ("Hao Wang vs. Hui Wang: who finishes higher?", "", False),
        ("Hao Wang vs. Hui Wang", "Will {} resign?", False),
    ],
)
def test_a_games_contracts_must_ask_for_its_result(title, question, recognised):
    labels = ("Hao Wang", "Draw", "Hui Wang")
    contracts = tuple(Contract(label, label, question.format(label)) for label in labels)
    fixture = Fixture("g", 3, "Wang, Hui", "Wang, Hao", date(2030, 1, 1))
    found = ContractMatcher({}, {}).match(Listing("g", title, contracts), MASTERS, [], [fixture])
    assert found.targets.get(contracts[0]) == (parse_bet("game:g=0-1") if recognised else None)
    assert bool(found.unmatched) != recognised
