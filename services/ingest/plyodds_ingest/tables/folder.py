"""Finding an event's tables in a folder, whatever their letter case, type or compression."""

import difflib
import logging
import re
from pathlib import Path

from plyodds_common.errors import InputError

log = logging.getLogger(__name__)

_ENDING = r"(?:(?:\.csv|\.tsv|\.txt){0,2}(?:\.gz|\.zst|\.zip)?|\.xlsx)"


def table_files(folder: Path, name: str) -> list[Path]:
    """All that could be the table `name`, such as `Players.csv` or `players.csv.gz`."""
    named = (path for path in _files(folder) if re.fullmatch(name + _ENDING, path.name, re.I))
    return sorted(named, key=lambda path: (path.name != f"{name}.csv", path.name))


def find_table(folder: Path, name: str) -> Path | None:
    """Of several files, NAME.csv counts; a choice among the others would be a guess."""
    if not (found := table_files(folder, name)):
        return None
    first, *others = found
    if others and first.name != f"{name}.csv":
        raise InputError(f"{folder} has both {first.name} and {others[0].name}; keep one")
    for other in others:
        log.warning("%s is not read, as there is a %s.csv", other, name)
    return first


def misnamed_table(folder: Path, name: str) -> str:
    """Words to append about a file that may have been meant as a missing table, if there is one."""
    for path in _files(folder):
        words = re.findall(r"[a-z]+", path.stem.lower())
        tabular = re.search(r"\.(csv|tsv|txt|xls[xmb]?|ods|numbers)\b", path.name, re.I)
        if tabular and difflib.get_close_matches(name, words, cutoff=0.8):
            return f"; if {path.name} is that table, save it as {name}.csv or {name}.xlsx"
    return ""


def _files(folder: Path) -> list[Path]:
    paths = (path for path in folder.glob("*") if not path.name.startswith(("~$", ".")))
    return sorted(path for path in paths if not path.is_dir())
