"""The stages that follow an event's first: finals for the best, and play-offs for those level."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_common.tournament.plan import stage_length
from plyodds_common.tournament.stages import PLAYOFF, Stage
from plyodds_ingest.individual.knock_out import read_knock_out
from plyodds_ingest.individual.ties import Games, Misfit, Rounds, by_pair, in_order
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame


def with_later_stages(
    tournament: Tournament, has_moves: bool, findings: Findings
) -> tuple[Tournament, dict[str, PgnGame]]:
    """With the rounds that the games set aside make, and those games by the id of their boards."""
    rules, plan = tournament.rules, tournament.rules.plan
    opening = sum(stage.entrants == "all" for stage in plan)
    length = sum(stage_length(stage, len(tournament.teams)) for stage in plan[:opening])
    if plan[0].kind == "knock-out" or tournament.completed < length:
        return tournament, {}
    own, rounds = Findings(), Rounds(has_moves, sheets=list(tournament.rounds))
    own.set_aside(*findings.extras.values())
    points, before = _points(rounds.sheets), plan[opening - 1]
    for at, stage in enumerate(plan[opening:], start=opening):
        spare = [game for game in own.extras.values() if "?" not in game.names]
        entrants = _entrants(stage, before, points, spare)
        if entrants is None:
            continue
        games, first = [game for game in spare if game.names <= set(entrants)], len(rounds.sheets)
        if not games:
            break
        if stage.kind == "knock-out":
            try:
                read_knock_out(games, entrants, at, stage, rounds, own)
            except Misfit as error:
                findings.add("Later games do not fit their stage", str(error))
            break
        _read_round_robin(games, at, stage, rounds, own)
        points, before = _points(rounds.sheets[first:]), stage
        over = sum(match.finished for sheet in rounds.sheets[first:] for match in sheet.matches)
        if over < stage.meetings * len(entrants) * (len(entrants) - 1) // 2:
            break
    if rules.playoff_winner and not _won_by(rules.playoff_winner, rounds.sheets[-1]):
        return tournament, {}
    findings.take_up(list(rounds.seats.values()))
    findings.include(own)
    return replace(tournament, rounds=tuple(rounds.sheets)), rounds.seats


def _points(sheets: Sequence[RoundSheet]) -> dict[str, float]:
    """From the highest down."""
    points: defaultdict[str, float] = defaultdict(float)
    for name, gained in (each for sheet in sheets for each in sheet.points().items()):
        points[name] += gained
    return dict(sorted(points.items(), key=lambda each: -each[1]))


def _entrants(
    stage: Stage, before: Stage, points: dict[str, float], games: Games
) -> list[str] | None:
    """None if the stage is skipped. Where tie-breaks choose, the games show whom they chose."""
    scores = list(points.values())
    needed = scores[0] if stage.entrants == "level" else scores[: stage.top][-1]
    entrants = [name for name in points if points[name] >= needed]
    seen = {name for game in games if game.names <= set(entrants) for name in game.names}
    playing = [name for name in entrants if name in seen]
    if stage.entrants == "level":
        entrants = entrants if before.tiebreaks[:1] == (PLAYOFF,) else playing
        if not stage.if_level[0] <= len(entrants) <= stage.if_level[1]:
            return None
    if stage.top and len(entrants) > stage.top:
        chosen = [name for name in entrants if name in seen or points[name] > needed]
        return chosen if len(chosen) == stage.top else []
    return entrants


def _read_round_robin(
    games: Games, at: int, stage: Stage, rounds: Rounds, findings: Findings
) -> None:
    """A round ends where one of its players plays again."""
    ties: dict[int, list[PgnGame]] = {}
    for own in by_pair(games).values():
        for _ in range(stage.meetings):
            if own:
                ties[own[0].number] = tie = rounds.continued(own[0], own[1:], stage.tie)
                own = [game for game in own if game not in tie]
    batches: list[list[list[PgnGame]]] = [[]]
    for first in in_order(tie[0] for tie in ties.values()):
        if any(first.names & tie[0].names for tie in batches[-1]):
            if first.awaited and any(tie[-1].result == "*" for tie in batches[-1]):
                break
            batches.append([])
        batches[-1].append(ties[first.number])
    for batch in batches:
        matches = (rounds.match(table, tie, stage.tie) for table, tie in enumerate(batch, start=1))
        rounds.sheets.append(RoundSheet(matches=tuple(matches), stage=at))
        findings.take_up([game for tie in batch for game in tie])


def _won_by(name: str, last: RoundSheet) -> bool:
    """An event file's `playoff_winner` counts before games that are incomplete or misread."""
    points = last.points()
    return last.finished and points.get(name, 0) > min(points.values())
