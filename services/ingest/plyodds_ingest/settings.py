"""Settings of the live sources, each read from the environment variable PLYODDS_<NAME>."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from plyodds_common.errors import InputError
from plyodds_common.settings import Environment, from_environment, load_settings


def _base_url(text: str) -> str:
    if not re.fullmatch(r"https?://[\w.\[\]:-]+(/\S*)?", text):
        raise ValueError("write it as https://host")
    return text.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_base_url)]


class SourceSettings(Environment):
    """Where Lichess, Chess-Results and FIDE are, and how often each is asked."""

    lichess_url: BaseUrl = "https://lichess.org"
    lichess_token: SecretStr | None = None
    lichess_streams: int | None = Field(default=None, ge=0, le=32)
    lichess_poll_seconds: float = Field(default=10, gt=0)
    chess_results_url: BaseUrl = "https://chess-results.com"
    chess_results_seconds: float = Field(default=300, gt=0)
    chess_results_gap_seconds: float = Field(default=1, ge=0)
    chess_results_budget: int = Field(default=1500, ge=0, le=2000)
    fide_url: BaseUrl = "https://ratings.fide.com"
    look_up_ages: bool = True

    @property
    def token(self) -> str | None:
        return self.lichess_token.get_secret_value().strip() or None if self.lichess_token else None

    @property
    def streams(self) -> int:
        """Half of what Lichess allows, so that two sections fit side by side."""
        usual = 4 if self.token else 1
        return usual if self.lichess_streams is None else self.lichess_streams


def source_settings() -> SourceSettings:
    settings = from_environment(SourceSettings)
    # Checked here, because the errors of pydantic and httpx would both quote it.
    if settings.token and not re.fullmatch(r"[!-~]+", settings.token):
        raise InputError("PLYODDS_LICHESS_TOKEN has a space or a character that no token has")
    return settings


def source_cache(base_url: str) -> Path:
    """A folder for each site, so that a stand-in's replies never pass for the real one's."""
    return load_settings().cache / "sources" / re.sub(r"\W+", "-", base_url.partition("//")[2])
