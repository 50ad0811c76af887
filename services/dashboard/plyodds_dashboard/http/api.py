"""The JSON API's routes."""

import io
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field

from plyodds_common.csv_cells import write_csv
from plyodds_common.errors import InputError
from plyodds_common.messages import Forecast, Portfolio, Price, Projection, Signal, Status, topics
from plyodds_common.ratings.calculator import Colour, EloReport, elo_report
from plyodds_dashboard.http.what_if import Answer, Question, WhatIf
from plyodds_dashboard.journal.index import JournalIndex
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.views.boards import Boards, boards
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState, MissingError
from plyodds_dashboard.views.game import GameReport, game_report, locate
from plyodds_dashboard.views.history import History, Window, history
from plyodds_dashboard.views.movers import Movers, movers
from plyodds_dashboard.views.overlay import Overlay, overlay
from plyodds_dashboard.views.quotes import current_signals
from plyodds_dashboard.views.race import Race, no_odds, race, race_rows
from plyodds_dashboard.views.runs import Runs, runs
from plyodds_dashboard.views.standings import Standings, standings
from plyodds_dashboard.views.summary import Summary, summary
from plyodds_dashboard.views.team import TeamReport, team_report
from plyodds_dashboard.views.trading import Trading, current_portfolio, trading

PREFIX = "/api/v1"
QUERY = "plyodds.query"  # in a request's scope, if its answer is to be kept

_DESCRIPTION = """\
Probabilities are fractions of 1, and a game's speak for White. Times are seconds since 1970,
except in the messages under `latest`, which are just as they are on Kafka and in Redis.

For live push, open a WebSocket to `/api/v1/live` and send `{"watch": ["race", "game?id=11.1.1"]}`.
Each of those answers then comes as `{"path", "status", "body"}`, at once and whenever it changes.
"""
_LONGEST_DELAY = 6 * 3600

T = TypeVar("T")


class Problem(Part):
    """The body of an error response."""

    detail: str


# Every route is a coroutine: SQLite is read on the event loop, in a few milliseconds, because a
# thread would wait its turn for the interpreter after every row.


async def _query(request: Request) -> JournalQuery:
    index: JournalIndex = request.app.state.index
    if QUERY not in request.scope:
        index.catch_up()
    return request.scope.get(QUERY) or JournalQuery(index)


Queried = Annotated[JournalQuery, Depends(_query)]
EventId = Annotated[
    str | None, Query(description="Default: this process's own, a live one, or the latest.")
]
RunNumber = Annotated[
    int | None, Query(description="One run of the event, as `runs` lists them. Default: as above.")
]
StateName = Annotated[
    str,
    Query(pattern=r"^(live|pre|after-[1-9][0-9]?)$", description="live, pre or after-N."),
]
RoundNumber = Annotated[int | None, Query(alias="round", ge=1, description="Default: the latest.")]
GameId = Annotated[str, Query(alias="id", description="Such as 11.1.1: round, table and board.")]
Everything = Annotated[bool, Query(alias="all", description="Not only the leaders.")]
Rating = Annotated[float, Field(ge=100, le=4000)]


async def _event_state(
    query: Queried, event: EventId = None, state: StateName = "live", run: RunNumber = None
) -> EventState:
    return EventState(query, event, state, run)


async def _present(query: Queried, event: EventId = None, run: RunNumber = None) -> EventState:
    return EventState(query, event, run=run)


Then = Annotated[EventState, Depends(_event_state)]
Now = Annotated[EventState, Depends(_present)]

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    404: {"model": Problem, "description": "The journal does not hold it, or not yet"},
    422: {"model": Problem, "description": "A parameter is wrong"},
}
pages = APIRouter(prefix=PREFIX, tags=["pages"], responses=_PROBLEMS)
latest = APIRouter(prefix=PREFIX, tags=["latest"], responses=_PROBLEMS)


@pages.get("/event")
async def get_event(event_state: Now) -> Summary:
    """The event, the states that it has been through, and whether it is being updated."""
    return summary(event_state)


@pages.get("/runs")
async def get_runs(query: Queried) -> Runs:
    """Every event in the journal, and each run of it."""
    return runs(query)


@pages.get("/race")
async def get_race(event_state: Then) -> Race:
    """Every team's odds, beside the market's."""
    return race(event_state)


@pages.get("/race.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
async def get_race_csv(event_state: Then) -> Response:
    """The same, for a spreadsheet."""
    columns, rows = race_rows(race(event_state))
    text = io.StringIO()
    write_csv(text, [columns, *rows], line_end="\r\n")
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


@pages.get("/standings")
async def get_standings(event_state: Then, everything: Everything = False) -> Standings:
    """The official ranks, with everybody's results and any knock-out's bracket."""
    return standings(event_state, everything)


@pages.get("/history")
async def get_history(
    event_state: Then,
    window: Window = "round",
    focus: Annotated[str | None, Query(description="A team to add, with its bid and ask.")] = None,
) -> History:
    """P(win) over time, for the favourites and the outsiders."""
    return history(event_state, window, focus)


@pages.get("/movers")
async def get_movers(event_state: Then) -> Movers:
    """A round's games and moves that changed a team's P(win) by half a point or more."""
    return movers(event_state)


@pages.get("/boards")
async def get_boards(
    event_state: Then,
    number: RoundNumber = None,
    everything: Everything = False,
) -> Boards:
    """A round's matches, with each board's position, clocks and odds."""
    return boards(event_state.with_round(number), number, everything)


@pages.get("/game")
async def get_game(event_state: Then, game: GameId) -> GameReport:
    """A game's every ply, with its price."""
    return game_report(event_state.with_game(game), game)


@pages.get("/team")
async def get_team(
    event_state: Then,
    name: Annotated[str | None, Query(description="Default: the favourite.")] = None,
) -> TeamReport:
    """A team's results, final points, path and likely opponents."""
    return team_report(event_state, name)


@pages.get("/trading")
async def get_trading(event_state: Now) -> Trading:
    """Every contract's signal, the portfolio, and any sure profits."""
    return trading(event_state)


@pages.get("/overlay")
async def get_overlay(
    query: Queried,
    event: EventId = None,
    run: RunNumber = None,
    game: Annotated[str | None, Query(description="Show this board.")] = None,
    team: Annotated[str | None, Query(description="Show this team's match.")] = None,
    player: Annotated[str | None, Query(description="The same, for a player.")] = None,
    top: Annotated[int, Query(ge=1, le=20, description="Teams, if it shows the race.")] = 5,
    delay: Annotated[float, Query(ge=0, le=_LONGEST_DELAY, description="In seconds.")] = 0,
) -> Overlay:
    """A board, a match or the race, as it was known `delay` ago, with no market prices."""
    query.go_back(delay)
    return overlay(EventState(query, event, run=run), game, team or player, top)


@pages.post(
    "/what-if",
    responses={
        409: {"model": Problem, "description": "No simulator is following that run"},
        429: {"model": Problem, "description": "Too many questions are waiting"},
        504: {"model": Problem, "description": "The simulator did not answer"},
    },
)
async def post_what_if(request: Request, event_state: Then, question: Question) -> Answer:
    """The title odds at one moment, without and with some results pinned."""
    what_if: WhatIf = request.app.state.what_if
    return await what_if.ask(event_state, question)


@pages.get("/elo")
async def get_elo(
    rating: Annotated[Rating, Query()],
    opponent: Annotated[list[Rating], Query(max_length=100, description="Once for each game.")],
    colour: Colour = "either",
    score: Annotated[float | None, Query(ge=0)] = None,
    k: Annotated[float, Query(ge=0, le=100)] = 20,
    time_control: Annotated[str | None, Query(max_length=200, description="Such as 3+2.")] = None,
) -> EloReport:
    """Expected score, win/draw/loss odds, rating change and performance rating."""
    return elo_report(rating, opponent, colour, score, k, time_control)


@latest.get("/forecast")
async def get_forecast(event_state: Then) -> Forecast:
    """The latest message on `forecasts`."""
    if event_state.forecast is None:
        raise no_odds(event_state)
    return event_state.forecast


@latest.get("/projection")
async def get_projection(event_state: Then) -> Projection:
    """The latest message on `projections`."""
    return _found(event_state.projection, "projection")


@latest.get("/status")
async def get_status(event_state: Now) -> Status:
    """The latest heartbeat."""
    return _found(event_state.status, "heartbeat")


@latest.get("/prices")
async def get_prices(event_state: Now, number: RoundNumber = None) -> dict[str, Price]:
    """The current price of each game of a round, by game."""
    event_state = event_state.with_round(number)
    number = number or event_state.round
    run = event_state.source(number)
    games = (each.subject for each in event_state.query.games(run).get(number, ()))
    streams = (event_state.query.stream(topics.PRICES, run, game) for game in games)
    prices = (event_state.query.latest(topics.PRICES, stream) for stream in streams)
    return {price.game: price for price in prices if price}


@latest.get("/price")
async def get_price(event_state: Now, game: GameId) -> Price:
    """One game's current price."""
    event_state = event_state.with_game(game)
    stream = event_state.query.stream(
        topics.PRICES, event_state.source(locate(event_state, game)), game
    )
    return _found(event_state.query.latest(topics.PRICES, stream), f"price for {game}")


@latest.get("/signals")
async def get_signals(event_state: Now) -> dict[str, Signal]:
    """The latest signal for each contract, by outcome. One past its lease is `lapsed`."""
    return {signal.outcome: signal for signal in current_signals(event_state)}


@latest.get("/portfolio")
async def get_portfolio(event_state: Now) -> Portfolio:
    """The latest message on `portfolios`. One past its lease is `lapsed`."""
    return _found(current_portfolio(event_state), "portfolio")


def _found(message: T | None, what: str) -> T:
    if message is None:
        raise MissingError(f"the journal has no {what} for that moment")
    return message


def build_api() -> FastAPI:
    """Its `state` must be given an `index` and a `what_if` before it is asked anything."""
    # The interactive pages are left out, because they load their code from other sites.
    api = FastAPI(
        title="plyodds",
        version=version("plyodds"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    api.include_router(pages)
    api.include_router(latest)

    @api.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return problem(404 if isinstance(error, MissingError) else 422, str(error))

    @api.exception_handler(RequestValidationError)
    async def refuse_parameter(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
        return problem(422, f"{name}: {first['msg']}")

    return api


def problem(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
