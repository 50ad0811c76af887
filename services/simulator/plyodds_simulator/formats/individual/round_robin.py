"""A round robin or a match: its ties, and the playing out of those that are left."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from plyodds_common.tournament.model import Match, RoundSheet, Tournament
from plyodds_simulator.formats.individual.batch import Batch
from plyodds_simulator.formats.individual.crosstable import Crosstable
from plyodds_simulator.formats.individual.entry import Entry
from plyodds_simulator.formats.individual.schedule import complete_schedule
from plyodds_simulator.formats.tiebreaks.ordering import Ranked
from plyodds_simulator.formats.tiebreaks.ranker import Ranker
from plyodds_simulator.model.match_odds import Ints


class RoundRobin:
    """A stage in which each two entrants meet a fixed number of times."""

    def __init__(self, entry: Entry, tournament: Tournament) -> None:
        self.entry, self._seat = entry, {name: seat for seat, name in enumerate(entry.names)}
        rules, sheets, players = tournament.rules, entry.sheets, len(entry.names)
        planned = entry.stage.meetings * (players - 1 + players % 2)
        self.length = max(planned if rules.stages else rules.rounds, len(sheets))
        listed: list[Sequence[Match]] = [sheet.matches for sheet in sheets]
        if entry.stage.entrants == "all":
            listed += rules.schedule[entry.at(len(sheets)) :]
        listed = [*listed, *[()] * self.length][: self.length]
        self._listed, self._rules = listed, rules
        rated = {t.name: t.squad[0].rating_for(rules.speed) for t in tournament.teams if t.squad}
        self._ratings = [rated.get(name) for name in entry.names]
        schedule = complete_schedule(entry.names, entry.stage.meetings, listed, len(sheets))
        self._known, self._gone = schedule.known, tournament.withdrawn
        self.rounds = [
            [
                match if played < len(sheets) and match in own else self._unless_gone(match)
                for match in matches
                if not {match.white, match.black} & tournament.annulled
            ]
            for played, (matches, own) in enumerate(zip(schedule.rounds, listed, strict=True))
        ]
        self._swing = float((entry.ties.points @ (1, -1)).max())
        finished = [m for matches in self.rounds[: len(sheets)] for m in matches if m.finished]
        lead = sum(
            ((m.white_gp or 0) - (m.black_gp or 0)) * (1 if self._seat[m.white] else -1)
            for m in finished
        )
        decided = not self._goes_on(lead, self.length - len(finished))
        self.over = (decided or len(sheets) == self.length) and all(s.finished for s in sheets[-1:])
        self.settled = self.over and (decided or len(finished) == sum(map(len, self.rounds)))

    def pairings(self, played: int) -> RoundSheet:
        """Those of a round, as far as they are known."""
        listed = {(match.white, match.black) for match in self._listed[played]}
        known = played in self._known
        matches = (m for m in self.rounds[played] if known or (m.white, m.black) in listed)
        return RoundSheet(matches=tuple(matches), stage=self.entry.index)

    def why_no_tie(self, played: int, name: str) -> str | None:
        """Why a player's tie in one of the rounds to come cannot be told."""
        own = [m for m in self.pairings(played).matches if name in (m.white, m.black)]
        if own:
            return f"{name} has that game by forfeit" if own[0].forfeit else None
        if played in self._known:
            return f"{name} has no game in it"
        return "its pairings are not published, and do not yet follow from a Berger table"

    def play(self, table: Crosstable, batch: Batch | None, players: Ints) -> list[Ints]:
        """Add the rounds to the table, and return its points after each.

        With no batch, only the finished rounds are added. `players` [run, seat] are the
        entrants' places in the whole field.
        """
        left, before, after = self.length, table.points.copy(), list[Ints]()
        for played, matches in enumerate(self.rounds[: None if batch else self.entry.finished]):
            at, unplayed = self.entry.at(played), []
            for match in matches:
                seats = self._seat[match.white], self._seat[match.black]
                if match.finished:
                    table.add(
                        *seats, np.array([[match.white_gp, match.black_gp or 0]]), match.forfeit
                    )
                elif batch and (drawn := batch.current(at, match)) is not None:
                    table.add(*seats, drawn, match.forfeit)
                else:
                    unplayed.append(seats)
                    continue
                left -= 1
            if batch and unplayed:
                white, black = np.array(unplayed).T
                key = self.entry.index, played
                scores = batch.play(self.entry.ties, key, at, players[:, white], players[:, black])
                points = self.entry.ties.points[scores]
                if self._is_match:
                    lead = table.step * ((table.points - before) @ (1, -1))
                    goes_on = self._goes_on(lead, left)
                    batch.require(at, players, goes_on)
                    points = points * goes_on[:, None, None]
                for tie, seats in enumerate(unplayed):
                    table.add(*seats, points[:, tie])
                left -= 1
            after.append(table.points.copy())
        return after

    def rank(self, table: Crosstable, points: Ints, batch: Batch | None, players: Ints) -> Ranked:
        """Its seats, by `points` and then the stage's tie-breaks."""
        stage, rules = self.entry.stage, self._rules
        year, win = stage.tiebreak_edition or rules.year, round(self.entry.ties.win / table.step)
        ranker = Ranker(stage.tiebreaks, self._ratings, year=year, win=win)
        lots = batch.lots(self.entry.index, players) if batch else None
        return ranker.rank(table.results(), points, lots)

    @property
    def _is_match(self) -> bool:
        return self.entry.stage.ends_when_decided and len(self._seat) == 2

    def _goes_on(self, lead: Any, left: int) -> Any:
        return not self._is_match or np.abs(lead) <= left * self._swing

    def _unless_gone(self, match: Match) -> Match:
        """One who has withdrawn loses by forfeit."""
        if not {match.white, match.black} & self._gone:
            return match
        win = self.entry.ties.win
        white, black = (win * (name not in self._gone) for name in (match.white, match.black))
        return match.model_copy(update={"white_gp": white, "black_gp": black, "forfeit": True})
