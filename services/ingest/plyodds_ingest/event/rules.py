"""An event's rules: as its file and its sources state them, and then as its field fits them."""

from collections.abc import Sequence
from dataclasses import replace

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import (
    MAX_ROUNDS,
    MAX_TEAMS,
    OLYMPIAD_ROUNDS,
    Rules,
    Tournament,
)
from plyodds_common.tournament.plan import stage_length
from plyodds_common.tournament.stages import BY_RATINGS
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.trf.crosstable import Crosstable


def stated_rules(
    file: EventFile, year: int | None, table: Crosstable | None, games: Sequence[PgnGame]
) -> Rules:
    by_source = table.rounds if table else games[0].number_tag("eventrounds") if games else None
    rounds, plan = file.rounds or by_source, file.plan
    is_match = plan[0].ends_when_decided if plan else file.format == "match"
    if is_match and not rounds and not (plan and plan[0].meetings > 1):
        raise InputError("a match needs `rounds`, its number of games")
    if not plan:
        keys = {"format": file.format or "olympiad", "tiebreaks": file.tiebreaks, "year": year}
        return Rules.model_validate(keys).model_copy(update={"rounds": rounds} if rounds else {})
    first = plan[0]
    if table and table.first_has_white is not None:
        colour = "white" if table.first_has_white else "black"
        first = first.model_copy(update={"first_colour": colour})
    if is_match or first.kind == "swiss":
        key, own = (
            ("rounds", first.rounds) if first.kind == "swiss" else ("meetings", first.meetings)
        )
        # An event's own source knows its length better than a preset does.
        unstated = file.preset or own in (None, 1)
        first = first.model_copy(update={key: file.rounds or (unstated and by_source) or own})
    return Rules(
        format="round-robin", year=year, time_control=file.time_control, stages=(first, *plan[1:])
    )


def fitted(tournament: Tournament, rounds: int | None, findings: Findings) -> Tournament:
    """With the length that follows from its field. `rounds` is what the event file says."""
    rules, size = tournament.rules, len(tournament.teams)
    if not 2 <= size <= (2 if rules.is_match else MAX_TEAMS):
        limit = f"; the limit is {MAX_TEAMS}" * (size > MAX_TEAMS)
        raise InputError(f"a field of {size} does not fit the format {rules.kind}{limit}")
    if rules.has_teams and rules.tiebreaks:
        raise InputError("an Olympiad's tie-breaks are fixed, so remove `tiebreaks`")
    plan = list(rules.plan)
    played = sum(plan[sheet.stage].entrants != "level" for sheet in tournament.rounds)
    if rules.has_teams and not rounds and rules.rounds == OLYMPIAD_ROUNDS:
        plan[0] = plan[0].model_copy(update={"rounds": max(played, OLYMPIAD_ROUNDS)})
    if plan[0].kind == "swiss" and not plan[0].rounds:
        if not played:
            raise InputError("a Swiss needs `rounds`")
        findings.add(
            "The number of rounds is not stated; see `rounds`", f"it is taken for {played}"
        )
        plan[0] = plan[0].model_copy(update={"rounds": played})
    slots = max(team.number for team in tournament.teams) if plan[0].kind == "knock-out" else size
    lengths = [stage_length(stage, slots) for stage in plan if stage.entrants != "level"]
    if rounds not in (None, lengths[0], sum(lengths)):
        raise InputError(f"a {rules.kind} of {size} has {sum(lengths)} rounds, not {rounds}")
    if not played <= sum(lengths) <= MAX_ROUNDS:
        raise InputError(
            f"it has {played} rounds paired and {sum(lengths)} in all; the limit is {MAX_ROUNDS}"
        )
    _note_dropped_tiebreaks(tournament, findings)
    known = {"rounds": sum(lengths), "stages": tuple(plan) if rules.stages else ()}
    return replace(tournament, rules=rules.model_copy(update=known))


def _note_dropped_tiebreaks(tournament: Tournament, findings: Findings) -> None:
    rules = tournament.rules
    listed = [name for name in BY_RATINGS if any(name in each.tiebreaks for each in rules.plan)]
    for team in tournament.teams if listed else ():
        if not any(player.rating_for(rules.speed) for player in team.squad):
            cause = "as FIDE's rules say when players have no rating"
            findings.add(f"Ties are broken without {' or '.join(listed)}, {cause}", team.name)
