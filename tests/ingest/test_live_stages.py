"""Live ties, Armageddons and play-offs, against the stand-in for Lichess."""

from itertools import count

import pytest

from plyodds_ingest.event.loader import load_event
from tests.ingest.test_live import TOUR, following
from tests.support.builders import until
from tests.support.crosstables import SWISS, trf_text
from tests.support.pgn_events import NAMES, NORWAY, game, text_of


class Broadcast:
    def __init__(self, lichess, folder):
        self.lichess, self.path = lichess, folder / "event.toml"
        self._ids, self._games = count(), {}

    def lay_out(self, settings, *slugs, tour=TOUR):
        ids = [f"{tour[-1]}Round{number:02}" for number in range(len(slugs))]
        self.lichess.add_tour(tour, f"Fjord {tour}", ids)
        for each, slug in zip(ids, slugs, strict=True):
            self.lichess.rounds[each]["slug"] = slug
        self.path.write_text(f"lichess = {list(self.lichess.tours)}\n{settings}")
        return ids

    def play(self, round_id, words, over=False, **tags):
        """Returns the games' ids."""
        names = []
        for word in words.split():
            names.append(self._games.setdefault((round_id, word[:2]), f"Game{next(self._ids):04}"))
            text = text_of(game(word, None, TimeControl="7200+10") | tags)
            self.lichess.push(round_id, names[-1], text)
        (self.lichess.end if over else self.lichess.begin)(round_id)
        return names


@pytest.fixture
def broadcast(lichess, tmp_path, set_env):
    set_env(look_up_ages=False)
    return Broadcast(lichess, tmp_path)


async def sheet_with(seen, number, *scores):
    """Wait until each tie of a round has White's points and so many games."""

    def latest():
        sheet = next((each for each in reversed(seen.rounds) if each.round == number), None)
        found = sheet and tuple((m.white_gp, len(m.boards)) for m in sheet.matches)
        return sheet if found == scores else None

    await until(latest)
    return latest()


async def kind_of(seen, name):
    await until(lambda: seen.game(name))
    return seen.game(name).stated_control.kind


async def test_an_armageddon_joins_its_tie_only_when_it_is_due(broadcast):
    slugs = ("round-1", "round-1-armageddon", "round-2", "round-2-armageddon")
    first, first_more, second, second_more = broadcast.lay_out(NORWAY, *slugs)
    broadcast.play(first, "AD1 BC=", over=True)
    broadcast.play(first_more, "BC=", over=True)
    broadcast.play(second, "DC* AB*", moves="1. e4")
    armageddon, needless = broadcast.play(second_more, "DC* AB*")
    async with following(broadcast.path) as seen:
        await sheet_with(seen, 1, (3, 1), (1, 2))
        await sheet_with(seen, 2, (None, 1), (None, 1))
        assert seen.game(armageddon) is None
        broadcast.play(second, "DC= AB0")
        await sheet_with(seen, 2, (None, 2), (0, 1))
        assert await kind_of(seen, armageddon) == "armageddon"
        broadcast.play(second_more, "DC1")
        sheet = await sheet_with(seen, 2, (1.5, 2), (0, 1))
    assert (seen.game(needless), sheet.matches[0].provisional) == (None, True)


async def test_a_knock_out_is_followed_through_its_tiebreaks_into_the_next_round(broadcast):
    slugs = ("round-1-game-1", "round-1-game-2", "round-1-tiebreaks", "round-2-game-1")
    one, two, tiebreaks, final = broadcast.lay_out('preset = "world-cup"', *slugs)
    broadcast.play(one, "AD= BC1", over=True)
    broadcast.play(two, "DA= CB=", over=True)
    (rapid,) = broadcast.play(tiebreaks, "DA*", moves="1. e4")
    async with following(broadcast.path) as seen:
        await sheet_with(seen, 1, (None, 3), (1.5, 2))
        assert await kind_of(seen, rapid) == "rapid"
        broadcast.play(tiebreaks, "DA1 AD=", over=True)
        await sheet_with(seen, 1, (1.5, 4), (1.5, 2))
        last, _ = broadcast.play(final, "BD* AC*", moves="1. d4")
        sheet = await sheet_with(seen, 2, (None, 1), (None, 1))
        await until(lambda: seen.beats[-1].round == 2 and seen.game(last).round == 2)
    assert sheet.matches[0].white == NAMES["B"]
    broadcast.play(final, "BD1 AC=", over=True)
    assert len(load_event(broadcast.path, replayed="last").seats) == 8


async def test_two_tours_are_two_stages_and_a_playoff_follows(broadcast):
    settings = 'preset = "gct-rapid-blitz"'
    rapid = broadcast.lay_out(settings, "round-1")
    blitz = broadcast.lay_out(settings, "round-1", "round-2", "playoff", tour="TourTwo2")
    for each, words in zip([*rapid, *blitz], ["AB1", "AB0", "BA1"], strict=False):
        broadcast.play(each, words, over=True, Event=f"Fjord {each[0]}")
    (name,) = broadcast.play(blitz[2], "BA*", moves="1. e4")
    async with following(broadcast.path) as seen:
        assert (await sheet_with(seen, 4, (None, 1))).stage == 3
        await sheet_with(seen, 1, (2, 1))
        assert await kind_of(seen, name) == "blitz"


async def test_a_field_has_odds_before_its_first_game(broadcast, tmp_path):
    (tmp_path / "field.csv").write_text("name,rating\nAda Holt,2700\nBjorn Vik,2690")
    (first,) = broadcast.lay_out('preset = "world-championship"\nplayers = "field.csv"', "game-1")
    async with following(broadcast.path) as seen:
        await until(lambda: seen.rounds)
        assert [team.name for team in seen.rounds[0].teams] == ["Ada Holt", "Bjorn Vik"]
        broadcast.play(first, "BA=")
        assert (await sheet_with(seen, 1, (0.5, 1))).matches[0].white == "Bjorn Vik"


async def test_an_official_swiss_takes_its_playoff_from_the_broadcast(broadcast, tmp_path):
    two_rounds = {name: (rating, rounds[:2]) for name, (rating, rounds) in SWISS.items()}
    two_rounds["Cedar, Cora"] = (2440, ["0 - H", "4 b 1"])
    idle = {f"Idle, No{n}": (2000, ["0 - Z"] * 2) for n in range(2)}
    (tmp_path / "open.trf").write_text(trf_text(two_rounds | idle, "012 Open\nXXR 2\n"))
    (playoff,) = broadcast.lay_out('preset = "world-rapid"\ntrf = "open.trf"', "playoff")
    sides = {"White": "Ben Birch", "Black": "Ann Alder"}
    (name,) = broadcast.play(playoff, "AB*", moves="1. e4", **sides)
    async with following(broadcast.path) as seen:
        sheet = await sheet_with(seen, 3, (None, 1))
        assert await kind_of(seen, name) == "blitz"
    assert (sheet.stage, sheet.matches[0].white) == (1, "Birch, Ben")
