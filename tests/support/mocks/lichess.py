"""A stand-in for Lichess's broadcasts."""

import asyncio
from collections import defaultdict, deque

from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

GROUP = "Group000"


def pgn(movetext, result="*", white="Player, A", black="Player, B", **tags):
    tags = {"White": white, "Black": black, "Result": result, "WhiteElo": 2650} | tags
    tags = {"Date": "2030.01.01", "BlackElo": 2600} | tags
    return "".join(f'[{k} "{v}"]\n' for k, v in tags.items()) + f"\n{movetext} {result}"


class Lichess:
    def __init__(self):
        self.tours, self.rounds, self.games = {}, {}, defaultdict(dict)
        self.requests = []  # paths, each with its Authorization
        self.refusals = {}  # a status, by part of a path
        self.stalled = False
        self.group_page = None  # its HTML
        self.chunk = 97  # bytes, so that games are split anywhere
        self.on_send = lambda text: None
        self.streams = []  # open ones: their rounds, and what waits to be sent

    def add_tour(self, tour, name, rounds, **info):
        self.tours[tour] = {"id": tour, "name": name, "info": info}
        for number, each in enumerate(rounds, start=1):
            self.rounds[each] = {"id": each, "slug": f"round-{number}", "tour": tour}
            self.rounds[each]["name"] = f"{number}-й тур"  # in the language of the token's owner

    def begin(self, round_id, **more):
        self.rounds[round_id] |= {"ongoing": True, **more}

    def end(self, round_id):
        self.rounds[round_id] |= {"ongoing": False, "finishedAt": 1}

    def push(self, round_id, game, text, dropped=False):
        text = f'[GameURL "https://example.org/broadcast/a/b/{round_id}/{game}"]\n{text}\n\n\n'
        self.games[round_id][game] = text
        for rounds, waiting in self.streams:
            if round_id in rounds and not (dropped or self.stalled):
                waiting.append(text)

    def hang_up(self):
        for _, waiting in self.streams:
            waiting.append(None)

    def asked(self, part):
        return sum(part in path for path, _ in self.requests)

    def routes(self):
        return [Route(f"{start}/{{path:path}}", self._answer) for start in ("/api", "/broadcast")]

    async def _answer(self, request):
        path = request.path_params["path"]
        self.requests.append((path, request.headers.get("authorization")))
        for part, status in self.refusals.items():
            if part in path:
                return HTMLResponse("<html>No</html>", status)
        match path.removesuffix(".pgn").split("/"):
            case [_, name] if name == GROUP and not request.url.path.startswith("/api"):
                return HTMLResponse(self.group_page, 200 if self.group_page else 404)
            case ["broadcast", "search"]:
                found = [{"tour": tour} for tour in reversed(self.tours.values())]
                return JSONResponse({"currentPageResults": found * bool(request.query_params["q"])})
            case ["broadcast", "top"]:
                return JSONResponse({"active": []})
            case ["broadcast", "round", name] if name in self.rounds:
                return Response(self._dump([name]), media_type="application/x-chess-pgn")
            case ["broadcast", "-", "-", name] if name in self.rounds:
                return JSONResponse(
                    {"round": self.rounds[name], "tour": self.tours[self.rounds[name]["tour"]]}
                )
            case ["broadcast", name] if name in self.tours:
                rounds = [each for each in self.rounds.values() if each["tour"] == name]
                rounds = [{k: v for k, v in each.items() if k != "delay"} for each in rounds]
                group = {"id": GROUP, "name": "Group", "tours": list(self.tours.values())}
                return JSONResponse({"tour": self.tours[name], "rounds": rounds, "group": group})
            case ["stream", "broadcast", kind, name]:
                running = [each for each in self.rounds if self.rounds[each].get("ongoing")]
                return StreamingResponse(self._stream([name] if kind == "round" else running))
            case ["fide", "player", _]:
                return JSONResponse({"year": 2010})
        return Response(status_code=404)

    def _dump(self, rounds):
        return "".join(text for each in rounds for text in list(self.games[each].values()))

    async def _stream(self, rounds):
        waiting = deque([] if self.stalled else [self._dump(rounds)])
        self.streams.append(entry := (rounds, waiting))
        try:
            while (text := waiting.popleft() if waiting else " ") is not None:
                body = text.encode()
                self.on_send(text)
                for start in range(0, len(body), self.chunk):
                    yield body[start : start + self.chunk]
                await asyncio.sleep(0 if waiting else 0.02)
        finally:
            self.streams = [each for each in self.streams if each is not entry]
