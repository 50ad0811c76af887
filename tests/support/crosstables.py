"""A small synthetic Swiss with every kind of unplayed round, as a TRF and as a site's rows."""

# Each round is the opponent's number, the colour and the result, as a TRF writes them.
SWISS = {
    "Alder, Ann": (2510, ["4 w 1", "2 b =", "3 w  "]),
    "Birch, Ben": (2480, ["5 b +", "1 w =", "4 b  "]),
    "Cedar, Cora": (2440, ["0 - U", "4 b 1", "1 b  "]),
    "Dogwood, Dénes": (2300, ["1 b 0", "3 w 0", "2 w  "]),
    "Elm, Eve": (0, ["2 w -", "0 - H", "0 - Z"]),
}
_POINTS = {"1": 1, "+": 1, "U": 1, "F": 1, "=": 0.5, "H": 0.5}
_ON_THE_SITE = {"=": "½", "U": "1", "H": "½", "Z": "0", " ": ""}


def trf_text(players=SWISS, head="012 Synthetic Open\n042 2030/01/05\nXXR 5\nXXC white1\n"):
    lines = []
    for number, (name, (rating, rounds)) in enumerate(players.items(), start=1):
        points = sum(_POINTS.get(cell[-1], 0) for cell in rounds)
        cells = "".join(f"  {cell.replace('0 - ', '0000 - '):>8}" for cell in rounds)
        lines.append(
            f"001 {number:>4}  WGM {name:<33} {rating or '':>4} SYN {100 + number:>11} "
            f"{1990 + number % 20}/00/00 {points:>4.1f} {number:>4}{cells}\n"
        )
    return head + "".join(lines)


def starting_list(players=SWISS):
    return [["No.", "", "Name", "FideID", "FED", "Rtg", "Club/City"]] + [
        [number, "WGM", name, 100 + number, "SYN", rating, "Grove"]
        for number, (name, (rating, _)) in enumerate(players.items(), start=1)
    ]


def site_crosstable(players=SWISS):
    """The site writes these names with no comma."""

    def cell(text):
        opponent, colour, result = text[:-4], text[-3], _ON_THE_SITE.get(text[-1], text[-1])
        return f"-{result}" if opponent == "0" else f"{opponent}{colour}{result}"

    played = len(next(iter(players.values()))[1])
    labels = ["No.", "", "Name", "Rtg", "FED", *(f"{n + 1}.Rd" for n in range(played)), "Rk."]
    return [labels] + [
        [number, "WGM", name.replace(",", ""), rating, "SYN", *map(cell, rounds), number]
        for number, (name, (rating, rounds)) in enumerate(players.items(), start=1)
    ]
