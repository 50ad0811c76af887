"""A stand-in for Chess-Results, which shows a `Tournament` as the site's pages."""

from html import escape

from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route

LIMIT_PAGE = "<html><body>You have exceeded the daily limit.</body></html>"
_RESULTS = {"*": "", "1-0": "1 - 0", "0-1": "0 - 1", "1/2-1/2": "½ - ½", "0-0": "- - -"}


def _points(value):
    return "" if value is None else f"{value:g}".replace("0.5", "½").replace(".5", "½")


def rows_of_page(tournament, art, number=0):
    """A cell is text, or a player's name and colour."""
    teams = {team.name: team for team in tournament.teams}
    if art == 32:
        return [["No.", "Team", "FED"], *([t.number, t.name, "SYN"] for t in teams.values())]
    if art == 16:
        return [["No.", "", "Name", "FideID", "Rtg", "Team", "Bo."]] + [
            [n, "", p.name, p.fide_id or "", p.rating or 0, team.name, n]
            for team in teams.values()
            for n, p in enumerate(team.squad, start=1)
        ]
    if art == 0 or number > len(tournament.rounds):
        return []
    sheet, rows = tournament.rounds[number - 1], [[f"Round {number} on 2030/01/01 at 12:00"]]
    if art == 2:
        rows.append(["No.", "Team", "Team", "Res.", ":", "Res."])
        for m in sheet.matches:
            rows.append([m.table, m.white, m.black, _points(m.white_gp), ":", _points(m.black_gp)])
        return rows + [[99, team, "bye", 2, ":", 0] for team in sheet.byes]
    for m in (m for m in sheet.matches if m.boards):
        left, right = ([teams[name].number, name, "Rtg"] for name in (m.white, m.black))
        rows.append(["Bo.", *left, "-", *right, " : ".join(map(_points, m.board_points()))])
        for b in m.boards:
            sides = [
                ["", (b.white.name, "w"), b.white.rating],
                ["", (b.black.name, "s"), b.black.rating],
            ]
            result = _RESULTS[b.result]
            if b.white.team != m.white:
                sides, result = sides[::-1], result[::-1]
            rows.append([f"{m.table}.{b.board}", *sides[0], "-", *sides[1], result])
    return rows if rows[1:] else []


def html_of(rows, updated=None):
    def cell(value):
        if not isinstance(value, tuple):
            return f"<td>{escape(str(value))}</td>"
        inner = f'<td><div class="Farbe{value[1]}T"></div></td><td>{escape(value[0])}</td>'
        return f"<td><table><tr>{inner}</tr></table></td>"

    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    table = f'<table class="CRs1">{body}</table>' * bool(rows)
    if updated:
        table += f'<p class="CRsmall">Last update 01.01.2030 {updated:02}:00:00</p>'
    return f"<html><body><h2>Synthetic Open 2030</h2><h2>List</h2>{table}</body></html>"


class ChessResults:
    def __init__(self, tournament=None):
        self.tournament, self.requests = tournament, 0
        self.edit, self.spoil = lambda rows, art, number: rows, lambda html: html
        self.updated = None  # the hour of the last upload
        self.pages = None  # of an individual event: rows, by `art`

    def routes(self):
        return [Route("/tnr{n:int}.aspx", self._redirect), Route("/s1/tnr{n:int}.aspx", self._page)]

    async def _redirect(self, request):
        self.requests += 1
        return RedirectResponse(f"/s1{request.url.path}?{request.url.query}&SNode=S0", 302)

    async def _page(self, request):
        self.requests += 1
        if "SNode" not in request.query_params:
            return RedirectResponse(f"{request.url.path}?{request.url.query}&SNode=S0", 302)
        art, number = (int(request.query_params.get(name, 0)) for name in ("art", "rd"))
        if self.pages:
            return HTMLResponse(html_of(self.pages.get(art, [])))
        rows = rows_of_page(self.tournament, art, number)
        return HTMLResponse(self.spoil(html_of(self.edit(rows, art, number), self.updated)))
