"""The live source, over real sockets, against stand-ins for Lichess and Chess-Results."""

import asyncio
import logging
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from prometheus_client import generate_latest

from plyodds.runtime.sources import running_event
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import topics
from plyodds_common.store.memory import MemoryStore
from plyodds_ingest.event.overrides import with_results
from plyodds_ingest.games import tracker
from plyodds_ingest.http import SourceError
from plyodds_ingest.lichess.wire import Tour
from tests.support import pgn_events
from tests.support.builders import collect, plyodds, rows_of, started, swiss, uci, until
from tests.support.builders import with_round_under_way as under_way
from tests.support.mocks.lichess import GROUP, pgn
from tests.support.mocks.polymarket import contract

TOUR, OTHER_TOUR = "TourOne1", "TourTwo2"
ROUND, NEXT_ROUND, OTHER_ROUND = "Round001", "Round002", "Other001"
GAME, OTHER_GAME = "Game0001", "Game0002"
ADDRESS = f"https://lichess.org/broadcast/open/round-1/{ROUND}"


class Following:
    def __init__(self, path):
        self.bus = MemoryBus()
        self.source = running_event(path).source(self.bus, MemoryStore())
        self.games, self.rounds, self.beats = (
            collect(self.bus, topic, topic.short_name)
            for topic in (topics.GAMES, topics.ROUNDS, topics.STATUS)
        )

    def game(self, name=GAME):
        return next((each for each in reversed(self.games) if each.game == name), None)

    async def shows(self, sans, name=GAME, **fields):
        wanted = {"moves": uci(sans), **fields}.items()
        await until(lambda: (game := self.game(name)) and wanted <= dict(game).items())
        return self.game(name)

    def top_match(self):
        sheet = next((each for each in reversed(self.rounds) if each.round == 1), None)
        return sheet and sheet.matches[0]


@pytest.fixture
def event(tmp_path, lichess):
    lichess.add_tour(TOUR, "Open | Matches 1-2", [ROUND, NEXT_ROUND])
    lichess.begin(ROUND)
    (tmp_path / "event.toml").write_text(f'id = "open"\nlichess = ["{TOUR}"]\n')
    return tmp_path / "event.toml"


@pytest.fixture
def olympiad(event, chess_results, set_env):
    set_env(look_up_ages=False)
    chess_results.tournament = under_way(swiss(24))
    event.write_text(event.read_text() + "chess_results = 1\n")
    return chess_results.tournament.rounds[0].matches[0]


@asynccontextmanager
async def following(path):
    seen = Following(path)
    async with started(seen.bus, seen.source):
        yield seen


def on_board(board, movetext, result="*", swapped=False, **tags):
    white, black = (board.black, board.white) if swapped else (board.white, board.black)
    teams = {"WhiteTeam": white.team, "BlackTeam": black.team}
    return pgn(movetext, result, white.name, black.name, **teams | tags)


def make_official(chess_results, results):
    sheet = chess_results.tournament.rounds[0]
    matches = tuple(with_results(match, results) for match in sheet.matches)
    rounds = (sheet.model_copy(update={"matches": matches}),)
    chess_results.tournament = replace(chess_results.tournament, rounds=rounds)


async def test_a_game_follows_each_push_through_withdrawn_and_corrected_moves(event, lichess):
    async with following(event) as seen:
        for text, sans in (
            ("1. e4 e5 2. Nf3", "e4 e5 Nf3"),
            ("1. e4 e5", "e4 e5"),
            ("1. e4 e5 2. Bc4 Nf6", "e4 e5 Bc4 Nf6"),
            ("1. e4 e5 2. Bb5 Nf6", "e4 e5 Bb5 Nf6"),
        ):
            lichess.push(ROUND, GAME, pgn(text))
            await seen.shows(sans, origin="live")
    revisions = [each.revision for each in seen.games]
    assert revisions == sorted(set(revisions))
    assert {"withdrawn_move", "corrected_move"} <= seen.source.tracker.repairs.counts.keys()


async def test_an_illegal_move_flags_its_own_board_and_a_missing_clock_is_unknown(event, lichess):
    lichess.push(ROUND, GAME, pgn("1. e4 e5 2. Ke3 Nc6"))
    clocked = "1. d4 {[%clk 1:59:00]} d5 {[%clk 1:59:50]} 2. c4 e6"
    lichess.push(ROUND, OTHER_GAME, pgn(clocked, white="C", black="D"))
    async with following(event) as seen:
        assert (await seen.shows("e4 e5")).flags == ("illegal_move",)
        good = await seen.shows("d4 d5 c4 e6", OTHER_GAME)
    assert (good.flags, good.clocks) == ((), (7140, 7190, None, None))


async def test_a_king_put_in_the_centre_is_not_published_but_a_real_king_move_is(
    event, lichess, monkeypatch
):
    monkeypatch.setattr(tracker, "KING_HOLD", timedelta(seconds=0.1))
    sans = "e4 e5 Ke2 Ke7 Kd3 Kd6 Ke3 Kc6 f4 exf4+"
    clocked = " ".join(f"{san} {{[%clk 1:00:{59 - n}]}}" for n, san in enumerate(sans.split()))
    lichess.push(ROUND, GAME, pgn(f"{clocked} Kd4"))
    lichess.push(ROUND, OTHER_GAME, pgn(f"{clocked} Kd4 {{[%clk 0:59:00]}}", white="C", black="D"))
    async with following(event) as seen:
        await seen.shows(f"{sans} Kd4", OTHER_GAME)
        await until(lambda: GAME in seen.beats[-1].suspect)
        lichess.push(ROUND, GAME, pgn(f"{clocked} Kd4", "1/2-1/2"))
        await seen.shows(sans, result="1/2-1/2")
    assert {each.moves for each in seen.games if each.game == GAME} == {uci(sans)}


@pytest.mark.parametrize("fault", ["dropped", "stalled", "closed", "refused"])
async def test_moves_that_the_stream_does_not_bring_are_caught_up(event, lichess, fault):
    lichess.push(ROUND, GAME, pgn("1. e4"))
    async with following(event) as seen:
        await seen.shows("e4")
        await until(lambda: lichess.streams)
        lichess.stalled = fault == "stalled"
        lichess.refusals = {"stream": 403} if fault == "refused" else {}
        if fault in ("closed", "refused"):
            lichess.hang_up()
            await until(lambda: lichess.asked("stream") > 1)
        lichess.push(ROUND, GAME, pgn("1. e4 c5"), dropped=fault == "dropped")
        await seen.shows("e4 c5")
    assert [len(each.moves) for each in seen.games] == [1, 2]


async def test_status_gives_the_delay_and_says_when_the_feed_is_down(event, lichess, caplog):
    caplog.set_level(logging.DEBUG)
    lichess.begin(ROUND, delay=900)
    lichess.push(ROUND, GAME, pgn("1. e4"))
    async with following(event) as seen:
        await until(lambda: seen.beats and seen.beats[-1].alive)
        assert seen.beats[-1].delay_seconds == 900
        lichess.refusals = {"": 401}
        lichess.hang_up()
        await until(lambda: not seen.beats[-1].alive)
        assert "PLYODDS_LICHESS_TOKEN is not valid" in seen.beats[-1].problems[0]
        lichess.refusals = {}
        await until(lambda: seen.beats[-1].alive)
    assert {token for _, token in lichess.requests} == {"Bearer lip_secret"}
    assert "lip_secret" not in caplog.text + repr(seen.beats) + generate_latest().decode()


async def test_a_feed_is_not_alive_until_its_delay_is_known_and_a_new_delay_is_seen(event, lichess):
    lichess.begin(ROUND, delay=1800)
    lichess.refusals = {"-/-": 500}
    lichess.push(ROUND, GAME, pgn("1. e4"))
    async with following(event) as seen:
        await seen.shows("e4")
        await until(lambda: "delay is not known" in "".join(seen.beats[-1].problems))
        lichess.refusals = {}
        await until(lambda: seen.beats[-1].alive)
        assert {each.delay_seconds for each in seen.beats if each.alive} == {1800}
        lichess.begin(ROUND, delay=60)
        await until(lambda: seen.beats[-1].delay_seconds == 60)
        event.write_text(event.read_text() + "delay = 0\n")
        await until(lambda: seen.beats[-1].delay_seconds == 0)


@pytest.mark.parametrize("has_page", [True, False])
async def test_a_groups_address_gives_its_first_section(event, lichess, caplog, has_page):
    lichess.add_tour(OTHER_TOUR, "Open | Matches 3-4", [OTHER_ROUND])
    lichess.add_tour("Women001", "Women | Matches 1-2", ["WomenR01"])
    if has_page:
        lichess.group_page = '<a href="/broadcast/women/round-1/WomenR01">Women</a>'
    for number, each in enumerate((ROUND, OTHER_ROUND, "WomenR01"), start=1):
        lichess.begin(each)
        lichess.push(each, f"Game000{number}", pgn("1. e4", white=each, black=each[::-1]))
    address = f"https://lichess.org/broadcast/festival/{GROUP}"
    assert running_event(Path(address)).file.lichess == (TOUR, OTHER_TOUR)
    assert ("for 'Women', give" in caplog.text, lichess.asked("search")) == (True, not has_page)
    event.write_text(f'lichess = "{address}"\n')
    async with following(event) as seen:
        await seen.shows("e4")
        await seen.shows("e4", OTHER_GAME)
    assert {each.game for each in seen.games} == {GAME, OTHER_GAME}
    with pytest.raises(SourceError, match="has no broadcast Mistyped"):
        running_event(Path("https://lichess.org/broadcast/festival/Mistyped"))


async def test_the_groups_stream_is_reopened_when_a_round_starts(event, lichess, set_env):
    set_env(lichess_streams=1)
    lichess.add_tour(OTHER_TOUR, "Open | Matches 3-4", [OTHER_ROUND])
    async with following(Path(ADDRESS)):
        await until(lambda: [rounds for rounds, _ in lichess.streams] == [[ROUND]])
        lichess.begin(OTHER_ROUND)
        await until(lambda: [rounds for rounds, _ in lichess.streams] == [[ROUND, OTHER_ROUND]])


@pytest.mark.parametrize(
    ("slugs", "numbers"),
    [
        ("round-3 round-4 tiebreaks", [3, 4, None]),
        ("round-5--open round-5-tiebreaks round-6-open", [5, None, 6]),
        ("3-runde 4th-round final-round", [3, 4, 5]),
        ("round-1-game-1 round-1-game-2 round-2-game-1", [1, 2, 3]),
    ],
)
def test_rounds_are_numbered_by_their_slugs_whatever_their_names(slugs, numbers):
    rounds = [{"id": ROUND, "name": "第1轮", "slug": each} for each in slugs.split()]
    tour = Tour.model_validate({"tour": {"id": TOUR, "name": "Open"}, "rounds": rounds})
    assert [each.number if each.regular else None for each in tour.numbered_rounds()] == numbers


async def test_a_game_never_goes_back_to_an_older_state_while_the_bus_is_slow(event, lichess):
    lichess.push(ROUND, GAME, pgn("1. e4"))
    lichess.push(ROUND, OTHER_GAME, pgn("1. d4", white="C", black="D"))
    async with following(event) as seen:
        await seen.shows("e4")
        await seen.shows("d4", OTHER_GAME)
        send, held, free = seen.bus.send, asyncio.Event(), asyncio.Event()

        async def hold_the_first_receipt(topic, key, body):
            await send(topic, key, body)
            if topic is topics.GAMES and not held.is_set():
                held.set()
                await free.wait()

        seen.bus.send = hold_the_first_receipt
        # Two states of one game wait in one batch, and a third overtakes the second.
        twice = seen.source._games([seen.source.tracker.shown[OTHER_GAME]] * 2)
        again = asyncio.create_task(seen.source._publish_games(twice))
        await held.wait()
        lichess.push(ROUND, OTHER_GAME, pgn("1. d4 d5", white="C", black="D"))
        await seen.shows("d4 d5", OTHER_GAME)
        free.set()
        await again
        await until(lambda: seen.bus.drained)
    lengths = [len(each.moves) for each in seen.games if each.game == OTHER_GAME]
    assert lengths == [1, 1, 2]


async def test_moves_that_come_while_the_bus_is_slow_are_sent_together(event, lichess):
    names = [f"Game000{n}" for n in range(1, 5)]

    def push(name, moves):
        lichess.push(ROUND, name, pgn(moves, white=f"White {name}", black=f"Black {name}"))

    for name in names:
        push(name, "1. e4")
    async with following(event) as seen:
        for name in names:
            await seen.shows("e4", name)
        send, in_flight, turns = seen.bus.send, [], asyncio.Semaphore(0)

        async def hold_games(topic, key, body):
            if topic is topics.GAMES:
                in_flight.append(key)
                await turns.acquire()
            await send(topic, key, body)

        seen.bus.send = hold_games
        push(names[0], "1. e4 e5")
        await until(lambda: in_flight)
        for name in names[1:]:
            push(name, "1. e4 c5")
        await until(lambda: len(seen.source._moved) == 3)
        turns.release()
        await until(lambda: len(in_flight) == 4)
        for _ in names:
            turns.release()
        await seen.shows("e4 c5", names[-1])


async def test_nothing_is_asked_for_a_while_after_a_429(event, lichess):
    lichess.refusals = {"": 429}
    async with following(event) as seen:
        await until(lambda: len(seen.beats) >= 3)
    assert (len(lichess.requests), "slow down" in seen.beats[-1].problems[0]) == (1, True)


async def test_it_moves_on_to_the_next_round_and_then_finishes(event, lichess):
    lichess.push(ROUND, GAME, pgn("1. e4 e5", "1-0"))
    async with following(event) as seen:
        await seen.shows("e4 e5", result="1-0", provisional=True)
        lichess.end(ROUND)
        lichess.begin(NEXT_ROUND)
        lichess.push(NEXT_ROUND, OTHER_GAME, pgn("1. d4 d5", "0-1"))
        await seen.shows("d4 d5", OTHER_GAME, round=2)
        assert not seen.beats[-1].finished
        lichess.end(NEXT_ROUND)
        await until(lambda: seen.beats[-1].finished)


async def test_a_round_spread_over_more_tours_than_streams_is_followed_whole(
    event, lichess, set_env
):
    set_env(lichess_streams=1)
    lichess.add_tour(OTHER_TOUR, "Open | Matches 3-4", [OTHER_ROUND])
    lichess.add_tour("Women001", "Women | Matches 1-2", ["WomenR01"])
    for number, each in enumerate((ROUND, OTHER_ROUND, "WomenR01"), start=1):
        lichess.begin(each)
        lichess.push(each, f"Game000{number}", pgn("1. e4", white=each, black=each[::-1]))
    async with following(Path(ADDRESS)) as seen:
        await seen.shows("e4")
        await seen.shows("e4", OTHER_GAME)
        await until(lambda: lichess.streams)
        assert len(lichess.streams) == 1
    assert {each.game for each in seen.games} == {GAME, OTHER_GAME}


async def test_birth_years_are_looked_up_once(event, lichess):
    lichess.push(ROUND, GAME, pgn("1. e4", WhiteFideId=123))
    for _ in range(2):
        async with following(event) as seen:
            await until(lambda: seen.game() and seen.game().white.birth_year == 2010)
    assert lichess.asked("fide/player/123") == 1


async def test_a_result_is_provisional_until_official_and_an_override_wins(
    event, lichess, chess_results, olympiad
):
    first, second = olympiad.boards[:2]
    lichess.push(ROUND, GAME, on_board(first, "1. e4 e5", "1-0"))
    lichess.push(ROUND, OTHER_GAME, on_board(second, "1. d4 d5"))
    async with following(event) as seen:
        await seen.shows("e4 e5", "1.1.1", result="1-0", provisional=True)
        make_official(chess_results, {"1.1.1": "0-1", "1.1.2": "1-0"})
        await seen.shows("d4 d5", "1.1.2", result="1-0", provisional=False)
        await seen.shows("e4 e5", "1.1.1", result="0-1", provisional=False)
        assert seen.beats[-1].disputed == ("1.1.1",)
        event.write_text(event.read_text() + '[overrides]\n"1.1.1" = "1/2-1/2"\n')
        await seen.shows("e4 e5", "1.1.1", result="1/2-1/2")
        assert seen.beats[-1].disputed == ()
        assert [board.result for board in seen.top_match().boards] == ["1/2-1/2", "1-0", "*", "*"]


async def test_swapped_colours_keep_the_board_and_leave_an_orphan(event, lichess, olympiad):
    board = olympiad.boards[0]
    lichess.push(ROUND, GAME, on_board(board, "1. e4"))
    async with following(event) as seen:
        await seen.shows("e4", "1.1.1")
        lichess.push(ROUND, OTHER_GAME, on_board(board, "1. e4 e5 2. Nf3", swapped=True))
        game = await seen.shows("e4 e5 Nf3", "1.1.1")
        assert game.white.name == seen.top_match().boards[0].white.name == board.black.name
    assert {"swapped_colours", "orphaned_board"} <= seen.source.tracker.repairs.counts.keys()


async def test_rounds_go_on_being_published_while_an_earlier_result_is_missing(
    event, olympiad, chess_results
):
    later = under_way(swiss(24, played=1))
    first, second = later.rounds
    gap = first.model_copy(update={"matches": (first.matches[0].unplayed(), *first.matches[1:])})
    chess_results.tournament = replace(later, rounds=(gap, second))
    async with following(event) as seen:
        await until(lambda: any(each.round == 2 for each in seen.rounds))
        await until(lambda: seen.beats[-1].no_title_odds is None)
    assert not seen.top_match().finished


@pytest.mark.parametrize("adds_a_title", [False, True])
async def test_a_past_rounds_games_are_let_go_unless_they_add_to_the_record(
    event, olympiad, lichess, chess_results, adds_a_title
):
    board, title = olympiad.boards[0], {"WhiteTitle": "GM"} if adds_a_title else {}
    lichess.push(ROUND, GAME, on_board(board, "1. e4 e5", **title))
    async with following(event) as seen:
        await seen.shows("e4 e5", board.game)
        chess_results.tournament = later = under_way(swiss(24, played=1))
        board = later.rounds[1].matches[0].boards[0]
        lichess.end(ROUND)
        lichess.begin(NEXT_ROUND)
        await until(lambda: any(each.round == 2 and each.matches[0].boards for each in seen.rounds))
        lichess.push(NEXT_ROUND, OTHER_GAME, on_board(board, "1. d4"))
        await seen.shows("d4", board.game)
        games = lambda: seen.source._broadcast.games  # noqa: E731
        await until(lambda: GAME not in games() or not games()[GAME].play)
        lichess.push(NEXT_ROUND, OTHER_GAME, on_board(board, "1. d4 d5", "1-0"))
        await until(
            lambda: (
                seen.rounds[-1].matches[0].boards[0].result == "1-0" and seen.rounds[-1].round == 2
            )
        )
        await until(lambda: (GAME in games()) == adds_a_title)
    assert seen.top_match().boards[0].white.title == title.get("WhiteTitle")


async def test_a_stranger_is_priced_but_moves_no_title_odds_until_given_an_alias(
    event, lichess, olympiad
):
    board = olympiad.boards[2]
    lichess.push(ROUND, GAME, pgn("1. c4 c5", white="Nick", black="Name"))
    async with following(event) as seen:
        await seen.shows("c4 c5")
        await until(lambda: any("Nick - Name" in text for text in seen.beats[-1].problems))
        event.write_text(event.read_text() + f'[aliases]\nNick = "{board.white.name}"\n')
        await until(lambda: not seen.beats[-1].problems)
        assert seen.top_match().boards[2].game in {e.game for e in seen.games if e.moves}


def test_live_and_replay_price_a_broadcast_from_its_address_alone(event, lichess, tmp_path):
    for each, text in ((ROUND, "1. e4 e5 2. Nf3"), (NEXT_ROUND, "1. d4 d5")):
        lichess.push(each, f"G{each[1:]}", pgn(text, "1-0"))
        lichess.end(each)
    for command, moves, origin in (("live", "d4 d5", "live"), ("replay", "e4 e5 Nf3", "replay")):
        more = ["--speed", "max"] * (command == "replay")
        done = plyodds(command, ADDRESS, "--no-serve", "--data", tmp_path / command, *more)
        assert done.returncode == 0, done.stderr
        rows = rows_of("export", "prices", "--data", tmp_path / command)
        assert {(row["move"], row["origin"]) for row in rows if row["move"]} == {
            (move, origin) for move in moves.split()
        }


def test_init_writes_a_file_that_works_and_doctor_asks_each_source(
    event, lichess, olympiad, polymarket, kalshi, tmp_path
):
    lichess.push(ROUND, GAME, on_board(olympiad.boards[0], "1. e4"))
    polymarket.list_event("winner", contract(olympiad.white, "1"), contract("Atlantis", "2"))
    polymarket.set_book("1", ["0.4"], ["0.5"])
    addresses = (
        ADDRESS,
        "https://chess-results.com/tnr1.aspx",
        "https://polymarket.com/event/winner",
    )
    done = plyodds("init", *addresses, "--output", tmp_path / "new.toml")
    assert (done.returncode, "'Atlantis' matches nothing" in done.stderr) == (0, True), done.stderr
    file = running_event(tmp_path / "new.toml").file
    assert (file.lichess, file.chess_results, file.polymarket) == ((TOUR,), 1, ("winner",))
    assert len(rows_of("standings", tmp_path / "new.toml")) == 24
    report = plyodds("doctor", "--format", "csv")
    assert "Swiss pairings,ok" in report.stdout
    problems = [line.split(",")[0] for line in report.stdout.splitlines() if ",problem," in line]
    assert (report.returncode, problems, "Polymarket socket,ok" in report.stdout) == (
        1,
        ["FIDE"],
        True,
    )


async def test_a_relayed_round_robin_honours_spellings_gaps_and_a_withdrawal(tmp_path, lichess):
    rounds = [f"Round00{number}" for number in range(1, 6)]
    lichess.add_tour(TOUR, "Masters", rounds)
    listed = pgn_events.games(["AF0 BE= CD=", "AB=", "CA= DE=", "AD* BC*"])
    listed[3]["White"] = "Ada Holt"
    for place, tags in enumerate(listed):
        lichess.push(rounds[tags["Round"] - 1], f"Game000{place}", pgn_events.text_of(tags))
    for each in rounds[:3]:
        lichess.end(each)
    lichess.begin(rounds[3])
    settings = f'lichess = "{TOUR}"\nformat = "round-robin"\nwithdrawn = "Okafor"'
    (tmp_path / "event.toml").write_text(settings)
    async with following(tmp_path / "event.toml") as seen:
        await until(lambda: any(each.round == 4 for each in seen.rounds))
    field, *sheets = {each.round: each for each in seen.rounds}.values()
    assert {team.name for team in field.teams} == set(pgn_events.NAMES.values())
    assert [(each.team, each.annulled) for each in field.rules.withdrawals] == [
        ("Okafor, Femi", True)
    ]
    assert [(len(each.matches), each.finished) for each in sheets] == [
        (3, True),
        (1, True),
        (2, True),
        (2, False),
    ]
