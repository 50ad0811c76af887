"""Getting networks from their makers, and turning them into ONNX."""

import gzip
import re
import shutil
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path

import httpx

from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.settings import Settings

_CONTRIBUTED = "https://storage.lczero.org/files/networks-contrib"
NETS = {
    "bt4": f"{_CONTRIBUTED}/BT4-1024x15x32h-swa-6147500-policytune-332.pb.gz",
    "t1-256": f"{_CONTRIBUTED}/t1-256x10-distilled-swa-2432500.pb.gz",
    "maia-2200": "https://raw.githubusercontent.com/CallOn84/LeelaNets/"
    "2157ad6f0697e83e33eddff2bd0d5f13f6d325e5/Nets/Maia%202200/maia-2200.pb.gz",
}

_LAYOUT = "INPUT_CLASSICAL_112_PLANE"
_CONVERT_SECONDS = 900


def find_lc0(settings: Settings) -> str | None:
    found = shutil.which(settings.lc0 or "lc0")
    if settings.lc0 and not found:
        raise InputError(f"PLYODDS_LC0={settings.lc0} is not a program")
    return found


def find_net(settings: Settings, ending: str) -> Path | None:
    """The file that PLYODDS_NET names; for a name in the cache, the one with this ending."""
    if settings.net is None:
        return None
    own, cached = Path(settings.net).expanduser(), _cached(settings.cache, settings.net, ending)
    if found := next((path for path in (own, cached) if path.is_file()), None):
        return found.resolve()
    hint = f"get it with `plyodds net {settings.net}`" if settings.net in NETS else "no such file"
    raise InputError(f"PLYODDS_NET={settings.net}: {hint}")


def require_onnx_net(settings: Settings) -> Path:
    net = find_net(settings, ".onnx")
    if net is None or net.suffix != ".onnx":
        raise InputError(
            "the full tier needs an Lc0 network as ONNX: get or convert one with `plyodds net`, "
            "and set PLYODDS_NET"
        )
    return net


def fetch(source: str, cache: Path, progress: Callable[[int], None]) -> Path:
    """The weights of a named net, an address or a file, in the cache."""
    address = NETS.get(source, source)
    name = re.sub(r"\.(pb\.gz|pb|gz)$", "", source.rpartition("/")[2])
    path = _cached(cache, name, ".pb.gz")
    if source in NETS and path.exists():
        return path
    is_remote = address.startswith(("http://", "https://"))
    if not is_remote and not Path(source).is_file():
        raise InputError(
            f"{source} is no file, address or net of {', '.join(NETS)}{suggestion(source, NETS)}"
        )
    partial = path.with_suffix(".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _download(address, partial, progress) if is_remote else shutil.copyfile(source, partial)
        _check_whole(partial, source)
        return partial.replace(path)
    except OSError as error:
        raise UnreachableError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def convert(weights: Path, lc0: str) -> Path:
    """Refuses a net that our encoder or our prices do not suit."""
    description = _run(lc0, "describenet", f"--weights={weights}")
    layout = re.search(r"INPUT_\w+", description)
    if not layout or layout[0] != _LAYOUT:
        raise InputError(f"{weights} does not take {_LAYOUT}; use it through PLYODDS_LC0")
    path = weights.with_name(weights.name.removesuffix(".pb.gz") + ".onnx")
    partial = path.with_suffix(".partial")
    _run(lc0, "leela2onnx", f"--input={weights}", f"--output={partial}")
    return partial.replace(path)


def _cached(cache: Path, name: str, ending: str) -> Path:
    return cache / "nets" / f"{Path(name).name}{ending}"


def _download(address: str, path: Path, progress: Callable[[int], None]) -> None:
    try:
        with httpx.stream("GET", address, follow_redirects=True, timeout=60) as reply:
            if reply.is_error:
                raise UnreachableError(f"cannot download {address}: HTTP {reply.status_code}")
            with path.open("wb") as file:
                for chunk in reply.iter_raw():
                    progress(file.write(chunk))
    except httpx.HTTPError as error:
        raise UnreachableError(f"cannot download {address}: {error}") from error


def _check_whole(path: Path, source: str) -> None:
    try:
        with gzip.open(path) as file:
            if not sum(map(len, iter(lambda: file.read(2**20), b""))):
                raise EOFError
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source} is not a whole .pb.gz network") from error


def _run(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_CONVERT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"lc0 {command[1]} failed: {error}") from error
    if done.returncode:
        complaint = (done.stdout + done.stderr).strip().rpartition("\n")[2]
        raise InputError(f"lc0 {command[1]} failed: {complaint}")
    return done.stdout
