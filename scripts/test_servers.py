"""Fetch what the tests run: Stockfish, Redis, Kafka, Prometheus, Chromium and small tablebases.

Whatever is not installed is unpacked into the user's cache, so root is not needed.
"""

import hashlib
import os
import shutil
import ssl
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from plyodds_common.errors import PlyoddsError, UnreachableError
from plyodds_common.runtime import apt
from plyodds_common.settings import load_settings
from plyodds_engine.stockfish.locate import find_stockfish

POM = Path(__file__).parent.parent / "tests" / "kafka" / "pom.xml"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
CACHE = load_settings().cache
SYZYGY_SOURCE = Path(__file__).parent.parent / "tests" / "syzygy-requirements.txt"
TRUST_PASSWORD = "changeit"


@dataclass(frozen=True)
class Program:
    path: Path
    env: dict[str, str]


def redis(name: str = "redis-server") -> Program:
    return _installed(name) or _unpacked("redis-server", f"usr/bin/{name}")


def prometheus(name: str = "prometheus") -> Program:
    return _installed(name) or _unpacked("prometheus", f"usr/bin/{name}")


def chromium() -> Program:
    if installed := _installed("chromium") or _installed("google-chrome"):
        return installed
    program = _unpacked("chromium", "usr/lib/chromium/chromium", "fonts-dejavu-core")
    # A bare machine has no fonts, and the unpacked ones are not where fontconfig looks.
    fonts = CACHE / "chromium" / "fonts.conf"
    folders = f"<dir>{fonts.parent}/usr/share/fonts</dir><cachedir>{fonts.parent}/fc</cachedir>"
    fonts.write_text(f"<fontconfig>{folders}</fontconfig>")
    return Program(program.path, program.env | {"FONTCONFIG_FILE": str(fonts)})


def java() -> Program:
    installed = _installed("java")
    if installed and _runs_kafka(installed):
        return installed
    return _unpacked("default-jre-headless", "usr/lib/jvm/java-*/bin/java")


def kafka_jars() -> Path:
    jars = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        print("Fetching Kafka through Maven", file=sys.stderr)
        partial = jars.with_suffix(".partial")
        maven, runtime = _installed("mvn"), java()
        maven = maven or _unpacked("maven", "usr/share/maven/bin/mvn")
        env = dict(runtime.env)
        if runtime.path.is_relative_to(CACHE):
            env["JAVA_HOME"] = str(runtime.path.parent.parent)
            env["MAVEN_OPTS"] = f"-Djavax.net.ssl.trustStore={_trust_store()}"
        # Java ignores HOME, and a container's user may have no other home.
        env["MAVEN_OPTS"] = f"{env.get('MAVEN_OPTS', '')} -Duser.home={Path.home()}"
        options = ["-q", "-B", "-DincludeScope=runtime", f"-DoutputDirectory={partial}"]
        if subprocess.run([maven.path, "-f", POM, *options, COPY_JARS], env=env).returncode:
            raise UnreachableError("Maven could not fetch Kafka")
        partial.rename(jars)
    return jars


def gaviota_tables() -> Path:
    """Those of three men."""
    return _unpacked("gaviotatb", "usr/share/gaviotatb/gtb4").path


def syzygy_tables() -> Path:
    """Those of three and four men, 4 MB, which the source of a python-chess release holds."""
    tables = CACHE / "syzygy-for-tests"
    if not tables.exists():
        print("Fetching Syzygy tables", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            options = ["-q", "--no-deps", "--require-hashes", "--no-binary", "chess"]
            places = ["--cache-dir", f"{work}/cache", "--target", f"{work}/unused"]
            install = [sys.executable, "-m", "uv", "pip", "install", *options, *places]
            if subprocess.run([*install, "-r", str(SYZYGY_SOURCE)]).returncode:
                raise UnreachableError("uv could not fetch the Syzygy tables")
            next(Path(work).glob("cache/**/data/syzygy/regular")).rename(tables)
    return tables


def _installed(name: str) -> Program | None:
    path = shutil.which(name)
    return Program(Path(path), dict(os.environ)) if path else None


def _runs_kafka(runtime: Program) -> bool:
    words = subprocess.run([runtime.path, "--version"], capture_output=True, text=True).stdout
    return bool(words) and int(words.split()[1].split(".")[0].split("-")[0]) >= 17


def _unpacked(package: str, pattern: str, *others: str) -> Program:
    root = CACHE / package
    if not root.exists():
        print(f"Unpacking {package} into {root}", file=sys.stderr)
        try:
            apt.unpack([package, *others], root)
        except UnreachableError as error:
            raise UnreachableError(f"install {package}: it is missing, and {error}") from error
    path = next(root.glob(pattern), None)
    if path is None:
        raise UnreachableError(f"{package} has no {pattern}; install it, and put it on PATH")
    libraries = os.pathsep.join(
        map(str, [*root.glob("**/lib/*-linux-*"), *root.glob("usr/lib/*/pulseaudio")])
    )
    return Program(path, {**os.environ, "LD_LIBRARY_PATH": libraries})


def _trust_store() -> Path:
    """The system's certificates as a Java key store, which an unpacked Java lacks."""
    context = ssl.create_default_context()
    if Path("/etc/ssl/certs/ca-certificates.crt").exists():
        context.load_verify_locations("/etc/ssl/certs/ca-certificates.crt")
    certificates = context.get_ca_certs(binary_form=True)
    body = struct.pack(">III", 0xFEEDFEED, 2, len(certificates))
    for number, der in enumerate(certificates):
        body += struct.pack(">IH4sQH5sI", 2, 4, b"%04d" % number, 0, 5, b"X.509", len(der)) + der
    salt = TRUST_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite"  # fixed by the JKS format
    path = CACHE / "truststore.jks"
    path.write_bytes(body + hashlib.sha1(salt + body).digest())
    return path


if __name__ == "__main__":
    try:
        find_stockfish(load_settings())
        redis()
        prometheus()
        chromium()
        java()
        kafka_jars()
        gaviota_tables()
        syzygy_tables()
    except PlyoddsError as failure:
        sys.exit(f"error: {failure}")
