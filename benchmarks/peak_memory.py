"""Run a command, and report its wall time and the peak memory of all its processes (Linux)."""

import contextlib
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path


def resident_bytes(pid: int, with_files: bool = True) -> int:
    """Of a process and all its descendants. The kernel may drop mapped files, and hide a leak."""
    total = 0
    with contextlib.suppress(OSError):  # it may exit while we look
        resident, of_files = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
        total += (resident if with_files else resident - of_files) * os.sysconf("SC_PAGESIZE")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                total += resident_bytes(int(child), with_files)
    return total


def cpu_ms(pid: int | str = "self") -> Counter[str]:
    """The CPU time so far of a process's descendants, in ms by service or by program."""
    used = Counter[str]()
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError, IndexError):  # one that has exited has no words
            for child in children.read_text().split():
                words = Path(f"/proc/{child}/cmdline").read_text().split("\0")
                name = (
                    words[words.index("service") + 1] if "service" in words else words[0].split()[0]
                )
                ticks = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[11:13]
                used[Path(name).name] += 1000 * sum(map(int, ticks)) // os.sysconf("SC_CLK_TCK")
                used += cpu_ms(child)
    return used


def measure(command: list[str], stdout: int | None = None) -> tuple[int, float, float]:
    """The exit code, the seconds taken, and the peak in MB."""
    began, peak = time.monotonic(), 0
    with subprocess.Popen(command, stdout=stdout) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.05)
    return process.returncode, time.monotonic() - began, peak / 1e6


if __name__ == "__main__":
    code, seconds, megabytes = measure(sys.argv[1:])
    print(f"{seconds:.0f} s, {megabytes:.0f} MB at the peak", file=sys.stderr)
    sys.exit(code)
