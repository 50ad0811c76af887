"""One small event for each preset: read from a PGN, replayed, and followed live."""

import pytest

from plyodds_common.tournament.preset import PRESETS
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.replay.script import MatchStep, write_script
from plyodds_simulator.formats.standings import standings
from tests.ingest.test_live import TOUR, following
from tests.support.builders import until
from tests.support.pgn_events import NAMES, text_of
from tests.support.small_events import EVENTS


def results(sheets):
    return [
        (sheet.stage, {(m.white, m.black, m.white_gp, len(m.boards)) for m in sheet.matches})
        for sheet in sheets
    ]


@pytest.fixture(params=sorted(set(PRESETS) - {"olympiad"}))
def small(request):
    return request.param, EVENTS[request.param]


@pytest.fixture
def from_pgn(small, tmp_path):
    preset, event = small
    return load_event(event.write(tmp_path, preset))


def test_its_pgn_has_a_place_for_every_game_and_gives_the_winner(small, from_pgn):
    first, second, *_ = standings(from_pgn.tournament)
    assert (first.team, second.rank) == (NAMES[small[1].winner], 2)
    assert len(from_pgn.seats) == len(from_pgn.games)


def test_a_replay_begins_with_no_result_of_its_round_and_ends_with_all(from_pgn):
    for number, sheet in enumerate(from_pgn.tournament.rounds, start=1):
        script = write_script(from_pgn, number)
        *earlier, shown = script.before.rounds
        assert (len(earlier), shown.started) == (number - 1, False)
        assert {len(match.boards) for match in shown.matches} == {1}
        assert not any(m.finished or m.boards for own in script.before.rules.schedule for m in own)
        last = {s.match.table: s.match for s in script.steps if isinstance(s, MatchStep)}
        assert set(last.values()) == set(sheet.matches)


async def test_a_broadcast_gives_the_rounds_that_its_pgn_does(
    small, from_pgn, lichess, tmp_path, set_env
):
    set_env(look_up_ages=False)
    preset, event = small
    rounds = {f"Round{at:03}": each for at, each in enumerate(event.games())}
    lichess.add_tour(TOUR, "Fjord Masters", list(rounds))
    lichess.chunk = 4096
    for round_id, (slug, listed) in rounds.items():
        lichess.rounds[round_id]["slug"] = slug
        for place, tags in enumerate(listed):
            tags = tags | {"Event": "Fjord Masters", "Round": None}
            lichess.push(round_id, f"G{round_id[-3:]}{place:04}", text_of(tags))
        lichess.end(round_id)
    lichess.begin(round_id)
    path = tmp_path / "live.toml"
    path.write_text(f'lichess = "{TOUR}"\npreset = "{preset}"\n{event.settings}')
    expected = results(from_pgn.tournament.rounds)
    async with following(path) as seen:

        def shown():
            latest = {each.round: each for each in seen.rounds}
            return results(latest[n] for n in sorted(latest) if n)

        await until(lambda: shown() == expected)
    assert {each.round for each in seen.games} == {len(expected)}
