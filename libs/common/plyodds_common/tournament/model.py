"""An event as its arbiters publish it: rules, teams, pairings and results.

Teams are keyed by name, because starting numbers change when squads do. In an individual
event each player is a team of one, and each tie a match whose boards are its games, in order.
Rounds are numbered right through the event, whatever their stage.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, Self, cast

from pydantic import Field, field_validator

from plyodds_common.chess.time_control import GameKind, Speed, parse_time_control
from plyodds_common.tournament.base import CompactModel, FrozenModel, added
from plyodds_common.tournament.stages import PLAYOFF, Series, Stage, TieGame, TieState

Result = Literal["*", "1-0", "1/2-1/2", "0-1", "0-0", "1/2-0", "0-1/2"]
FormatName = Literal["olympiad", "round-robin", "double-round-robin", "match"]
Tiebreak = Literal["direct-encounter", "sonneborn-berger", "wins", "wins-with-black", "playoff"]

POINTS: dict[Result, tuple[float, float]] = {
    "1-0": (1, 0),
    "1/2-1/2": (0.5, 0.5),
    "0-1": (0, 1),
    "0-0": (0, 0),
    "1/2-0": (0.5, 0),
    "0-1/2": (0, 0.5),
}
OLYMPIAD_BOARDS = 4
OLYMPIAD_ROUNDS = 11
MAX_TEAMS = 512
MAX_ROUNDS = 32

# For an event that has a play-off, and does not say how it is played.
USUAL_PLAYOFF = Stage(
    kind="knock-out",
    name="Play-off",
    entrants="level",
    tie=(
        Series(games=2, time_control="15+10"),
        Series(games=2, time_control="3+2"),
        Series(time_control="3+2", until_decided=True),
    ),
)


class Player(CompactModel):
    """A person who plays, with whatever a source says of them."""

    name: str
    rating: int | None = Field(default=None, gt=0)
    title: str | None = None
    fide_id: int | None = None
    birth_year: int | None = None
    team: str | None = None
    rapid_rating: int | None = added(None, gt=0)
    blitz_rating: int | None = added(None, gt=0)

    def rating_for(self, kind: GameKind) -> int | None:
        """The rating for such a game. Failing that `rating`, which is whichever a source gave."""
        if kind == "classical":
            return self.rating or self.rapid_rating or self.blitz_rating
        if kind == "rapid":
            return self.rapid_rating or self.rating or self.blitz_rating
        return self.blitz_rating or self.rating or self.rapid_rating


class Team(FrozenModel):
    """An entrant in an event: a squad, or in an individual event one player."""

    name: str
    number: int
    federation: str | None = None
    squad: tuple[Player, ...] = ()  # in board order


class Board(CompactModel):
    """One game of a match: its place, its id, its players and its result."""

    board: int
    game: str
    white: Player
    black: Player
    result: Result = "*"

    @field_validator("white", "black")
    @classmethod
    def _share(cls, player: Player) -> Player:
        return shared(player)


@lru_cache(maxsize=8192)
def shared(player: Player) -> Player:
    """Every round names the same people, and their copies would be most of an event's size."""
    return player


class Match(CompactModel):
    """A meeting of two teams. `white` has White on board 1; the score is None until it is over."""

    table: int
    white: str
    black: str
    white_gp: float | None = None
    black_gp: float | None = None
    forfeit: bool = False
    provisional: bool = False  # the score rests on the broadcast
    boards: tuple[Board, ...] = ()

    @property
    def finished(self) -> bool:
        return self.white_gp is not None

    @property
    def is_tie(self) -> bool:
        """Whether its boards are the games of two players, one after another."""
        return all(
            b.white.name == b.white.team and b.black.name == b.black.team for b in self.boards
        )

    def unplayed(self) -> Self:
        """The match as it stood before the first move, when a tie had only its first game."""
        known = self.boards[:1] if self.is_tie else self.boards
        boards = tuple(board.model_copy(update={"result": "*"}) for board in known)
        hidden = {"white_gp": None, "black_gp": None, "forfeit": False, "boards": boards}
        return self.model_copy(update=hidden | {"provisional": False})

    def board_points(self) -> tuple[float, float]:
        """The two teams' game points from the boards that have a result."""
        points = {True: 0.0, False: 0.0}
        for board in self.boards:
            for player, gained in zip(
                (board.white, board.black), POINTS.get(board.result, (0, 0)), strict=True
            ):
                points[player.team == self.white] += gained
        return points[True], points[False]

    def tie_states(self, tie: Sequence[Series]) -> list[TieState]:
        """An individual tie before each of its games, as far as their results reach."""
        states = [TieState()]
        for board in self.boards:
            if board.result == "*" or states[-1].series is None:
                break
            as_white = board.white.team == self.white
            own, other = POINTS[board.result if as_white else mirrored(board.result)]
            states.append(states[-1].after(tie, TieGame(own, other, as_white)))
        return states

    def decided(self, boards: int) -> bool:
        return sum(board.result != "*" for board in self.boards) == boards

    def tie_points(self, tie: Sequence[Series]) -> tuple[float, float] | None:
        """An individual tie's points, once its games have ended it."""
        state = self.tie_states(tie)[-1]
        return state.points if state.series is None else None


class RoundSheet(FrozenModel):
    """One round's pairings. A team that has neither a match nor a bye was not paired."""

    matches: tuple[Match, ...] = ()
    byes: tuple[str, ...] = ()
    unpaired: tuple[str, ...] = ()  # those that the source says so of
    ranks: dict[str, int] = Field(default_factory=dict)  # after the round, where published
    stage: int = added(0, ge=0)  # its place in `Rules.plan`
    # In a Swiss of individuals. `byes` are the pairer's, and `unpaired` score nothing.
    half_point_byes: tuple[str, ...] = added(())
    full_point_byes: tuple[str, ...] = added(())

    @property
    def finished(self) -> bool:
        return bool(self.matches) and all(match.finished for match in self.matches)

    @property
    def started(self) -> bool:
        return any(m.finished or any(b.result != "*" for b in m.boards) for m in self.matches)

    def points(self) -> dict[str, float]:
        """What each player has scored in this round of an individual event."""
        points = dict.fromkeys((*self.byes, *self.full_point_byes), 1.0)
        points |= dict.fromkeys(self.half_point_byes, 0.5)
        for match in self.matches:
            points |= {match.white: match.white_gp or 0, match.black: match.black_gp or 0}
        return points

    @property
    def present(self) -> set[str]:
        return {team for m in self.matches for team in (m.white, m.black)} | set(self.byes)


class Withdrawal(FrozenModel):
    """A player or team that has left. In a fixed schedule its remaining games are forfeited."""

    team: str
    known_after: int  # the round; a forecast from before then takes no account of it
    annulled: bool = False  # none of its games counts, for either side


class Rules(FrozenModel):
    """How an event is played: its stages, length, tie-breaks and time control.

    `format` names the usual cases. Where `stages` are given they decide, and `format` says only
    that individuals play. `rounds` leaves out play-offs.
    """

    format: FormatName = "olympiad"
    rounds: int = Field(default=OLYMPIAD_ROUNDS, ge=1, le=MAX_ROUNDS)
    tiebreaks: tuple[Tiebreak, ...] = ()  # individual formats only
    playoff_winner: str | None = None
    year: int | None = None  # for ages, and for the rating scale of the time
    time_control: str | None = added(None)  # for games that state none
    # By round, the pairings that a round robin or a match has published beyond the current round.
    schedule: tuple[tuple[Match, ...], ...] = added(())
    withdrawals: tuple[Withdrawal, ...] = added(())
    stages: tuple[Stage, ...] = added(())

    @property
    def plan(self) -> tuple[Stage, ...]:
        """The event's stages, whether they are given or follow from its format."""
        if self.stages:
            return self.stages
        if self.has_teams:
            return (Stage(kind="swiss", rounds=self.rounds),)
        main = Stage(
            kind="round-robin",
            meetings=self.meetings or self.rounds,
            ends_when_decided=self.format == "match",
            tiebreaks=self.tiebreaks,
        )
        return (main, USUAL_PLAYOFF) if PLAYOFF in self.tiebreaks else (main,)

    @property
    def speed(self) -> Speed:
        control = parse_time_control(self.time_control)
        return control.speed if control else "classical"

    @property
    def has_teams(self) -> bool:
        """Whether teams play matches for match points, and not players games for game points."""
        return self.format == "olympiad"

    @property
    def is_swiss(self) -> bool:
        """Whether each round's pairings depend on the results so far."""
        return self.plan[0].kind == "swiss"

    @property
    def boards(self) -> int:
        return OLYMPIAD_BOARDS if self.has_teams else 1

    @property
    def meetings(self) -> int | None:
        """How often each two players meet, in the round robins that open the event."""
        if not self.stages:
            return {"round-robin": 1, "double-round-robin": 2}.get(self.format)
        if self.stages[0].kind != "round-robin" or self.is_match:
            return None
        return sum(stage.meetings for stage in self.stages if stage.entrants == "all")

    @property
    def is_match(self) -> bool:
        return self.plan[0].ends_when_decided

    @property
    def entrant(self) -> str:
        """What those who enter are called, in words for people."""
        return "team" if self.has_teams else "player"

    @property
    def kind(self) -> str:
        """What the event is, in words for people."""
        if self.stages:
            return "match" if self.is_match else self.stages[0].kind
        return self.format

    def score_of(self, match: Match, stage: int) -> tuple[float, float] | None:
        """A match's score by its boards, if they settle it."""
        if not self.has_teams:
            return match.tie_points(self.plan[stage].tie)
        return match.board_points() if match.decided(self.boards) else None

    def series_of(self, match: Match, board: Board, stage: int) -> Series:
        """The series that a game is in. Past what the rules foresee, the fastest ordinary one."""
        tie = self.plan[stage].tie
        states = match.tie_states(tie)[board.board - 1 :] if len(tie) > 1 else []
        if states and states[0].series is not None:
            return tie[states[0].series]
        return next((series for series in reversed(tie) if not series.draw_odds), tie[0])

    def is_fixed(self, stage: int) -> bool:
        """Whether a stage's pairings were all drawn before the event."""
        return self.plan[stage].kind == "round-robin" and self.plan[stage].entrants == "all"

    def all_play_all_rounds(self, players: int) -> int | None:
        return self.meetings and self.meetings * (players - 1 + players % 2)


@dataclass(frozen=True)
class Tournament:
    """An event's rules, its teams and the rounds that have been paired."""

    rules: Rules
    teams: tuple[Team, ...]  # by starting number
    rounds: tuple[RoundSheet, ...]  # those paired so far

    @cached_property
    def completed(self) -> int:
        """How many rounds, from the first, have all their results."""
        return next(
            (done for done, sheet in enumerate(self.rounds) if not sheet.finished), len(self.rounds)
        )

    @property
    def under_way(self) -> RoundSheet | None:
        """The last round paired, until it is over."""
        return next((sheet for sheet in self.rounds[-1:] if not sheet.finished), None)

    @property
    def missing(self) -> list[Match]:
        """The matches that have no result, though a later round has been paired."""
        return [m for sheet in self.rounds[:-1] for m in sheet.matches if not m.finished]

    @cached_property
    def last_finished(self) -> int:
        """The last round that has all its results, whether or not the earlier ones have."""
        return max((n for n, s in enumerate(self.rounds, start=1) if s.finished), default=0)

    @property
    def withdrawn(self) -> frozenset[str]:
        """Those who are known by now to have left."""
        known = self.rules.withdrawals
        return frozenset(each.team for each in known if each.known_after <= self.last_finished)

    @property
    def annulled(self) -> frozenset[str]:
        return self.withdrawn & {each.team for each in self.rules.withdrawals if each.annulled}

    def after_round(self, number: int) -> Self:
        """A fixed schedule was drawn before the event, so its later pairings stay known."""
        fixed = [sheet.matches for sheet in self.rounds if self.rules.is_fixed(sheet.stage)]
        if number >= len(fixed):
            return replace(self, rounds=self.rounds[:number])
        listed = (*fixed, *self.rules.schedule[len(fixed) :])
        schedule = tuple(
            tuple(Match(table=m.table, white=m.white, black=m.black) for m in own if at >= number)
            for at, own in enumerate(listed)
        )
        rules = self.rules.model_copy(update={"schedule": schedule})
        return replace(self, rules=rules, rounds=self.rounds[:number])


def forfeited_by(game: Match, absent: Collection[str], win: float = 1) -> Match:
    """A match on one board, lost by whichever of its players are absent."""
    white, black = (win * float(name not in absent) for name in (game.white, game.black))
    return game.model_copy(update={"white_gp": white, "black_gp": black, "forfeit": True})


def mirrored(result: Result) -> Result:
    """The result as the other side would write it."""
    return cast(Result, "-".join(reversed(result.split("-"))))


def game_id(round_number: int, table: int, board: int) -> str:
    return f"{round_number}.{table}.{board}"
