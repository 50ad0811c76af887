"""Other forecasters' published title odds, and which of our events and entrants they are of."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from plyodds_common.chess.names import fold
from plyodds_common.chess.person_names import person_name
from plyodds_ingest.tables.reader import read_table

Published = dict[int, dict[str, dict[str, float]]]  # by round, forecaster and entrant
Peers = dict[str, Published]  # by event


def read_peers(path: Path) -> Peers:
    """The odds are in `p_win`, or as percentages in `title_percent`."""
    columns = ["forecaster", "event", "after_round", "team|player", "p_win|title_percent"]
    peers: Peers = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for row in read_table(path, columns):
        moment = peers[fold(row.required_text("event"))][row.required_whole("after_round")]
        p_win, percent = row.number("p_win"), row.number("title_percent")
        if p_win is None and percent is not None:
            p_win = percent / 100
        if p_win is not None:
            moment[row.required_text("forecaster")][row.required_text("team|player")] = p_win
    return peers


def published_for(peers: Peers, event: str, year: int | None, names: Sequence[str]) -> Published:
    """With our `names`. A shorter title, as `Candidates 2022` is, must also fit the entrants."""
    words, found = set(fold(f"{event} {year}").split()), Published()
    for title, rounds in peers.items():
        if not words.issuperset(title.split()):
            continue
        theirs = {name for each in rounds.values() for odds in each.values() for name in odds}
        ours = {name: own for name in theirs if (own := _entrant(name, names))}
        if title == fold(event) or len(ours) > len(theirs) / 2:
            for after, forecasts in rounds.items():
                found.setdefault(after, {}).update(
                    (forecaster, {ours[name]: p for name, p in odds.items() if name in ours})
                    for forecaster, odds in forecasts.items()
                )
    return found


def _entrant(written: str, names: Sequence[str]) -> str | None:
    """The only one with that name, or else with those words, or else with their beginnings."""
    given = person_name(written).words
    words = {name: person_name(name).words for name in names}
    same = [name for name in names if fold(name) == fold(written)]
    whole = [name for name in names if set(given) <= set(words[name])]
    begun = [n for n in names if all(any(w.startswith(g) for w in words[n]) for g in given)]
    fitting = same or whole or begun
    return fitting[0] if len(fitting) == 1 else None
