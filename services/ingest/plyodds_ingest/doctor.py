"""One request of each source, so that a user learns early if one has changed."""

from collections.abc import Awaitable, Callable

from plyodds_common.errors import PlyoddsError
from plyodds_common.runtime.diagnostics import Finding
from plyodds_ingest.chess_results.client import ChessResults
from plyodds_ingest.chess_results.model import Kind
from plyodds_ingest.chess_results.pages import read_pages
from plyodds_ingest.event import birth_years
from plyodds_ingest.http import SourceError, open_client, request, run_blocking
from plyodds_ingest.lichess.client import Lichess
from plyodds_ingest.settings import SourceSettings, source_settings

_OLYMPIAD_2026 = 1469895


def check_sources() -> list[Finding]:
    checks = {"Lichess": _lichess, "Chess-Results": _chess_results, "FIDE": _fide}
    return [run_blocking(_finding(subject, check)) for subject, check in checks.items()]


async def _finding(subject: str, check: Callable[[SourceSettings], Awaitable[str]]) -> Finding:
    try:
        return Finding(subject, True, await check(source_settings()))
    except PlyoddsError as error:
        return Finding(subject, False, str(error))


async def _lichess(settings: SourceSettings) -> str:
    async with Lichess(settings) as lichess:
        running = len((await lichess.top()).active)
    token = "with a token" if settings.token else "but PLYODDS_LICHESS_TOKEN is not set"
    return f"lists {running} active broadcasts, {token}"


async def _chess_results(settings: SourceSettings) -> str:
    async with ChessResults(settings) as site:
        _, grid = await site.fetch(_OLYMPIAD_2026, (Kind.BOARDS, 1))
    pages = [page for page in read_pages(grid) if page.kind == Kind.BOARDS]
    if not pages:
        raise SourceError("the first round of the 2026 Olympiad shows no boards")
    return f"round 1 of the 2026 Olympiad reads as {len(pages[0].pairings)} matches"


async def _fide(settings: SourceSettings) -> str:
    path, start = birth_years.LIST_PATH, {"Range": "bytes=0-1023"}
    async with (
        open_client(settings.fide_url, start) as client,
        request(birth_years.SOURCE, client, path) as reply,
    ):
        if not (await anext(reply.aiter_bytes(2), b"")).startswith(b"PK"):
            raise SourceError(f"{path} is not a zip file (status {reply.status_code})")
    return "its list of players can be downloaded"
