"""Rules from a broadcast's own description, for `init` and for an address with no event file."""

from pathlib import Path

import pytest

from plyodds.runtime.sources import running_event
from plyodds.tasks.init_event import draft_event, event_text
from plyodds_common.tournament.event_file import read_event_file
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.lichess.described_rules import described_rules
from plyodds_ingest.lichess.wire import TourHeading
from tests.support.pgn_events import FOUR, games, text_of

TOUR = "TourOne1"
ADDRESS = f"https://lichess.org/broadcast/fjord/{TOUR}"


@pytest.mark.parametrize(
    ("name", "said", "expected"),
    [
        ("FIDE Candidates 2030 | Open", "8-player double round-robin", "candidates"),
        ("Tata Steel Chess 2030 | Masters", "14-player round-robin", "tata-steel"),
        ("Norway Chess 2030 | Open", "6-player double round-robin + Armageddon", "norway-chess"),
        ("FIDE World Championship 2030", "14-game match", "world-championship"),
        ("FIDE Women's World Cup 2030", "107-player knockout", "world-cup"),
        ("FIDE Grand Swiss 2030 | Open", "11-round Swiss", "grand-swiss"),
        ("FIDE World Rapid & Blitz 2030 | Rapid Open", "13-round Swiss", "world-rapid"),
        ("FIDE World Rapid & Blitz 2030 | Blitz Open", "19-round Swiss + knockout", "world-blitz"),
        ("Norway Chess 2030 | Blitz", "10-player round-robin", "round-robin"),
        ("Tata Steel India 2030", "9-Round Robin", "round-robin"),
        ("Fjord Duel", "6-game match", "match"),
        ("Norway Chess Open 2030", "9-round Swiss", None),
        ("Women's Candidates 2030 | Pool A", "4-player knockout", None),
        ("Fjord League", "6-team double round-robin", None),
        ("Fjord Masters", "Round robin, then knockout", None),
        ("Fjord Duel", "100-game match", None),
        ("FIDE Candidates 2030", None, None),
    ],
)
def test_a_name_gives_a_preset_only_with_the_real_events_format(name, said, expected):
    rules = described_rules(TourHeading(id=TOUR, name=name, info={"format": said}))
    assert rules.get("preset", rules.get("format")) == expected


def broadcast(lichess, name, said, listed):
    rounds = [f"Round00{number}" for number in (1, 2, 3)]
    lichess.add_tour(TOUR, name, rounds, format=said)
    for place, tags in enumerate(listed):
        lichess.push(rounds[tags["Round"] - 1], f"Game000{place}", text_of(tags))
        lichess.end(rounds[tags["Round"] - 1])


def test_a_described_round_robin_has_odds_from_its_address_alone(lichess, caplog):
    broadcast(lichess, "Fjord Masters", "4-player round-robin", games(FOUR[:2]))
    tournament = load_event(Path(ADDRESS), replayed="last").tournament
    assert (tournament.completed, tournament.rules.rounds) == (2, 3)
    assert "is described as '4-player round-robin'" in caplog.text
    assert running_event(Path(ADDRESS)).file.format == "round-robin"
    assert running_event(Path(ADDRESS), "candidates").file.format is None


def test_games_that_belie_the_description_are_still_priced(lichess):
    broadcast(lichess, "Fjord Duel", "6-game match", games(FOUR))
    event = load_event(Path(ADDRESS), replayed="last")
    assert (event.tournament, len(event.games)) == (None, 6)


@pytest.mark.parametrize(
    ("name", "said", "preset", "rounds"),
    [
        ("FIDE World Rapid 2030 | Women", "11-round Swiss", "world-rapid", 11),
        ("Fjord Duel", "6-game match", None, 6),
        ("Fjord Open", "9-round Swiss", None, None),
    ],
)
def test_init_writes_the_rules_that_are_described(lichess, tmp_path, name, said, preset, rounds):
    broadcast(lichess, name, said, games(["AB1"]))
    (tmp_path / "event.toml").write_text(text := event_text(draft_event([ADDRESS])))
    file = read_event_file(tmp_path / "event.toml")
    assert (file.preset, file.rounds, file.states_rules) == (preset, rounds, bool(rounds))
    assert "team" not in text
