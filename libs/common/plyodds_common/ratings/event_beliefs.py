"""What an event for individuals has shown of its players so far."""

from collections.abc import Iterator

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.form import Beliefs, Entrants, Games
from plyodds_common.ratings.model import PlayerModel, RatingsModel
from plyodds_common.tournament.model import POINTS, Player, Tournament

_OUTCOMES = {POINTS["1-0"]: 0, POINTS["1/2-1/2"]: 1, POINTS["0-1"]: 2}


def players_of(tournament: Tournament) -> list[Player]:
    return [team.squad[0] if team.squad else Player(name=team.name) for team in tournament.teams]


def beliefs_after(ratings: RatingsModel, model: PlayerModel, tournament: Tournament) -> Beliefs:
    """After every game of the completed rounds, whatever its stage and speed."""
    entrants = Entrants.of(model.draw_records, players_of(tournament), tournament.rules.year)
    beliefs = Beliefs(ratings, model, entrants)
    beliefs.learn(Games.of(_played(tournament)))
    return beliefs


def _played(tournament: Tournament) -> Iterator[tuple[int, int, GameKind, int]]:
    """Forfeits and irregular results say nothing of form."""
    index = {team.name: number for number, team in enumerate(tournament.teams)}
    speed, plan = tournament.rules.speed, tournament.rules.plan
    for sheet in tournament.rounds[: tournament.completed]:
        tie = plan[sheet.stage].tie
        for match in (each for each in sheet.matches if not each.forfeit):
            pair = index[match.white], index[match.black]
            if len(tie) == tie[0].games == 1 and not tie[0].until_decided:
                # Its score is official, and a crosstable has no boards.
                win, draw, loss = tie[0].points
                scores = {(win, loss): 0, (draw, draw): 1, (loss, win): 2}
                outcome = scores.get((match.white_gp or 0, match.black_gp or 0))
                if outcome is not None:
                    yield *pair, tie[0].kind(speed), outcome
                continue
            for board, state in zip(match.boards, match.tie_states(tie), strict=False):
                outcome = _OUTCOMES.get(POINTS.get(board.result, (0, 0)))
                if state.series is not None and outcome is not None:
                    white, black = pair if board.white.team == match.white else pair[::-1]
                    yield white, black, tie[state.series].kind(speed), outcome
