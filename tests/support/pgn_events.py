"""Small events as PGN files, written one game to a word."""

from plyodds.tasks import tournament

NAMES = {
    "A": "Holt, Ada",
    "B": "Vik, Bjorn",
    "C": "Moreau, Celine",
    "D": "Ishida, Daichi",
    "E": "Novak, Eva",
    "F": "Okafor, Femi",
}
RESULTS = {"1": "1-0", "=": "1/2-1/2", "0": "0-1", "*": "*", "+": "+/-", "-": "-/+"}
FOUR = ["AD1 BC=", "DC= AB=", "BD1 CA0"]
FOUR_POINTS = {"A": 2.5, "B": 2, "C": 1, "D": 0.5}
SIX = ["AF0 BE= CD=", "FD1 EC= AB=", "BF0 CA= DE=", "FE1 AD1 BC=", "CF0 DB= EA="]
ROUND_ROBIN = 'format = "round-robin"\n'
NORWAY = f'preset = "norway-chess"\n{ROUND_ROBIN}'


def game(word, number, **tags):
    """`AB1` is a win for A, who had White, against B."""
    white, black, result = word
    return {
        "Event": "Fjord Masters",
        "Round": number,
        "White": NAMES.get(white, white),
        "Black": NAMES.get(black, black),
        "Result": RESULTS[result],
        "WhiteElo": 2500,
        "BlackElo": 2500,
        "moves": "" if result in "*+-" else "1. e4 e5 2. Nf3 Nc6",
    } | tags


def games(rounds):
    return [game(word, n) for n, words in enumerate(rounds, start=1) for word in words.split()]


def text_of(tags):
    heading = "".join(f'[{k} "{v}"]\n' for k, v in tags.items() if k != "moves" and v is not None)
    return f"{heading}\n{tags['moves']} {tags['Result'] or ''}\n\n"


def write_event(folder, listed, settings=ROUND_ROBIN):
    (folder / "games.pgn").write_text("".join(map(text_of, listed)), encoding="utf-8")
    (folder / "event.toml").write_text(settings, encoding="utf-8")
    return folder / "event.toml"


def by_letter(rows):
    letters = {name: letter for letter, name in NAMES.items()}
    return {letters.get(name, name): value for name, value in rows}


def points(path, after_round=None):
    return by_letter((row.team, row.mp) for row in tournament.standings(path, after_round, None))
