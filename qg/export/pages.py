"""What the quiz, the report and the trace share: one self-contained page that loads nothing from anywhere."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence

from qg.defaults import ASSETS
from qg.text import Span


def page(title: str, body: str, script: str | None = None) -> str:
    code = (ASSETS / script).read_text(encoding="utf-8") if script else ""
    allowed = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()  # the browser runs this script only
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{allowed}'">
<title>{html.escape(title)}</title>
<style>{(ASSETS / "page.css").read_text(encoding="utf-8")}</style></head>
<body><h1>{html.escape(title)}</h1>
{body}
{f"<script>{code}</script>" if code else ""}</body></html>
"""


def marked(text: str, shown: Span, mark: Span) -> str:
    """A part of a text, with a span inside it highlighted."""
    before, inside, after = (html.escape(text[a:b]) for a, b in ((shown[0], mark[0]), mark, (mark[1], shown[1])))
    return f"{before}<mark>{inside}</mark>{after}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line(header, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"
