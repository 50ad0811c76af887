"""How far an event has really got: the stages whose entrants are known, and the standings."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import gcd

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import RoundSheet, Rules, Tournament
from plyodds_common.tournament.stages import Stage
from plyodds_simulator.formats.individual.bracket import Lines
from plyodds_simulator.formats.individual.entry import Entry
from plyodds_simulator.formats.individual.knock_out import KnockOut
from plyodds_simulator.formats.individual.playing import Played, Playing
from plyodds_simulator.formats.individual.round_robin import RoundRobin
from plyodds_simulator.formats.remembered import remembered
from plyodds_simulator.formats.swiss import table as swiss
from plyodds_simulator.model.tie_odds import TieRules, tie_rules

_FINEST = 100  # points are whole numbers of hundredths


class Progress:
    """An event's stages in turn, as far as its results say who enters them."""

    def __init__(self, tournament: Tournament) -> None:
        rules = tournament.rules
        _check(rules)
        self._tournament, self._names = tournament, tuple(team.name for team in tournament.teams)
        self.real = Playing(tournament, points_step(rules))
        self.swiss_rounds = (rules.plan[0].rounds or rules.rounds) if rules.is_swiss else 0
        self.tiebreaks: dict[str, Floats] = {}  # a Swiss's, by name
        self.known: list[Played] = []
        self.awarded: tuple[str, int] | None = None  # a play-off's winner, and how many played
        self.open = range(0)  # the stages whose entrants may differ between runs
        self.last_round = self.swiss_rounds
        self.of_size = cache(self._of_size)
        settled = tournament.completed >= self.swiss_rounds
        if rules.is_swiss:
            ranked, points, self.tiebreaks = swiss.rank(tournament)
            self.real.after_swiss((2 * points[None]).astype(int), ranked)
        for index in range(rules.is_swiss, len(rules.plan)):
            if (entered := self._enter(index, settled)) is None:
                self.open = range(index, len(rules.plan))
                break
            settled = entered
        if any(rules.plan[index].entrants == "top" for index in self.open):
            self.last_round = max(self.last_round, rules.rounds)

    @property
    def for_all(self) -> list[Played]:
        """The stages that give points, but for a Swiss."""
        return [played for played in self.known if played.entry.stage.entrants == "all"]

    @property
    def bracket(self) -> Lines:
        """That of the event's knock-out, once its entrants are known. A play-off has none."""
        knock_outs = [played for played in self.known if isinstance(played, KnockOut)]
        return next((k.lines for k in knock_outs if k.entry.stage.entrants != "level"), [])

    def stage_at(self, at: int) -> tuple[Played, int] | None:
        """The known stage that has the round at an index, and the round's place in it."""
        for played in reversed(self.known):
            if 0 <= (place := at - (played.entry.first or 0)) < played.length:
                return played, place
        return None

    def ties_at(self, at: int) -> TieRules:
        found, rules = self.stage_at(at), self._tournament.rules
        return found[0].entry.ties if found else tie_rules(rules.plan[0], rules.speed)

    def why_no_tie(self, at: int, name: str) -> str | None:
        """Why a player's tie in the round at an index cannot be placed, if it cannot."""
        if name in self._tournament.withdrawn:
            return f"{name} has withdrawn"
        if at < self.swiss_rounds:
            return f"{name} has no game in it" if at == self._tournament.completed else None
        if not (found := self.stage_at(at)):
            return "who plays in it is not yet known"
        played, place = found
        return played.why_no_tie(place, name) if name in played.entry.names else f"{name} is out"

    def _enter(self, index: int, settled: bool) -> bool | None:
        """Whether all results up to this stage's end are in. None if its entrants are unknown."""
        tournament, rules = self._tournament, self._tournament.rules
        stage, rounds = rules.plan[index], tournament.rounds
        own = [at for at, sheet in enumerate(rounds) if sheet.stage == index and sheet.matches]
        sheets = rounds[own[0] : own[-1] + 1] if own else ()
        if stage.entrants == "all":
            names = self._names
        elif sheets:
            names, settled = self._published_entrants(stage, sheets), True
        elif any(sheet.stage > index for sheet in rounds):
            return settled
        elif not settled:
            return None
        elif not (names := self._entrants(stage)):
            return True
        elif stage.entrants == "level" and rules.playoff_winner in names:
            self.awarded = rules.playoff_winner or "", len(names)
            self.real.award(*self.awarded)
            return True
        elif not self._need_no_lots(stage, len(names)):
            return None
        first = own[0] if own else self.last_round
        played = self._stage(
            Entry(index, stage, tie_rules(stage, rules.speed), names, first, sheets)
        )
        self.known.append(played)
        self.last_round = first + (len(sheets) if played.over else played.length)
        if stage.entrants == "all":
            self.real.play_for_all(played)
        elif played.over or (played.entry.finished and stage.entrants == "top"):
            self.real.play_for_named(played)
        return settled and played.settled

    def _entrants(self, stage: Stage) -> tuple[str, ...]:
        """By the standings, best first. Empty for a play-off that is not needed."""
        ranking, count = self.real.ranking, stage.top or len(self._names)
        if stage.entrants == "level":
            level, (fewest, most) = int(ranking.level[0]), stage.if_level
            count = min(count, level) if max(fewest, 2) <= level <= most else 0
        return tuple(self._names[player] for player in ranking.order[0, :count])

    def _published_entrants(self, stage: Stage, sheets: Sequence[RoundSheet]) -> tuple[str, ...]:
        """One who rests in the first round may not be listed, so the standings fill in."""
        listed, expected = set.union(*(sheet.present for sheet in sheets)), self._entrants(stage)
        if listed <= set(expected):
            return expected
        ranked = [self._names[player] for player in self.real.ranking.order[0]]
        wanted = len(expected) - len(listed) if stage.entrants == "top" else 0
        listed |= set([name for name in ranked if name not in listed][: max(wanted, 0)])
        return tuple(name for name in ranked if name in listed)

    def _need_no_lots(self, stage: Stage, count: int) -> bool:
        """Whether the standings say who enters, and in a bracket who meets whom."""
        ranking = self.real.ranking
        places = ranking.place[0, ranking.order[0, : count + 1]].tolist()
        if stage.entrants == "level" and count == ranking.level[0]:
            places = places[:count]
        seeded = stage.kind == "knock-out" and count > 2
        return all(a != b for a, b in pairwise(places if seeded else places[count - 1 :]))

    def _of_size(self, index: int, size: int) -> Played:
        rules = self._tournament.rules
        stage, seats = rules.plan[index], tuple(f"#{seat}" for seat in range(size))
        return self._stage(Entry(index, stage, tie_rules(stage, rules.speed), seats))

    def _stage(self, entry: Entry) -> Played:
        if entry.stage.kind == "round-robin":
            return RoundRobin(entry, self._tournament)
        if entry.stage.entrants == "all":
            return KnockOut(entry, [team.number for team in self._tournament.teams])
        return KnockOut(entry, range(1, len(entry.names) + 1))


@remembered
def progress_of(tournament: Tournament) -> Progress:
    return Progress(tournament)


def points_step(rules: Rules) -> float:
    """The largest unit in which all of an event's points are whole."""
    scored = [stage for stage in rules.plan if stage.kind != "knock-out"]
    points = [each for stage in scored for series in stage.tie for each in series.points]
    return gcd(*(round(_FINEST * each) for each in (*points, 0.5 if scored else 1))) / _FINEST


def _check(rules: Rules) -> None:
    first, *later = rules.plan
    if first.entrants != "all":
        raise InputError("an event's first stage must be for all")
    if any(stage.kind == "swiss" for stage in later):
        raise InputError("only an event's first stage can be a Swiss")
    for before, stage in pairwise(rules.plan):
        carries = before.entrants == "all" and before.kind == stage.kind == "round-robin"
        if stage.entrants == "all" and not carries:
            raise InputError(
                "points carry on only from one round robin to another; "
                'give the later stage entrants = "top"'
            )
