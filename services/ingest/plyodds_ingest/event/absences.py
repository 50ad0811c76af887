"""Games that were not played: those still to come, those of the withdrawn, and those missing."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import WithdrawalRule
from plyodds_common.tournament.model import (
    Match,
    Result,
    RoundSheet,
    Rules,
    Tournament,
    Withdrawal,
    forfeited_by,
)
from plyodds_ingest.event.overrides import with_results
from plyodds_ingest.pgn.findings import Findings

_GONE_AFTER = 2  # games missed in a row, with none played since


def with_schedule(tournament: Tournament, begun: Collection[str]) -> Tournament:
    """Rounds listed beyond the next one become the schedule. `begun` names boards with moves."""
    under_way = [n for n, s in enumerate(tournament.rounds, start=1) if _has_play(s, begun)]
    paired = max(under_way, default=0)
    paired += paired == 0 or tournament.rounds[paired - 1].finished
    if not tournament.rules.is_fixed(0) or paired >= len(tournament.rounds):
        return tournament
    schedule = tuple(
        tuple(match.model_copy(update={"boards": ()}) for match in sheet.matches if number > paired)
        for number, sheet in enumerate(tournament.rounds, start=1)
    )
    rules = tournament.rules.model_copy(update={"schedule": schedule})
    return replace(tournament, rules=rules, rounds=tournament.rounds[:paired])


def with_withdrawals(
    tournament: Tournament,
    declared: Sequence[str] | None,
    rule: WithdrawalRule,
    begun: Collection[str],
    findings: Findings,
) -> Tournament:
    """Those `declared`; or if that is None, those who have stopped playing in a round robin."""
    rules, names = tournament.rules, [team.name for team in tournament.teams]
    if not (declared or (declared is None and rules.meetings and tournament.rounds)):
        return tournament
    seen = _rounds_played(tournament, begun)
    if declared:
        known = {n: min(max(seen[n], default=0) + 1, tournament.last_finished) for n in declared}
    else:
        known = {n: after for n in names if (after := _gone_after(tournament, n, seen[n]))}
        if len(known) > max(len(names) // 3, 1):  # the file has only some of the boards
            return tournament
    games = (rules.meetings or 0) * (len(names) - 1)
    withdrawals = []
    for name, after in known.items():
        played = _games_played(tournament, name, seen[name])
        annulled = rule == "annul" or (rule == "fide" and 2 * played < games)
        withdrawal = Withdrawal(team=name, known_after=after, annulled=annulled and games > 0)
        withdrawals.append(withdrawal)
        if not declared:
            effect = "none of them counts" if annulled else "the rest are forfeited"
            findings.add(
                "Players who have stopped playing are taken to have withdrawn, unless the event "
                "file's `withdrawn` says otherwise",
                f"{name} played {played} of {games} games, so {effect}",
            )
    rounds = tuple(
        _with_forfeits(sheet, {n for n in known if number not in seen[n]}, rules)
        if not rules.has_teams
        else sheet
        for number, sheet in enumerate(tournament.rounds, start=1)
    )
    return Tournament(
        rules.model_copy(update={"withdrawals": tuple(withdrawals)}), tournament.teams, rounds
    )


def refuse_one_player_as_two(tournament: Tournament) -> None:
    """In a round robin, two players who take turns to appear are probably one."""
    rounds = [sheet.present for sheet in tournament.rounds if sheet.matches]
    if not tournament.rules.meetings or len(rounds) < 3:
        return
    names = [team.name for team in tournament.teams]
    seen = {name: {at for at, present in enumerate(rounds) if name in present} for name in names}
    rests = (len(names) + 1) % 2 * tournament.rules.meetings  # if the field is one smaller
    for one, other in combinations(names, 2):
        together = len(seen[one] | seen[other])
        if (
            seen[one]
            and seen[other]
            and seen[one].isdisjoint(seen[other])
            and (together >= max(len(rounds) - rests, 3))
        ):
            raise InputError(
                f"{one!r} and {other!r} never play in the same round. If they are one player, "
                "say so in [aliases]; if one replaced the other, list the first in `withdrawn`"
            )


def note_missing_games(tournament: Tournament, findings: Findings) -> None:
    if tournament.rules.has_teams:
        _note_missing_boards(tournament, findings)
    if not tournament.rules.is_fixed(0):
        return
    names = [team.name for team in tournament.teams]
    gone = {withdrawal.team for withdrawal in tournament.rules.withdrawals}
    for number, sheet in enumerate(tournament.rounds, start=1):
        present = sheet.present
        absent = [name for name in names if name not in present]
        explained = len(names) % 2 + len(gone - present)  # by a rest, or the opponent's withdrawal
        if not sheet.matches and number < len(tournament.rounds):
            findings.add("Whole rounds are missing", str(number))
        elif sheet.matches and len(unexplained := [n for n in absent if n not in gone]) > explained:
            findings.add(
                "Games are missing, and count as still to be played",
                f"round {number} has none for {' or '.join(unexplained[:4])}"
                + " and others" * (len(unexplained) > 4),
            )


def _note_missing_boards(tournament: Tournament, findings: Findings) -> None:
    absences = sum(len(tournament.teams) - len(sheet.present) for sheet in tournament.rounds)
    short = sum(
        len(match.boards) < tournament.rules.boards
        for sheet in tournament.rounds
        for match in sheet.matches
    )
    if absences or short:
        findings.add(
            "A PGN seldom records byes or forfeited boards, so these score nothing",
            f"{absences} absences from a round, and the boards missing from {short} matches",
        )


def _started(match: Match, begun: Collection[str]) -> bool:
    return match.finished or any(board.game in begun for board in match.boards)


def _has_play(sheet: RoundSheet, begun: Collection[str]) -> bool:
    return any(_started(match, begun) and not match.forfeit for match in sheet.matches)


def _rounds_played(tournament: Tournament, begun: Collection[str]) -> dict[str, set[int]]:
    """Those in which each has a game that is under way, or is over and was not lost by forfeit."""
    rounds: dict[str, set[int]] = {team.name: set() for team in tournament.teams}
    for number, sheet in enumerate(tournament.rounds, start=1):
        for match in sheet.matches:
            for name, points in ((match.white, match.white_gp), (match.black, match.black_gp)):
                if _started(match, begun) and (points or not match.forfeit):
                    rounds[name].add(number)
    return rounds


def _games_played(tournament: Tournament, name: str, played: Collection[int]) -> int:
    """Those before a player's last that the file lacks were presumably played too."""
    earlier = tournament.rounds[: max(played, default=0)]
    lacking = sum(name not in sheet.present for sheet in earlier)
    rests = len(tournament.teams) % 2 * (tournament.rules.meetings or 0)
    return len(played) + max(lacking - rests, 0)


def _gone_after(tournament: Tournament, name: str, played: Collection[int]) -> int | None:
    """The round after which a player's absence showed, if it has."""
    rules, size = tournament.rules, len(tournament.teams)
    held = [n for n, s in enumerate(tournament.rounds, start=1) if 2 * len(s.present) >= size]
    unfinished = [match for match in tournament.rounds[-1].matches if not match.finished]
    if len(unfinished) > 1 and any(name in (m.white, m.black) for m in unfinished):
        held = [number for number in held if number < len(tournament.rounds)]  # may yet come
    missed = [number for number in held if number > max(played, default=0)]
    rests_taken = len(held) - len(missed) - len(played)
    rests_left = max(size % 2 * (rules.meetings or 0) - max(rests_taken, 0), 0)
    if len(missed) < _GONE_AFTER + rests_left:
        return None
    return missed[_GONE_AFTER + rests_left - 1]


def _with_forfeits(sheet: RoundSheet, absent: Collection[str], rules: Rules) -> RoundSheet:
    win = rules.plan[sheet.stage].tie[0].points[0]

    def settled(match: Match) -> Match:
        if match.finished or not (match.white in absent or match.black in absent):
            return match
        result: Result = (
            "0-1" if match.black not in absent else ("1-0" if match.white not in absent else "0-0")
        )
        return with_results(
            forfeited_by(match, absent, win), {b.game: result for b in match.boards}
        )

    return sheet.model_copy(update={"matches": tuple(map(settled, sheet.matches))})
