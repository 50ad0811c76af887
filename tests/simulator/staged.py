"""Small events for individuals, and a plain slow reference that rolls them game by game."""

from collections import Counter

from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import (
    Board,
    Match,
    Player,
    RoundSheet,
    Rules,
    Team,
    Tournament,
    game_id,
    mirrored,
)
from plyodds_common.tournament.stages import Series, Stage
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import simulate
from tests.support.builders import MODEL

FORMLESS = RatingsModel(games=MODEL.games, teams=MODEL.teams, fast=MODEL.fast)
RESULTS = {"1": "1-0", "=": "1/2-1/2", "0": "0-1", "*": "*"}
# The weaker at classical chess are the stronger at blitz, so a game at the wrong speed shows.
PLAYERS = {
    name: Player(
        name=name, team=name, rating=2800 - 40 * n, rapid_rating=2700, blitz_rating=2500 + 60 * n
    )
    for n, name in enumerate("ABCDEFGH")
}
ARMAGEDDON = Series(points=(0.5, 0, 0), draw_odds=True, colours="same")
NORWAY = (Series(points=(3, 1, 0)), ARMAGEDDON)
BLITZ = (Series(games=2, time_control="3+2"), Series(time_control="3+2", until_decided=True))
LADDER = (Series(games=2), Series(games=2, time_control="15+10", colours="lots"), *BLITZ)
PLAY_OFF = Stage(kind="knock-out", entrants="level", tie=BLITZ)


def event(players, stages, length, *rounds, **rules):
    """A round is ties such as `AB=1`: A had White, drew, and won the next game.

    A round of a later stage is `(stage, ties)`.
    """
    teams = tuple(
        Team(name=name, number=number, squad=(PLAYERS[name],))
        for number, name in enumerate(players, start=1)
    )
    sheets = []
    for number, given in enumerate(rounds, start=1):
        stage, words = given if isinstance(given, tuple) else (0, given)
        ties = (_tie(word, number, t, stages[stage].tie) for t, word in enumerate(words.split(), 1))
        sheets.append(RoundSheet(matches=tuple(ties), stage=stage))
    rules = Rules(format="round-robin", rounds=length, stages=stages, **rules)
    return Tournament(rules, teams, tuple(sheets))


def _tie(word, number, table, tie):
    boards = []
    for n, result in enumerate(word[2:], start=1):
        as_white = n % 2 or tie == NORWAY
        white, black = (PLAYERS[name] for name in (word[:2] if as_white else word[1::-1]))
        result = RESULTS[result] if as_white else mirrored(RESULTS[result])
        game = game_id(number, table, n)
        boards.append(Board(board=n, game=game, white=white, black=black, result=result))
    match = Match(table=table, white=word[0], black=word[1], boards=tuple(boards))
    points = match.tie_points(tie) or (None, None)
    return match.model_copy(update={"white_gp": points[0], "black_gp": points[1]})


def forecast(tournament, *pins, runs=20_000, model=FORMLESS, **options):
    return simulate(Scenario.of(tournament, model, pins), runs, **options)


def p_win(simulation):
    return dict(zip(simulation.scenario.names, simulation.estimate.p_win.tolist(), strict=True))


def game_odds(white, black, kind="classical"):
    """White's win, draw and loss."""
    ratings = (PLAYERS[name].rating_for(kind) for name in (white, black))
    return FORMLESS.game_model(kind).wdl(*ratings)


_ODDS = {}


def roll_tie(first, second, tie, dice):
    """Each side's points. `first` has White first."""
    points, white = Counter({first: 0, second: 0}), None
    for series in tie:
        kind, (win, draw, loss) = series.kind("classical"), series.points
        while True:
            for game in range(series.games):
                if game == 0 and series.colours == "lots":
                    white = dice.choice((first, second))
                elif white is None or game or series.colours == "alternate":
                    white = second if white == first else first
                black = second if white == first else first
                if (white, black, kind) not in _ODDS:
                    _ODDS[white, black, kind] = game_odds(white, black, kind).tolist()
                drawn = (loss, win) if series.draw_odds else (draw, draw)
                results = (win, loss), drawn, (loss, win)
                gained = dice.choices(results, _ODDS[white, black, kind])[0]
                points.update({white: gained[0], black: gained[1]})
                if abs(points[first] - points[second]) > (series.games - 1 - game) * (win - loss):
                    return points
            if not series.until_decided:
                break
    return points


def roll_knock_out(lines, tie, dice):
    """Those who are left after each round. Neighbours meet, and None is a bye."""
    left = [lines]
    while len(left[-1]) > 1:
        pairs = zip(left[-1][::2], left[-1][1::2], strict=True)
        left.append(
            [
                roll_tie(*dice.sample(pair, 2), tie, dice).most_common(1)[0][0]
                if all(pair)
                else pair[0] or pair[1]
                for pair in pairs
            ]
        )
    return left[1:]
