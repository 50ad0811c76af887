"""One small synthetic event for each preset of individuals."""

from dataclasses import dataclass

from tests.support.pgn_events import game, write_event

SWISS = "AD1 EB0 CF1/BA= DC0 FE=/AC= BF1 ED="  # B and C finish level


@dataclass(frozen=True)
class Small:
    """An event as a broadcast has it. A round that begins with + is a tie-break."""

    rounds: str
    winner: str
    settings: str = ""

    def games(self):
        """By the broadcast's round, with its slug."""
        number, moves = 0, [f"1. {w} {b}" for w in ("e4", "d4", "c4") for b in ("e5", "c5", "g6")]
        for day, words in enumerate(self.rounds.split("/"), start=1):
            extra = words.startswith("+")
            number += not extra
            tags = {"Event": "Fjord tie-break"} if extra else {}
            tags |= {"moves": moves[day % len(moves)], "Date": f"2030.01.{day:02}"}
            listed = [game(word, number, **tags) for word in words.strip("+").split()]
            yield f"round-{number}" + f"-tiebreak-{day}" * extra, listed

    def write(self, folder, preset):
        listed = [each for _, own in self.games() for each in own]
        return write_event(folder, listed, f'preset = "{preset}"\n{self.settings}')


EVENTS = {
    "candidates": Small("AC1/BA=/CB0/CA=/AB=/BC=/+AB=/+BA1", "B"),
    "gct-rapid-blitz": Small("AC=/BA0/CB=/AC0/BA=/CB1/CA=/AB=/BC0", "C"),
    "grand-swiss": Small(SWISS, "B", "rounds = 3"),
    "norway-chess": Small("AC=/+AC=/BA1/CB0/CA1/AB=/+AB1/BC=/+BC=", "B"),
    "tata-steel": Small("AD1 BC1/DC= AB=/BD1 CA0/+BA=/+AB=/+AB1", "A"),
    "world-blitz": Small(f"{SWISS}/BE1 CA0/EB0 AC1/BE1 CA0/BA=/AB1/BA0/AB=", "A", "rounds = 3"),
    "world-championship": Small("AB1/BA1/+BA0/+AB1/+BA=", "A", "rounds = 2"),
    "world-cup": Small("AD= BC1/DA= CB=/+DA1/+AD=/BD= AC1/DB1 CA0", "D"),
    "world-rapid": Small(f"{SWISS}/+BC0/+CB=", "C", "rounds = 3"),
}
