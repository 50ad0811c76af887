"""What people call an event's stages, rounds and games."""

from itertools import groupby

from plyodds_common.chess.time_control import GameKind
from plyodds_common.messages import Round
from plyodds_common.tournament.model import Board, Match, Rules
from plyodds_common.tournament.stages import Stage
from plyodds_dashboard.views.event_state import EventState

_LAST_ROUNDS = {2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}
_STAGES = {"swiss": "Swiss", "round-robin": "Round robin", "knock-out": "Knock-out"}


def stage_of(event_state: EventState, number: int) -> Stage:
    """The stage of a round, or of the last one paired before it."""
    sheet = event_state.sheet(min(number, event_state.paired))
    return event_state.rules.plan[sheet.stage if sheet else 0]


def stages_so_far(event_state: EventState) -> list[tuple[Stage, list[Round]]]:
    """The stages that had begun, each with its rounds."""
    sheets = filter(None, map(event_state.sheet, range(1, event_state.round + 1)))
    groups = groupby((sheet for sheet in sheets if sheet.matches), lambda sheet: sheet.stage)
    plan = event_state.rules.plan
    return [(plan[index], list(own)) for index, own in groups]


def stage_name(stage: Stage) -> str:
    if stage.entrants == "level":
        return stage.name or "Play-off"
    return stage.name or ("Match" if stage.ends_when_decided else _STAGES[stage.kind])


def bracket_size(first: Round) -> int:
    """The places in a knock-out's first round: its entrants, rounded up to a power of two."""
    return 1 << (len(first.present) - 1).bit_length()


def knock_out_round(left: int) -> str:
    return _LAST_ROUNDS.get(left, f"Last {left}")


def round_names(event_state: EventState) -> dict[int, str]:
    """Such as Round 7, Game 12, Semi-finals, or Blitz, round 3."""
    rules = event_state.rules
    names = {n: f"Game {n}" for n in range(1, rules.rounds + 1) if rules.is_match}
    several = sum(stage.entrants == "all" for stage in rules.plan) > 1
    for stage, sheets in stages_so_far(event_state):
        size = bracket_size(sheets[0])
        for played, sheet in enumerate(sheets):
            if stage.kind == "knock-out":
                name = knock_out_round(size >> played)
            else:
                name = f"{'Game' if size == 2 else 'Round'} {played + 1}"
            if stage.entrants == "level" and stage.kind == "knock-out" and size == 2:
                name = stage_name(stage)
            elif stage.entrants == "level" or (several and stage.name):
                name = f"{stage_name(stage)}, {name.lower()}"
            names[sheet.round] = name
    return names


def game_kind(rules: Rules, stage: Stage, match: Match, board: Board) -> GameKind:
    """The speed at which a game is played, which in a tie depends on the games before it."""
    if rules.has_teams:
        return rules.speed
    state = match.tie_states(stage.tie)[: board.board][-1]
    return stage.tie[state.series or 0].kind(rules.speed)


def game_label(rules: Rules, stage: Stage, match: Match, board: Board) -> str:
    """Such as Board 3, Armageddon, or Game 4, rapid."""
    if rules.has_teams:
        return f"Board {board.board}"
    kind = game_kind(rules, stage, match, board)
    if kind == "armageddon":
        return "Armageddon"
    if board.board == stage.tie[0].games == 1:
        by_table = len(stage.tie) == 1 and not rules.is_match
        return f"Board {match.table}" if by_table else kind.capitalize()
    return f"Game {board.board}, {kind}"
