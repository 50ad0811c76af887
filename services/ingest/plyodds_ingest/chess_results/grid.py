"""A Chess-Results page, or its xlsx export, as rows of cells."""

import io
import re
import zipfile
from dataclasses import dataclass
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from plyodds_common.errors import InputError
from plyodds_common.files import decode_text

_MAX_UNPACKED_BYTES = 128 * 2**20
_LAST_UPDATE = re.compile(r"Last update (\d\d\.\d\d\.\d{4} \d\d:\d\d:\d\d)")
_LIMIT = re.compile(r"exceeded|daily limit", re.I)
_BUTTON = "cb_alleDetails"


class PageError(InputError):
    """A page is cut short, or is not laid out as expected."""


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    white: bool | None = None  # a player's colour
    player: int | None = None  # the player's number, from the link


@dataclass(frozen=True)
class Grid:
    headings: tuple[str, ...]
    updated: datetime | None  # the organiser's last upload, in an unknown time zone
    rows: tuple[tuple[Cell, ...], ...]
    limit_reached: bool = False
    details_form: dict[str, str] | None = None  # what to post, if the table is behind the button


def read_grid(body: bytes) -> Grid:
    if body.startswith(b"PK"):
        return _from_xlsx(body)
    try:
        return _from_html(decode_text(body))
    except UnicodeError:
        raise PageError("it is cut short") from None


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
    return Grid(headings, updated, tuple(filter(None, cells)))


def _cell(node: LexborNode) -> Cell:
    first = node.first_child
    if first is None or (first.tag == "-text" and first.next is None):
        return Cell(_text(node))
    html = node.html or ""
    white = True if "FarbewT" in html else False if "FarbesT" in html else None
    player = re.search(r"snr=(\d{1,6})", html)
    return Cell(_text(node), white, int(player[1]) if player else None)


def _text(node: LexborNode) -> str:
    return " ".join(node.text().split())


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


def _from_xlsx(body: bytes) -> Grid:
    import fastexcel  # slow to load, and seldom needed

    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if sum(each.file_size for each in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise PageError(f"it unpacks to over the limit of {_MAX_UNPACKED_BYTES >> 20} MiB")
        sheet = fastexcel.read_excel(body).load_sheet(0, header_row=None, dtypes="string")
        values = sheet.to_polars().rows()
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise PageError("it is cut short, or is not an xlsx file") from error
    rows = tuple(tuple(Cell(" ".join((value or "").split())) for value in row) for row in values)
    filled = ([cell.text for cell in row if cell.text] for row in rows)
    titles = tuple(texts[0] for texts in filled if len(texts) == 1)
    headings = tuple(t for t in titles if not re.match(r"From the Tournament|Last update", t))
    return Grid(headings, _updated(" ".join(titles)), rows)
