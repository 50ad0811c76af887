"""What a contract pays on, in words."""

from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.errors import InputError
from plyodds_dashboard.views.labels import knock_out_round

_IF_SHARED = {
    "split": "split if shared",
    "all": "paid in full if shared",
    "none": "not if shared",
    "alphabetical": "first by name if shared",
}


def contract_name(written: str, outcome: str) -> str:
    """From a bet as it is written. Where we have no words for it, the venue's `outcome`."""
    try:
        bet = parse_bet(written)
    except InputError:  # a name may hold any of the signs that bets are written with
        return outcome
    if str(bet) != written or not (words := _in_words(bet)):
        return outcome
    terms = ["on points alone"] * bet.on_points + [_IF_SHARED.get(bet.shared, "")]
    return ", ".join(filter(None, [words, *terms]))


def _in_words(bet: Bet) -> str | None:
    who, other = (*bet.names, "", "")[:2]
    number = bet.number or 0
    match bet.kind:
        case "win" if not other:
            return f"{who} wins the event"
        case "top":
            return f"{who} finishes in the top {number:g}"
        case "place":
            return f"{who} finishes in place {number:g}"
        case "last":
            return f"{who} finishes last"
        case "ahead":
            return f"{who} finishes above {other}"
        case "points":
            return f"{who} scores {number:g} or more"
        case "playoff":
            return "First place is played off"
        case "reach":
            return f"{who} reaches the {knock_out_round(int(number)).lower()}"
        case "score" if bet.score:
            return "The match ends {:g}–{:g}".format(*bet.score) + (f" for {who}" if who else "")
        case "match":
            return f"{who} {'draws with' if bet.drawn else 'beats'} {other}"
    return None
