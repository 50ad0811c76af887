"""Text files, however they were compressed or encoded."""

import gzip
import io
import zipfile

import pytest
import zstandard

from plyodds_common.errors import InputError
from plyodds_common.files import read_lines, read_text

TEXT = "team,score\nCôte d\u2019Ivoire,2½\nLoßin,½–½\nKragerø,1\nŠkoda,€\nJosé"
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x04\0\0\0size"  # as pzstd begins a file


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", data)
    return buffer.getvalue()


PACKED = {
    "plain": bytes,
    "gzip": gzip.compress,
    "zip": zipped,
    "zstd": lambda data: zstandard.compress(data[:30]) + zstandard.compress(data[30:]),
    "pzstd": lambda data: SKIPPABLE_FRAME + zstandard.compress(data),
}


@pytest.mark.parametrize("packing", PACKED)
def test_content_and_not_the_ending_says_how_a_file_is_read(tmp_path, packing):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
        for name in ("table.csv", "table.gz", "table.zst"):
            (tmp_path / name).write_bytes(PACKED[packing](TEXT.encode(encoding)))
            assert read_text(tmp_path / name) == TEXT


def test_files_joined_in_two_encodings_are_read_however_late_the_change(tmp_path):
    filler = "plain\n" * 50_000
    (tmp_path / "joined").write_bytes(f"{TEXT}\n{filler}".encode() + TEXT.encode("cp1252"))
    assert read_text(tmp_path / "joined") == f"{TEXT}\n{filler}{TEXT}"


@pytest.mark.parametrize("packing", PACKED)
def test_a_file_that_is_cut_short_is_refused(tmp_path, packing):
    (tmp_path / "cut").write_bytes(PACKED[packing](TEXT.encode("utf-16"))[:-3])
    with pytest.raises(InputError, match="cut short"):
        read_text(tmp_path / "cut")


def test_lines_stream_until_the_limit_of_size(tmp_path):
    (tmp_path / "large").write_bytes(gzip.compress((b"x" * 999 + b"\n") * 2000))
    lines = read_lines(tmp_path / "large", 2**20)
    assert len(next(lines)) == 1000
    with pytest.raises(InputError, match="limit of 1 MiB"):
        list(lines)
