"""A signal is actionable only while its price is of the position on the board."""

from datetime import UTC, datetime, timedelta

import pytest

from plyodds_common.messages import Forecast, PositionId, Round
from plyodds_common.store.keys import snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.model import Board, Match
from tests.market.harness import ODDS, trading
from tests.support.builders import forecast, game, heartbeat, price_of, stamp, until
from tests.support.mocks.polymarket import contract

PLAYERS = {"white": {"name": "Alpha, Ann"}, "black": {"name": "Beta, Bo"}}
ALPHA = "Beta vs. Alpha: Alpha"
WINNING = (0.7, 0.2, 0.1)


def played(sans, revision, **fields):
    return game(sans, revision, **PLAYERS, **fields)


def priced(state, **fields):
    """A game, its price, and a forecast that rests on it."""
    price = price_of(state, WINNING, **fields)
    return state, price, forecast(ODDS, positions={state.game: price.position})


def paired(white, black, revision=1):
    boards = (Board(board=1, game="g", **PLAYERS),)
    matches = (Match(table=1, white=white, black=black, boards=boards),)
    return Round(**stamp(), round=1, revision=revision, latest_round=1, matches=matches)


@pytest.fixture(autouse=True)
def venue(polymarket, set_env):
    set_env(title_lag_seconds=600, stale_model_seconds=600)  # no test here waits to be right
    today = {"gameStartTime": datetime.now(UTC).isoformat()}
    names = {"Beta": "11", "Draw (Beta vs. Alpha)": "12", "Alpha": "13"}
    contracts = (contract(name, asset, **today) for name, asset in names.items())
    polymarket.list_event("g", *contracts, title="Beta vs. Alpha")
    polymarket.list_event("w", contract("North", "1"))
    for asset in ("1", *names.values()):
        polymarket.set_book(asset, ["0.3"], ["0.4"])


async def both_say(market, **fields):
    return [await market.says(outcome, **fields) for outcome in ("North", ALPHA)]


async def test_a_games_market_is_priced_from_its_board_with_the_prices_own_error():
    async with trading() as market:
        await market.tell(*priced(played("e4", 1), error=0.04))
        found = [
            await market.says(f"Beta vs. Alpha: {name}", withheld=None)
            for name in ("Alpha", "Draw", "Beta")
        ]
    assert [(s.result, s.model) for s in found] == [("1-0", 0.7), ("1/2-1/2", 0.2), ("0-1", 0.1)]
    assert {signal.model_se for signal in found} == {0.04}


async def test_the_titles_error_has_the_part_that_comes_from_prices():
    teams = [each.model_copy(update={"p_win_error": 0.15}) for each in forecast(ODDS).teams]
    async with trading() as market:
        await market.says(actionable="buy")
        await market.tell(Forecast(**dict(forecast(ODDS)) | {"teams": teams}))
        signal = await market.says(actionable=None, withheld=None)
    assert signal.model_se == pytest.approx(0.15, abs=1e-3)


@pytest.mark.parametrize(
    "news",
    [
        pytest.param([played("e4 c5", 2)], id="the last move is corrected"),
        pytest.param([played("e4 e5 Nf3 Nc6 Bb5 a6", 2)], id="four more plies"),
        pytest.param(
            [played("e4 e5 Nf3 Nc6 Bb5 a6", 2), price_of(played("e4 e5", 2), WINNING, nodes=10**6)],
            id="a deep price of an earlier ply has the new revision",
        ),
    ],
)
async def test_a_price_of_another_position_withholds_the_game_and_the_title(news):
    async with trading() as market:
        await market.tell(*priced(played("e4 e5", 1)))
        await both_say(market, actionable="buy")
        await market.tell(*news)
        await both_say(market, withheld="stale_model")
        _, price, answer = priced(news[0])
        await market.tell(price)
        await market.says(ALPHA, actionable="buy")
        await market.says(withheld="stale_model")
        await market.tell(answer)
        await market.says(actionable="buy")


@pytest.mark.parametrize(
    "news", [played("e4 e5", 2), played("e4", 2, result="0-1"), heartbeat(0, revisions={"g": 2})]
)
async def test_one_unpriced_step_withholds_the_game_at_once_and_the_title_soon(news, set_env):
    set_env(title_lag_seconds=0.3)
    async with trading() as market:
        await market.tell(*priced(played("e4", 1)))
        await both_say(market, actionable="buy")
        await market.tell(news)
        await both_say(market, withheld="stale_model")


@pytest.mark.parametrize("news", [played("e4 e5", 2), heartbeat(0, revisions={"g": 2})])
async def test_a_restart_does_not_forget_a_move_that_was_never_priced_or_never_came(news):
    store = MemoryStore()
    state, price, answer = priced(played("e4", 1))
    await store.put_field(snapshot_key("test", "prices"), "g", price.model_dump_json().encode())
    async with trading(store) as market:
        await market.tell(state, news)
        await market.says(ALPHA, withheld="stale_model")
        await until(lambda: market.bus.drained)
    async with trading(store) as market:
        await market.tell(answer)
        await until(lambda: market.states and market.states[-1].overround)
        assert (await market.says(ALPHA, bid=0.3, ask=0.4)).withheld == "stale_model"


async def test_a_board_that_cannot_matter_does_not_withhold_the_title():
    async with trading() as market:
        await market.tell(paired("East", "Far East"), *priced(played("e4", 1), flags=("blitz",)))
        await market.tell(played("d4", 2))
        await market.says(ALPHA, withheld="stale_model")
        await market.tell(forecast(ODDS | {"North": 0.61}))
        await market.says(model=0.61, actionable="buy")
        await market.tell(paired("East", "South", revision=2))
        await market.says(withheld="stale_model")


async def test_a_round_that_the_forecast_has_not_seen_withholds_the_title(set_env):
    set_env(title_lag_seconds=0.3)
    unmoved = {"g": PositionId(ply=0, line="")}
    async with trading() as market:
        await market.tell(paired("North", "South", 5), forecast(ODDS, revision=4))
        await market.says(withheld="stale_model")
        await market.tell(forecast(ODDS, revision=5, positions=unmoved))
        await market.says(actionable="buy")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        *(({"flags": (flag,)}, "outside_model") for flag in ("rapid", "blitz", "custom_start")),
        ({"flags": ("illegal_move",)}, "suspect_move"),
        ({"tier": "ratings"}, "unpriced_position"),
    ],
)
async def test_a_price_that_the_model_cannot_vouch_for_is_not_traded(fields, reason):
    async with trading() as market:
        await market.tell(*priced(played("e4", 1), **fields))
        await both_say(market, withheld=reason, actionable=None)


@pytest.mark.parametrize(("white", "title"), [("North", "match_situation"), ("East", None)])
async def test_a_game_that_must_be_won_is_withheld_with_its_own_players_contracts(white, title):
    async with trading() as market:
        await market.tell(paired(white, "South"), *priced(played("e4", 1), flags=("must_win",)))
        await market.says(ALPHA, withheld="match_situation", actionable=None)
        await market.says("North", withheld=title)


@pytest.mark.parametrize("flag", ["no_rating", "must_win"])
async def test_a_user_can_accept_a_flag(set_env, flag):
    set_env(accepted_flags=f'["{flag}"]')
    async with trading() as market:
        await market.tell(*priced(played("e4", 1), flags=(flag,)))
        await both_say(market, actionable="buy")


async def test_a_delay_withholds_what_depends_on_games_that_may_be_running():
    def starting_in(minutes):
        starts_at = datetime.now(UTC) + timedelta(minutes=minutes)
        return heartbeat(0, delay_seconds=900, starts_at=starts_at)

    async with trading(delay_seconds=900) as market:
        await market.tell(*priced(played("e4", 1)))
        await both_say(market, withheld="delayed_feed")
        await market.tell(starting_in(60))
        await market.says(actionable="buy")
        await market.tell(starting_in(10))
        await market.says(withheld="delayed_feed")
        over = played("e4", 2, result="1-0")
        await market.tell(over, price_of(over, (1, 0, 0)), forecast(ODDS, state="after-1"))
        await both_say(market, actionable="buy")
