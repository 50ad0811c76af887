"""Reading text files, however they were compressed or encoded, up to a limit of size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import chardet
import filetype
import pyzstd

from plyodds_common.errors import InputError

MAX_FILE_BYTES = 8 * 2**30  # once decompressed
MAX_LINE_CHARACTERS = 16 * 2**20

# Left to choose among all code pages, a detector misreads one Western name in ten.
_OF_A_FILE = ("utf-16", "utf-16-le", "utf-16-be", "utf-8")
_OF_A_LINE = ("utf-8", "cp1252")  # joined files hold both


def read_lines(path: Path, most_bytes: int = MAX_FILE_BYTES) -> Iterator[str]:
    """Stream a file's lines, each ending in one newline at most."""
    too_large = InputError(f"{path} holds more than the limit of {most_bytes >> 20:,} MiB")
    try:
        with path.open("rb") as file:
            if path.stat().st_size > most_bytes:
                raise too_large
            packing = filetype.match(file.peek(), [filetype.get_type(ext=e) for e in _UNPACKERS])
            streams = _UNPACKERS[packing.extension](file) if packing else [file]
            size = 0
            for line in (line for stream in streams for line in _decoded_lines(stream)):
                size += len(line)
                if size > most_bytes:
                    raise too_large
                if len(line) >= MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters"
                    )
                yield line
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file") from None
    except PermissionError:
        raise InputError(f"{path}: permission denied") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error
    except RuntimeError as error:  # how zipfile refuses a member
        raise InputError(f"{path} cannot be unpacked: {error}") from error


def read_text(path: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
    return "".join(read_lines(path, most_bytes))


def decode_text(data: bytes) -> str:
    """Bytes as they would be read from a file. UTF-16 that is cut short is a `UnicodeError`."""
    return "".join(_decoded_lines(io.BytesIO(data)))


def _decoded_lines(stream: Any) -> Iterator[str]:
    with io.BufferedReader(stream, 2**16) as buffered:
        encoding = _encoding(buffered.peek()[:4096], _OF_A_FILE)
        text = io.TextIOWrapper(buffered, encoding, "surrogateescape")
        while line := text.readline(MAX_LINE_CHARACTERS):
            yield line if line.isascii() else _decoded(line.lstrip("\ufeff"))


def _decoded(escaped: str) -> str:
    line = escaped.encode("utf-8", "surrogateescape")
    return line.decode(_encoding(line, _OF_A_LINE), "replace")


def _encoding(data: bytes, among: tuple[str, ...]) -> str:
    usual, whole = among[-1], len(data) + 1
    found = chardet.detect(data, max_bytes=whole, include_encodings=among, no_match_encoding=usual)
    return found["encoding"] or usual


def _zip_members(file: io.BufferedReader) -> Iterator[Any]:
    with zipfile.ZipFile(file) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        yield from map(archive.open, [n for n in names if n.lower().endswith(".pgn")] or names)


_UNPACKERS: dict[str, Callable[[io.BufferedReader], Any]] = {
    "gz": lambda file: [gzip.GzipFile(fileobj=file)],
    "zst": lambda file: [pyzstd.ZstdFile(file)],
    "zip": _zip_members,
}
_DAMAGE = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile, pyzstd.ZstdError)
