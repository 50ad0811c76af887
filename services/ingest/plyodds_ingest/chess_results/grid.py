"""A Chess-Results page, or its xlsx export, as rows of cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from plyodds_common.errors import InputError
from plyodds_common.files import decode_text
from plyodds_ingest.tables.row import clean_cell
from plyodds_ingest.tables.workbook import Sheet, WorkbookError, read_sheets

_LAST_UPDATE = re.compile(r"Last update (\d\d\.\d\d\.\d{4} \d\d:\d\d:\d\d)")
_ROUNDS = re.compile(r">Number of rounds</td><td[^>]*>(\d\d?)<|>Rd\.\d\d?/(\d\d?)<")
_LIMIT = re.compile(r"exceeded|daily limit", re.I)
_MOST_COLUMNS = 64
_BUTTON = "cb_alleDetails"


class PageError(InputError):
    """A page is cut short, or is not laid out as expected."""


@dataclass(frozen=True, slots=True)
class Cell:
    """A table's cell: its text, and what its markup says of a player."""

    text: str
    white: bool | None = None  # a player's colour
    player: int | None = None  # the player's number, from the link


@dataclass(frozen=True)
class Grid:
    """A page's headings, and the rows of its table."""

    headings: tuple[str, ...]
    updated: datetime | None  # the organiser's last upload, in an unknown time zone
    rows: Sequence[Sequence[Cell]]
    limit_reached: bool = False
    details_form: dict[str, str] | None = None  # what to post, if the table is behind the button
    rounds: int | None = None  # that the event has in all


def read_grid(body: bytes) -> Grid:
    try:
        return _from_html(decode_text(body))
    except UnicodeError:
        raise PageError("it is cut short") from None


def read_workbook(body: bytes) -> dict[str, Grid]:
    """An xlsx export's sheets, by name."""
    try:
        return {name: _from_sheet(sheet) for name, sheet in read_sheets(body).items()}
    except WorkbookError as error:
        raise PageError(str(error)) from error


def _from_html(html: str) -> Grid:
    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style"])
    headings = tuple(_text(heading) for heading in page.css("h2"))
    updated = _updated(" ".join(map(_text, page.css("p.CRsmall"))))
    tables, lower = page.css("table.CRs1"), html.lower()
    if not tables:
        if page.body and _LIMIT.search(page.body.text()):
            return Grid(headings, updated, (), limit_reached=True)
        if "</html>" not in lower and "</form>" not in lower:
            raise PageError("it is cut short, or is not a web page")
        return Grid(headings, updated, (), details_form=_details_form(page))
    # An HTML parser closes whatever is left open, so count in the text itself.
    start = lower.rfind("<table", 0, re.search(r"class=\W?crs1|$", lower).start())  # type: ignore[union-attr]
    if lower.count("<table", start) > lower.count("</table", start):
        raise PageError("it is cut short")
    rows = (row for table in tables for part in table.iter() for row in part.iter())
    cells = (tuple(_cell(each) for each in row.iter() if each.tag in ("td", "th")) for row in rows)
    stated = _ROUNDS.search(html)
    rounds = int(stated[1] or stated[2]) if stated else None
    return Grid(headings, updated, tuple(filter(None, cells)), rounds=rounds)


def _cell(node: LexborNode) -> Cell:
    first = node.first_child
    if first is None or (first.tag == "-text" and first.next is None):
        return Cell(_text(node))
    html = node.html or ""
    white = True if "FarbewT" in html else False if "FarbesT" in html else None
    player = re.search(r"snr=(\d{1,6})", html)
    return Cell(_text(node), white, int(player[1]) if player else None)


def _text(node: LexborNode) -> str:
    return clean_cell(node.text())


def _details_form(page: LexborHTMLParser) -> dict[str, str] | None:
    if not page.css_first(f"input[name={_BUTTON}]"):
        return None
    fields = (each.attributes for each in page.css(f"input[type=hidden], input[name={_BUTTON}]"))
    return {name: each.get("value") or "" for each in fields if (name := each.get("name"))}


def _updated(text: str) -> datetime | None:
    found = _LAST_UPDATE.search(text)
    try:
        return datetime.strptime(f"{found[1]}Z", "%d.%m.%Y %H:%M:%S%z") if found else None
    except ValueError:
        return None


def _from_sheet(sheet: Sheet) -> Grid:
    texts = [[*map(clean_cell, row[:_MOST_COLUMNS])] for row in sheet if any(row)]
    width = max((at + 1 for row in texts for at, text in enumerate(row) if text), default=1)
    margin = min((at for row in texts for at, text in enumerate(row) if text), default=0)
    rows = tuple(tuple(map(Cell, (row + [""] * width)[margin:width])) for row in texts)
    filled = ([cell.text for cell in row if cell.text] for row in rows)
    titles = tuple(texts[0] for texts in filled if len(texts) == 1)
    headings = tuple(t for t in titles if not re.match(r"From the Tournament|Last update|No\.$", t))
    return Grid(headings, _updated(" ".join(titles)), rows)
