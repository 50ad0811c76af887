"""Reading text files however they were compressed or encoded."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import zstandard

from plyodds_common.errors import InputError

MAX_FILE_BYTES = 8 * 2**30  # once decompressed
WINDOWS_FALLBACK = "plyodds-windows-1252"  # a codec's error handler

_MAX_LINE = 16 * 2**20
_CHUNK = 2**16


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Bytes that are not UTF-8 come from Windows or Latin-1; joined files can hold both kinds.
codecs.register_error(WINDOWS_FALLBACK, _as_windows_1252)


def read_lines(path: Path, most_bytes: int = MAX_FILE_BYTES) -> Iterator[str]:
    """Stream a file's lines, each ending in one newline at most."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            meter = _Meter(path, most_bytes)
            meter.check(path.stat().st_size)
            for stream in _unpacked(file, stack):
                yield from _decoded(path, _Metered(stream, meter))
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a file") from None
    except PermissionError:
        raise InputError(f"{path}: permission denied") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, zstandard.ZstdError) as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error
    except RuntimeError as error:  # how zipfile refuses a member
        raise InputError(f"{path} cannot be unpacked: {error}") from error


def read_text(path: Path, most_bytes: int = MAX_FILE_BYTES) -> str:
    return "".join(read_lines(path, most_bytes))


@dataclass
class _Meter:
    path: Path
    most: int
    read: int = 0

    def check(self, size: int) -> None:
        if size > self.most:
            raise InputError(f"{self.path} holds more than the limit of {self.most >> 20:,} MiB")


class _Metered(io.RawIOBase):
    def __init__(self, stream: IO[bytes], meter: _Meter) -> None:
        self._stream, self._meter = stream, meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        size = cast(io.BufferedIOBase, self._stream).readinto(buffer)
        self._meter.read += size
        self._meter.check(self._meter.read)
        return size


def _unpacked(file: io.BufferedReader, stack: ExitStack) -> Iterator[IO[bytes]]:
    magic = file.peek(4)[:4]
    if magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":  # a frame, or a skippable one
        yield cast(IO[bytes], _ZstdReader(file))
    elif magic[:2] == b"\x1f\x8b":
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file))
    elif magic == b"PK\x03\x04":
        archive = stack.enter_context(zipfile.ZipFile(file))
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        for name in [n for n in names if n.lower().endswith(".pgn")] or names:
            yield stack.enter_context(archive.open(name))
    else:
        yield file


def _decoded(path: Path, stream: io.RawIOBase) -> Iterator[str]:
    buffered = io.BufferedReader(stream, _CHUNK)
    text = io.TextIOWrapper(buffered, _encoding(buffered.peek(4)[:4]), WINDOWS_FALLBACK)
    while line := text.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise InputError(f"{path} has a line of over {_MAX_LINE:,} characters")
        yield line.lstrip("\ufeff")


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[1::2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if start[::2] == b"\0\0" else "utf-8"


class _ZstdReader(io.RawIOBase):
    """Unlike zstandard's own stream reader, this notices a file that is cut short."""

    def __init__(self, source: IO[bytes]) -> None:
        self._chunks = self._decompress(source)
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if not self._ready:
            self._ready = memoryview(next(filter(None, self._chunks), b""))
        size = min(len(buffer), len(self._ready))
        buffer[:size] = self._ready[:size]
        self._ready = self._ready[size:]
        return size

    @staticmethod
    def _decompress(source: IO[bytes]) -> Iterator[bytes]:
        frame = None
        pending = b""
        while pending := pending or source.read(1024):
            frame = frame or zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(pending)
            pending, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
        if frame:
            raise EOFError("the compressed data stops before its end")
