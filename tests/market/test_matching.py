"""Which bet each contract is taken to be."""

from datetime import date

import pytest

from plyodds_common.contracts import parse_bet
from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import read_event_file
from plyodds_common.tournament.model import Rules
from plyodds_common.tournament.stages import Stage
from plyodds_market.model.contracts import KALSHI, Contract, Fee, Listing, is_other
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


CUP = EventName("Hillside Cup", Rules(format="round-robin", stages=(Stage(kind="knock-out"),)))
HAO, GUKESH = "Wang, Hao", "Gukesh, Dommaraju"


def bets(title, question, labels, event, rules="", mapped=None, fixtures=()):
    """What each contract is taken to be, or why it is not."""
    labels = [labels] if isinstance(labels, str) else labels
    contracts = tuple(Contract(each, each, question.format(each), rules=rules) for each in labels)
    names = PLAYERS[:2] if event.is_duel else PLAYERS if event.of_people else TEAMS
    matcher = ContractMatcher({}, mapped or {})
    found = matcher.match(Listing("slug", title, contracts), event, names, fixtures)
    said = [str(found.targets.get(each) or found.unmatched.get(each)) for each in contracts]
    return said[0] if len(said) == 1 else said


@pytest.mark.parametrize(
    ("title", "question", "label", "event", "bet"),
    [
        (
            "Olympiad: top three",
            "Will {} finish in the top 3?",
            "USA",
            OLYMPIAD,
            f"top3:{TEAMS[2]}",
        ),
        ("Olympiad medals", "Will {} win a medal?", "India 2", OLYMPIAD, "top3:India 2"),
        ("", "{} wins the silver medal", "India", OLYMPIAD, "place2:India"),
        ("46th Olympiad runner-up", "", "India", OLYMPIAD, "place2:India"),
        ("", "Will {} finish 3rd or better?", "India", OLYMPIAD, "top3:India"),
        ("", "Will {} finish 4th?", "India", OLYMPIAD, "place4:India"),
        ("Hillside Masters: who finishes last?", "", "Hao Wang", MASTERS, f"last:{HAO}"),
        ("", "{}", "Will Hao Wang finish on the podium?", MASTERS, f"top3:{HAO}"),
        ("", "{}", "Will India finish ahead of India 2?", OLYMPIAD, "ahead:India>India 2"),
        (
            "",
            "{} finishes above Gukesh D in the 2030 Hillside Masters",
            "Hao Wang",
            MASTERS,
            f"ahead:{HAO}>{GUKESH}",
        ),
        (
            "Hao Wang total points",
            "Hao Wang scores at least 7.5 points",
            "7½+ points",
            MASTERS,
            f"points7.5:{HAO}",
        ),
        ("", "Will {} score over 7.5 points?", "Hao Wang", MASTERS, f"points8:{HAO}"),
        ("", "{} scores 18 or more match points", "India", OLYMPIAD, "points18:India"),
        ("", "{}", "Will the Hillside Masters go to a play-off?", MASTERS, "playoff"),
        ("Gukesh vs. Wang", "Will the match go to tiebreaks?", "Yes", DUEL, "playoff"),
        ("World Championship exact score", "", "Gukesh 7.5–6.5", DUEL, f"score:7.5-6.5:{GUKESH}"),
        ("Final score", "Will the match end {}?", "7-7", DUEL, "score:7-7"),
        ("Hillside Cup", "Will {} reach the final?", "Hao Wang", CUP, f"reach2:{HAO}"),
        ("", "{} makes the quarter-finals", "Hao Wang", CUP, f"reach8:{HAO}"),
        ("", "Will {} advance to the round of 16?", "Hao Wang", CUP, f"reach16:{HAO}"),
    ],
)
def test_each_kind_of_bet_is_recognised(title, question, label, event, bet):
    assert bets(title, question, label, event) == bet


@pytest.mark.parametrize(
    ("title", "question", "label", "event", "reason"),
    [
        ("Top 3", "Will {} finish in the top 5?", "India", OLYMPIAD, "more than one thing"),
        ("", "Will {} finish outside the top 3?", "India", OLYMPIAD, "'outside'"),
        ("", "Will {} be in the top 3 after round 5?", "India", OLYMPIAD, "'after'"),
        ("", "Will {} win a board medal?", "India", OLYMPIAD, "'board'"),
        ("Women's Olympiad top 3", "", "India", OLYMPIAD, "'women'"),
        ("", "Will India 2 finish top 3?", "India", OLYMPIAD, "'2'"),
        ("", "Will India finish ahead of {}?", "Netherlands", OLYMPIAD, "somebody else"),
        ("", "Will {} finish ahead of Atlantis?", "India", OLYMPIAD, "no team or player"),
        ("", "Will {} finish ahead of India?", "India", OLYMPIAD, "twice"),
        ("", "Will {} score 7 points?", "Hao Wang", MASTERS, "'points'"),
        ("", "Will {} score under 7.5 points?", "Hao Wang", MASTERS, "'under'"),
        ("", "Will {} score over 30 points?", "India", OLYMPIAD, "match points"),
        ("", "Will {} win in a playoff?", "Hao Wang", MASTERS, "'playoff'"),
        ("", "{}", "Will it be decided by tiebreaks?", MASTERS, "may not mean a play-off"),
        ("Exact score", "", "7.5-6.5", DUEL, "no team or player"),
        ("Exact score", "", "Gukesh 6.5-7.5", DUEL, "winner's score first"),
        ("Exact score", "", "India 3-1", OLYMPIAD, "not one match"),
        ("", "Will {} reach the final?", "Hao Wang", MASTERS, "has none"),
        ("", "Will {} win the final?", "Hao Wang", CUP, "'final'"),
    ],
)
def test_what_only_resembles_a_bet_is_unmatched(title, question, label, event, reason):
    assert reason in bets(title, question, label, event)


def test_two_names_are_rivals_for_a_place_or_for_the_next_round():
    pair, title = ["Hao Wang", "Gukesh D"], "Hao Wang vs. Gukesh D"
    both = [f"{HAO}>{GUKESH}", f"{GUKESH}>{HAO}"]
    higher = bets(f"{title}: who finishes higher?", "", pair, MASTERS)
    assert higher == [f"ahead:{each}" for each in both]
    assert bets(title, "Will {} advance?", pair, CUP) == [f"match:{each}" for each in both]
    assert "'vs'" in bets(title, "Will {} win?", pair, CUP)[0]


@pytest.mark.parametrize(
    ("event", "title", "expected"),
    [
        (OLYMPIAD, "India vs. USA - 46th Olympiad (Round 3)", f"match3:India>{TEAMS[2]}"),
        (OLYMPIAD, "India vs. USA - Women's Olympiad (Round 3)", "'women'"),
        (WOMEN, "India vs. USA - Olympiad (Round 3)", "does not say 'women'"),
        (OLYMPIAD, "India vs. USA, round 4", "another round"),
    ],
)
def test_a_team_match_must_be_of_our_event_and_round(event, title, expected):
    met = [Fixture("", 3, TEAMS[2], "India", date(2030, 1, 1))]
    met += [Fixture("", 4, TEAMS[2], "India 2", date(2030, 1, 2))]
    met += [Fixture("3.1.1", 3, f"{TEAMS[2]} 1", "India 1", date(2030, 1, 1))]  # nameless players
    assert expected in bets(title, "", ["India", "Tie", "USA"], event, fixtures=met)[0]


@pytest.mark.parametrize(
    ("question", "rules", "expected"),
    [
        ("{} finishes top 3 (including ties)", "", f"top3:{HAO}@all"),
        ("{} wins", "If two share the title, each resolves to $1/n.", f"win:{HAO}@split"),
        ("{} wins", "A tie goes to whoever is first alphabetically.", f"win:{HAO}@alphabetical"),
        ("{} finishes last", 'In a tie, all of them resolve to "No".', f"last:{HAO}@none"),
        ("{} finishes last", "Ties are settled by the official tie-breaks.", f"last:{HAO}"),
        ("{} finishes last", "If it is cancelled, it resolves 50-50.", f"last:{HAO}"),
        ("{} finishes last", "In a tie, the younger is last.", "its rule for a shared place"),
    ],
)
def test_a_shared_place_is_settled_as_the_small_print_says(question, rules, expected):
    assert bets("", question, "Hao Wang", MASTERS, rules).partition(" is not")[0] == expected


def test_a_rule_for_what_cannot_happen_does_not_make_another_bet():
    assert bets("", "{} wins", "India", OLYMPIAD, "A tie is split.") == "win:India"


@pytest.mark.parametrize(
    ("mapped", "expected"),
    [
        ({"slug": "top5@split"}, f"top5:{HAO}@split"),
        ({"Hao Wang": "ahead:Gukesh D>Hao Wang"}, f"ahead:{GUKESH}>{HAO}"),
        ({"Hao Wang": "playoff"}, "playoff"),
        ({"Hao Wang": "game3:Hao Wang>Hui Wang"}, "game:g=0-1"),
        ({"Hao Wang": "game:g=1/2-1/2"}, "game:g=1/2-1/2"),
        ({"Hao Wang": "game:h=1-0"}, "no such game is known"),
    ],
)
def test_the_event_file_can_map_any_bet(mapped, expected):
    game = Fixture("g", 3, "Wang, Hui", HAO, date(2030, 1, 1))
    assert bets("Special", "", "Hao Wang", MASTERS, "", mapped, [game]) == expected


def test_a_mapping_that_is_no_bet_is_refused_with_its_line(tmp_path):
    (tmp_path / "e.toml").write_text('name = "E"\n[contracts]\nslug = "top"\n')
    with pytest.raises(InputError, match=r"line \d: .*top takes a number"):
        read_event_file(tmp_path / "e.toml")


def test_a_bare_name_is_only_ever_polymarkets_contract_on_the_title():
    def listing(title, asset, **more):
        return Listing(asset, title, (Contract(asset, "India"),), **more)

    kalshi, top = listing("Winner", "KXW-IND", venue=KALSHI), listing("Top 3", "2")
    for listings, names in (
        ([kalshi, listing("Winner", "1"), top], ["India (KXW-IND)", "India", "India (2)"]),
        ([top], ["India (2)"]),
    ):
        assert (
            list(ContractMatcher({}, {}).outcomes(listings, OLYMPIAD, TEAMS, [], Fee(0))) == names
        )
