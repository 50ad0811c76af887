"""The values under `[contracts]` in an event file, which say what a venue's listing is on."""

from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.errors import InputError

ON_A_RESULT = ("game", "match")  # for a listing of two sides and a draw


def mapped_bet(text: str) -> Bet:
    """With no name, as `top3@split`, it is on whomever each contract names."""
    kind, at, rule = text.partition("@")
    nameless = ":" not in kind and kind.strip().lower() != "playoff"
    return parse_bet(f"{kind.strip()}:NAME{at}{rule}" if nameless else text)


def checked_mapping(text: str) -> str:
    try:
        if text not in ON_A_RESULT:
            mapped_bet(text)
    except InputError as error:
        raise ValueError(str(error).partition("'")[2].partition("'")[2].lstrip(": ")) from error
    return text
