"""Settings, each read from the environment variable PLYODDS_<NAME>."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES

_DEEP_NODES = 100_000, 400_000, 1_600_000, 6_400_000, 25_600_000


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _default_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plyodds"


def _default_models() -> Path:
    shared = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(shared) / "plyodds" / "models"


class Environment(BaseSettings):
    """The base of `Settings`, and of the settings that only one service reads."""

    model_config = SettingsConfigDict(env_prefix="PLYODDS_", env_ignore_empty=True, frozen=True)


E = TypeVar("E", bound=Environment)


class Settings(Environment):
    """The settings that more than one service reads."""

    kafka: str = "127.0.0.1:9092"
    kafka_tls: bool = False
    kafka_ca: Path | None = None
    kafka_user: str | None = None
    kafka_password: SecretStr = SecretStr("")
    kafka_sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    retention_days: int = Field(default=7, ge=1)
    redis: str = "redis://127.0.0.1:6379/0"
    redis_password: SecretStr = SecretStr("")
    stuck_seconds: float = Field(default=60, gt=0)
    linger_seconds: float = Field(default=600, ge=0)
    log_format: Literal["text", "json"] = "text"
    host: str = "127.0.0.1"
    data: Path = Path("plyodds-data")
    cache: Path = Field(default_factory=_default_cache)
    compiled: Path | None = None  # default: in the cache
    stockfish: str | None = None
    engines: int = Field(default_factory=usable_cores, ge=1)
    deep_nodes: tuple[Annotated[int, Field(gt=PROBE_NODES)], ...] = _DEEP_NODES
    syzygy: str | None = None
    gaviota: str | None = None
    worker: Literal["all", "stockfish", "lc0"] = "all"
    net: str | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    lc0: str | None = None
    lc0_nodes: int = Field(default=100, ge=1)
    lc0_options: dict[str, str | int | float | bool] = Field(default_factory=dict)
    watch: tuple[str, ...] = ()
    model: Path | None = None
    models: Path = Field(default_factory=_default_models)
    runs: int = Field(default=50_000, ge=100)
    seed: int = Field(default=0, ge=0)
    rerun_seconds: float = Field(default=120, gt=0)
    focus_boards: int = Field(default=48, ge=0)


def load_settings() -> Settings:
    return from_environment(Settings)


def from_environment(kind: type[E]) -> E:
    try:
        return kind()
    except SettingsError as error:
        field = "".join(re.findall(r'field "(\w+)"', str(error)))
        raise InputError(
            f'PLYODDS_{field.upper()} must be JSON, as in [1, 2], ["a", "b"] or {{"a": 1}}'
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        name = f"PLYODDS_{str(first['loc'][0]).upper()}"
        raise InputError(f"{name}={first['input']}: {first['msg']}") from error
