"""Unpacking the distribution's packages into a folder, which needs no root."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from plyodds_common.errors import UnreachableError

_APT_SECONDS = 300


def unpack(packages: Sequence[str], destination: Path) -> None:
    """Unpack `packages`, and whatever they need that the system lacks. All or nothing."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise UnreachableError("this system has no apt-get")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
            work = Path(scratch)
            try:
                _download(packages, work, [])
            except UnreachableError:  # the system's package lists are missing or old
                _download(packages, work, _fresh_lists(work))
            for archive in work.glob("*.deb"):
                _run(["dpkg-deb", "--extract", archive.name, "root"], work)
            _keep_links_inside(work / "root", destination)
            if not destination.exists():  # another process may have got there first
                (work / "root").rename(destination)
    except OSError as error:
        raise UnreachableError(f"cannot write to {destination}: {error}") from error


def _fresh_lists(work: Path) -> list[str]:
    (work / "lists" / "partial").mkdir(parents=True)
    options = [f"-oDir::State::Lists={work / 'lists'}", f"-oDir::Cache={work}"]
    _run(["apt-get", *options, "-oDebug::NoLocking=1", "update"], work)
    return options


def _download(packages: Sequence[str], work: Path, options: list[str]) -> None:
    install = ["install", "--simulate", "--no-install-recommends", *packages]
    missing = re.findall(r"^Inst (\S+)", _run(["apt-get", *options, *install], work), re.MULTILINE)
    _run(["apt-get", *options, "download", *{*packages, *missing}], work)


def _keep_links_inside(root: Path, destination: Path) -> None:
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute() and os.path.lexists(root / target.relative_to("/")):
            link.unlink()
            link.symlink_to(destination / target.relative_to("/"))


def _run(command: list[str], folder: Path) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            capture_output=True,
            text=True,
            timeout=_APT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise UnreachableError(f"{command[0]} did not finish") from error
    if done.returncode:
        complaint = done.stderr.strip().rpartition("\n")[2]
        raise UnreachableError(f"{command[0]} failed: {complaint}")
    return done.stdout
