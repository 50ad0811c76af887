"""An individual event's opening stages, from its games."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Player, Rules, Team, Tournament
from plyodds_common.tournament.plan import stage_length
from plyodds_ingest.individual.knock_out import read_knock_out
from plyodds_ingest.individual.parts import Parts, in_parts
from plyodds_ingest.individual.round_robin import read_round_robins
from plyodds_ingest.individual.swiss import read_swiss
from plyodds_ingest.individual.ties import Games, Rounds, in_order
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.field import Field


@dataclass(frozen=True)
class Played:
    """A tournament, and the games on its boards."""

    tournament: Tournament
    seats: Mapping[str, PgnGame]  # by the id of their boards
    numbered: bool  # otherwise its starting numbers only count the players


def read_individual(
    games: Games,
    rules: Rules,
    listed: Field | None,
    aliases: Mapping[str, str],
    completed: Callable[[Player], Player],
    findings: Findings,
) -> Played:
    """Games of any later stages are set aside. `completed` fills in ratings from elsewhere."""
    players = [player for team in listed.teams for player in team.squad] if listed else []
    parts, first = in_parts(games, aliases, players, bool(rules.stages), findings), rules.plan[0]
    own = parts.every if first.kind == "knock-out" else parts.regular[0]
    _check_names(parts, findings)
    field = listed or _field(own, parts.every)
    names = [team.name for team in field.teams]
    rounds = Rounds(any(not game.unplayed for game in games), {p.name: p for p in players})
    if first.kind == "knock-out":
        if not field.numbered:
            ratings = {t.name: completed(t.squad[0]).rating_for(rules.speed) for t in field.teams}
            names.sort(key=lambda name: (-(ratings[name] or 0), name))
        slots = read_knock_out(own, names, 0, first, rounds, findings)
        if not field.numbered and len(rounds.sheets) < stage_length(first, len(names)) - 1:
            findings.note(
                "The rest of the bracket is drawn by rating; a `seed` column in `players` gives it"
            )
        teams = (team.model_copy(update={"number": slots[team.name]}) for team in field.teams)
        field = Field(tuple(sorted(teams, key=lambda team: team.number)), numbered=True)
    elif first.kind == "swiss":
        findings.set_aside(*parts.every[len(own) :])
        read_swiss(own, names, first, rounds, findings)
    else:
        findings.set_aside(*parts.titled)
        read_round_robins(parts.regular, names, rules, rounds, findings)
    return Played(
        Tournament(rules, field.teams, tuple(rounds.sheets)), rounds.seats, field.numbered
    )


def _check_names(parts: Parts, findings: Findings) -> None:
    for game in parts.every:
        if game.white.name == game.black.name != "?":
            raise InputError(f"{game.label}: two players of one name need FIDE ids")
        if game.names == {"?"} and not game.unplayed and game.result != "*":
            findings.add("Games of unnamed players are left out", game.brief)


def _field(opening: Games, every: Games) -> Field:
    """Those who play in the `opening` stage, each as the first game to rate them has it."""
    known = {p.name: p for game in opening for p in (game.white, game.black) if p.name != "?"}
    for game in reversed(in_order(every)):
        known |= {p.name: p for p in (game.white, game.black) if p.rating and p.name in known}
    teams = (
        Team(name=name, number=number, squad=(player.model_copy(update={"team": name}),))
        for number, (name, player) in enumerate(known.items(), start=1)
    )
    return Field(tuple(teams))
