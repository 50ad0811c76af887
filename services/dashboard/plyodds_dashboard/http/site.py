"""Everything that is served: the pages, their files, the API and the live connection."""

from pathlib import Path

from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, Router, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from plyodds_dashboard.http.api import PREFIX
from plyodds_dashboard.http.response_cache import ResponseCache
from plyodds_dashboard.http.websocket import Push

STATIC = Path(__file__).parents[1] / "static"
PAGES = (
    "",
    "boards",
    "game",
    "standings",
    "team",
    "player",
    "what-if",
    "trading",
    "about",
    "events",
    "overlay",
)

# Browsers may keep everything, but must ask whether it still holds.
_REVALIDATE = {"Cache-Control": "no-cache"}


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_REVALIDATE)
        return response


def build_site(api: ASGIApp, answers: ResponseCache, push: Push) -> ASGIApp:
    async def page(_: Request) -> Response:
        return FileResponse(STATIC / "index.html", headers=_REVALIDATE)

    async def answer(request: Request) -> Response:
        query = request.scope["query_string"].decode(errors="replace")
        path = request.path_params["route"] + (f"?{query}" if query else "")
        found = await answers.get(path)
        headers = {**_REVALIDATE, "ETag": found.tag, "Vary": "Accept-Encoding"}
        if found.status == 200 and request.headers.get("if-none-match") == found.tag:
            return Response(status_code=304, headers=headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            headers["Content-Encoding"] = "gzip"
            return Response(found.zipped, found.status, headers, found.media_type)
        return Response(found.body, found.status, headers, found.media_type)

    assets = ExceptionMiddleware(GZipMiddleware(_Assets(directory=STATIC), compresslevel=1))
    return Router(
        [
            *(Route(f"/{name}", page) for name in PAGES),
            Mount("/static", assets),
            WebSocketRoute(f"{PREFIX}/live", push.serve),
            Route(f"{PREFIX}/{{route}}", answer),
            Mount("", api),
        ]
    )
