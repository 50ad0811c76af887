"""The Dockerfile's own steps in a clean Debian root, with no Docker engine: `make image`.

It needs root and debootstrap. Debian's Python stands in for that of the base image.
"""

import json
import re
import shutil
import subprocess

import pytest

from tests.support import faults
from tests.support.deployment import COMPOSE, ROOT, copy_context

pytestmark = [pytest.mark.image, pytest.mark.timeout(1800)]

TRUSTED = "etc/ssl/certs/ca-certificates.crt"


class Image:
    def __init__(self, root):
        self.root, self.user, self.folder, self.env = root, "root", "/", []

    def command(self, *words):
        people = (line.split(":") for line in (self.root / "etc/passwd").read_text().splitlines())
        _, _, uid, gid, _, home, _ = next(each for each in people if each[0] == self.user)
        path = "PATH=/usr/local/bin:/usr/sbin:/usr/bin"
        inside = ["env", "-u", "XDG_CACHE_HOME", "-C", self.folder, path, f"HOME={home}", *self.env]
        return ["chroot", f"--userspec={uid}:{gid}", self.root, *inside, *words]

    def run(self, script):
        subprocess.run(self.command("sh", "-c", script), check=True)


def build(root):
    packages = "--include=python3-venv,ca-certificates"
    subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True)
    shutil.copy(f"/{TRUSTED}", root / TRUSTED)  # for a machine behind a proxy
    image = Image(root)
    image.run("python3 -m venv /usr/local")
    dockerfile = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
    for step, rest in re.findall(r"^([A-Z]+) (.*)", dockerfile, re.MULTILINE):
        match step:
            case "RUN":
                image.run(rest)
            case "COPY":
                copy_context(root / rest.split()[1].lstrip("/"))
            case "USER":
                image.user = rest
            case "WORKDIR":
                image.folder = rest
            case "ENV":
                image.env.append(rest)
            case "ENTRYPOINT":
                return image, image.command(*json.loads(rest))
            case _:
                assert step == "FROM"
    raise AssertionError("the Dockerfile has no ENTRYPOINT")


def test_the_image_plays_a_round_as_its_user_and_compiles_nothing(tmp_path):
    image, program = build(tmp_path / "root")
    compiled = set((image.root / "opt").rglob("*.nbc"))
    with faults.deployment(tmp_path, program, data="plyodds-data") as deployed:
        deployed.start("ingest", "--speed", "max", "--tables", 1)
        faults.wait_for_the_end(deployed, faults.winner())
        for name in faults.SERVICES:
            check = COMPOSE["services"][name]["healthcheck"]["test"][1:]
            words = (word.replace("8400", str(deployed.ports[name])) for word in check)
            subprocess.run(image.command(*words), check=True)
        assert "light" in {each["tier"] for each in deployed.read("prices", faults.EVENT)}
    assert (image.root / "var/lib/plyodds/plyodds-data/journal.sqlite").stat().st_uid != 0
    assert set(image.root.glob("[ov]*/**/*.nbc")) == compiled != set()
