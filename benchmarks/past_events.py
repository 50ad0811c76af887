"""Writes an event file for each past event of individuals, for `plyodds backtest tournament`.

A PGN that is plainly a round robin or a match needs no rules. The games on which the odds of
rapid and blitz were fitted are left out, and so are Swisses that lack over a tenth of their games.

Usage: python -m benchmarks.past_events DATA FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any

_PLAIN = ("games/train/*.pgn.zst", "games/test/*.pgn.zst", "games/fast/test/*.pgn.zst")
# Norway Chess without its Armageddons, and half of a Candidates, only look like round robins.
_MISLEADING = ("*norway-chess.pgn*", "*norway-chess-20*", "*the-candidates-tournament-2020*")
_SWISS_PGNS = (
    "2021_vezerkepzo-gm-mix-2021",
    "2022_12th-wlc-weekend-tournament",
    "2022_27th-4ncl-congress",
    "2022_international-tatra-tournament-limba-2022-masters-group",
    "2022_international-winter-malopolska-cup-amateur-section",
    "2022_krakow-chess-festival-2022",
    "2022_marienbad-open-2022",
    "2022_nordic-championship-for-girls-group-c",
    "2022_norway-chess-open-group-a",
    "2022_sharjah-masters-2022",
    "2023_cambridge-international-open",
    "2023_european-women-chess-championship",
    "2023_hit-open-2023",
)
_PLAYED_OFF = {"format": "round-robin", "tiebreaks": ["playoff"]}


def event_files(data: Path) -> dict[str, dict[str, Any]]:
    """Each file's keys, by its name."""
    files: dict[str, dict[str, Any]] = {}
    for path in (path for pattern in _PLAIN for path in data.glob(pattern)):
        name = path.name.partition(".")[0]
        if not any(map(path.match, _MISLEADING)):
            files[name] = {"pgn": path, "year": int(name[:4])}
            if name in _SWISS_PGNS:
                files[name]["format"] = "swiss"
            elif "candidates" in name and "pool" not in name and "finals" not in name:
                files[name]["preset"] = "candidates"
    swiss, robins = data / "events/swiss", data / "events/round-robin"
    return files | {
        "2005_karl-mala": {"trf": swiss / "karl-mala-2005.trf"},
        "2026_arad": {
            "trf": swiss / "arad-2026/event.trf",
            "tiebreaks": ["opponents-performance", "direct-encounter", "aroc-1"],
        },
        "2024_womens-world-rapid": {
            "trf": swiss / "womens-world-rapid-2024/event.trf",
            "preset": "world-rapid",
            "rounds": 11,
        },
        "2025_german-women": {
            "pgn": [robins / f"german-women-2025/{n}" for n in ("games.pgn.zst", "playoff.pgn")],
            **_PLAYED_OFF,
        },
        "2025_jerusalem": {"pgn": robins / "jerusalem-2025/games.pgn.zst", "time_control": "15+5"},
        "2025_superbet-romania": {
            "pgn": robins / "superbet-romania-2025.pgn.zst",
            "playoff_winner": "Praggnanandhaa",
            **_PLAYED_OFF,
        },
        **{
            f"{year}_norway-chess": {
                "name": f"Norway Chess {year}",
                "pgn": data / f"events/norway/norway-{year}.pgn.zst",
                "preset": "norway-chess",
            }
            for year in (2025, 2026)
        },
    }


def main(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, keys in event_files(data.resolve()).items():
        lines = (f"{key} = {json.dumps(value, default=str)}\n" for key, value in keys.items())
        (folder / f"{name}.toml").write_text("".join(lines))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
