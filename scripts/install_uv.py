"""Put uv into a new virtual environment, even where Python came without pip, as on Debian."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main(venv: Path) -> None:
    python = venv / "bin" / "python"
    install = ["-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "uv"]
    if subprocess.run([python, "-m", "ensurepip"], capture_output=True).returncode == 0:
        subprocess.run([python, *install], check=True)
        return
    sys.path.insert(0, "libs/common")
    from plyodds_common.errors import PlyoddsError
    from plyodds_common.runtime import apt

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "pip"
        try:
            apt.unpack(["python3-pip-whl"], root)
        except PlyoddsError as error:
            sys.exit(f"This Python has no pip, and {error}. Install its venv package first.")
        wheel = next(root.rglob("pip-*.whl"))
        subprocess.run([python, *install], check=True, env={**os.environ, "PYTHONPATH": str(wheel)})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
