"""The time control that an event's rules carry, so that fast events get fast odds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from plyodds_common.tournament.model import Tournament
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.tags import named_speeds

_SAMPLE = 40
_STRAY_SHARE = 0.15  # damaged clocks and a play-off are no second speed
_USUAL_CONTROLS = {"rapid": "15+10", "blitz": "3+2"}


def with_time_control(
    tournament: Tournament, given: str | None, games: Sequence[PgnGame], findings: Findings
) -> Tournament:
    """The control that is `given`, or else the commonest of a rapid or blitz event's games."""
    sample = games[:: len(games) // _SAMPLE + 1]
    known = [(game, game.opening_clocks) for game in sample]
    known = [(g, c) for g, c in known if (c.base or c.control.periods) and not c.armageddon]
    speeds = Counter(clocks.speed for _, clocks in known).most_common()
    if len(speeds) > 1 and speeds[1][1] > _STRAY_SHARE * len(known) and not given:
        findings.add(
            f"The event mixes {speeds[0][0]} and {speeds[1][0]} games",
            f"those not yet begun all get {speeds[0][0]} odds",
        )
    controls = Counter(g.fast_control for g, clocks in known if clocks.speed == speeds[0][0])
    control = given or (controls.most_common(1)[0][0] if controls else _by_name(sample, findings))
    rules = tournament.rules.model_copy(update={"time_control": control})
    if rules.stages and speeds and speeds[0][0] != rules.plan[0].tie[0].kind(rules.speed):
        findings.note(f"The games look {speeds[0][0]}, unlike the event's `time_control`")
    return replace(tournament, rules=rules)


def _by_name(games: Sequence[PgnGame], findings: Findings) -> str | None:
    """For games with no control and no clocks: the usual one of a speed that their Event names."""
    named = named_speeds(" ".join(game.tags.get("event", "") for game in games))
    if not named:
        return None
    findings.add(
        f"The event's name says {' and '.join(named)}, but no game has a time control or clocks",
        f"they get {named[0]} odds, unless `time_control` in an event.toml says otherwise",
    )
    return _USUAL_CONTROLS[named[0]]
