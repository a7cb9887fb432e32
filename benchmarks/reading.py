"""The document readers: `python -m benchmarks.reading [growth] [limits] [textbooks]`."""

import re
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import data, json_lines, measure, print_table, timed
from qg.errors import UserError
from qg.reading.blocks import ASSERTED, Block
from qg.reading.epub import read_epub
from qg.reading.markdown import read_markdown
from qg.reading.outline import outlined
from qg.reading.plain import read_plain
from qg.reading.rst import read_rst
from qg.reading.web import read_html
from qg.reading.word import read_docx
from tests.documents import docx, epub, paragraph, run

MEMORY_CAP = 1_500_000 * 1024
SENTENCE = "The enzyme binds its substrate at the active site, and lowers the energy of the reaction. "
PROSE = SENTENCE * 5
CELL = f"<w:tc>{paragraph(run('cell'))}</w:tc>"

# For each format and kind of content: what comes first, the part that is repeated, and what comes last.
SHAPES = {
    ("txt", "prose"): ("", f"A heading\n\n{PROSE}\n\n", ""),
    ("txt", "one paragraph"): ("", "word and\n", ""),
    ("txt", "spaces"): ("", " ", "x."),
    ("html", "prose"): ("", f"<h2>Title</h2>\n<p>A <b>term</b> and 10<sup>8</sup>. {PROSE}</p>\n", ""),
    ("html", "script"): ("<script>", "a < b;\n", "</script><p>Text."),
    ("html", "comment"): ("<!--", "a -- b\n", "--><p>Text."),
    ("html", "picture"): ('<img src="data:image/png;base64,', "AAAAAAAAAAAA\n", '"><p>Text.'),
    ("html", "tags left open"): ("", "<div><font>Text.", ""),
    ("html", "stray end tags"): ("<div>" * 500, "</b>x", ""),
    ("html", "unfinished tags"): ("", "<a ", ""),
    ("html", "one paragraph"): ("<p>", "<b>a</b> b<sup>2</sup> \\( (see ", ""),
    ("html", "list"): ("<ul>", "<li>An item\n", ""),
    ("html", "table"): ("<table><tr><th>A<th>B", "<tr><td rowspan=999 colspan=999>1<td>2", ""),
    ("html", "wide table"): ("<table><tr>", "<th>Name", "<tr><td>1<td>2"),
    ("html", "terms"): ("<dl>", "<dt>A term", "<dd>Its meaning"),
    ("md", "prose"): ("", f"## Title\n\nA **term**{{: .x}} and a [link](a). {PROSE}\n\n* one\n* two\n\n", ""),
    ("md", "spaces"): ("", " ", "x."),
    ("md", "script"): ("<script>\n", "a < b;\n", "</script>\n\nText."),
    ("md", "comment"): ("<!--\n", "a -- b\n\n", "-->\n\nText."),
    ("md", "picture"): ("![a](data:image/png;base64,", "AAAA", ")\n\nText."),
    ("md", "marks left open"): ("", "![a [b *c **d `e $f {g <h " * 20 + "\n\n", ""),
    ("md", "dollars left open"): ("", "$$ and no end to it\n\n", ""),
    ("md", "dollars on each line"): ("", "# A heading\n$$ and no end to it\n", ""),
    ("md", "tables left open"): ("", "<table>\n", ""),
    ("md", "fences left open"): ("", "```{note}\n\nText.\n\n", ""),
    ("md", "definitions"): ("", "a term\n: what the term means\n\n", ""),
    ("md", "notes"): ("", "Text.[^a]\n\n[^a]: A note.\n\n[b]: c\n\n", ""),
    ("md", "table"): ("| A | B |\n|-|-|\n", "| the first cell | the second cell |\n", ""),
    ("rst", "prose"): ("", f"Title\n=====\n\nA **term** and :func:`a.b`. {PROSE}\n\n* one\n* two\n\n", ""),
    ("rst", "marks left open"): ("", "*a `b |c " * 10 + SENTENCE * 5 + "\n\n", ""),
    ("rst", "directives"): ("", f".. function:: f(x)\n\n   {SENTENCE}\n\n", ""),
    ("rst", "lists"): ("", f"* {SENTENCE}\n\n{SENTENCE}\n\n", ""),
    ("docx", "prose"): (
        "",
        paragraph(run("Title"), "Heading1") + paragraph(run("A term. ", "<w:b/>") + run(PROSE)),
        "",
    ),
    ("docx", "one paragraph"): ("<w:p>", run("bold ", "<w:b/>"), "</w:p>"),
    ("docx", "list"): ("", paragraph(run("An item"), "ListBullet"), ""),
    ("docx", "table"): ("<w:tbl>", f"<w:tr>{CELL * 3}</w:tr>", "</w:tbl>"),
    ("epub", "prose"): ("", f"<h2>Title</h2>\n<p>A <b>term</b>. {PROSE}</p>\n", ""),
}
USUAL_SIZE = 200_000  # characters of source: a long chapter

# The same, with how often the part is repeated: just within each limit, and past it.
NEAR_LIMITS = {
    "html, 47 MB of prose": ("html", *SHAPES["html", "prose"], 90_000),
    "html, 990,000 tags": ("html", "", '<p class="a">Some text.', "", 990_000),
    "html, 1.6 million tags": ("html", "", "<p>a", "", 1_600_000),
    "html, a 19 MB paragraph": ("html", "<p>", "ab cd ", "", 3_200_000),
    "html, a 45 MB paragraph": ("html", "<p>", "ab cd ", "", 7_500_000),
    "html, a tag of 45 MB": ("html", "<p ", "a ", ">Text.", 22_000_000),
    "html, 60 MB": ("html", "<p>", "ab cd\n", "", 10_000_000),
    "md, 17 MB of prose": ("md", *SHAPES["md", "prose"], 33_000),
    "md, 45 MB of prose": ("md", *SHAPES["md", "prose"], 88_000),
    "md, 3 million marks": ("md", "", "*a* " * 100 + "\n\n", "", 15_000),
    "md, a 20 MB paragraph": ("md", "", "ab cd ", "", 3_400_000),
    "md, nested 2,000 deep": ("md", "", "> ", "Text.", 2000),
    "rst, 4.6 MB of prose": ("rst", *SHAPES["rst", "prose"], 9000),
    "rst, 4 MB of marks": ("rst", "", "*a* " * 100 + "\n\n", "", 10_000),
    "rst, nested 2,000 deep": ("rst", "", "* ", "Text.", 2000),
    "docx, 35,000 headed paragraphs": ("docx", *SHAPES["docx", "prose"], 35_000),
    "docx, 2.5 million tags": ("docx", "", paragraph(run("a")), "", 250_000),
    "docx, 150 MB": ("docx", "", paragraph(run(PROSE)), "", 300_000),
    "docx, nested 2,000 deep": ("docx", "<w:sdt>" * 2000, "</w:sdt>", "", 2000),
    "epub, a 60 MB chapter": ("epub", "", f"<p>{PROSE}</p>", "", 130_000),
}
# A lone asterisk is no markup: tables mark their notes with one.
MARKUP = re.compile(r"\{[:#]|</?[a-z][^<>]*>|\*\*|\]\(|\[link\]|&#?\w+;|\w=\"|^#|^\|")


def _read(kind: str, path: Path) -> Iterator[Block]:
    if kind in ("docx", "epub"):
        yield from read_docx(path) if kind == "docx" else read_epub(path)
    else:
        with path.open(encoding="utf-8") as lines:
            yield from {"txt": read_plain, "html": read_html, "md": read_markdown, "rst": read_rst}[kind](lines)


def _timed_reading(kind: str, first: str, part: str, last: str, count: int) -> dict[str, Any]:
    """Reads one file under the memory cap. The seconds are the processor's, which other programs do not add to."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    pack: Callable[[str], bytes] = {"docx": docx, "epub": lambda page: epub({"a.xhtml": page})}.get(kind, str.encode)

    def outcome() -> str:
        try:
            return f"{sum(1 for _ in outlined(_read(kind, path))):,} blocks"
        except UserError as error:
            return f"refused: {error}"

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "document"
        path.write_bytes(pack(first + part * count + last))
        started = time.process_time()
        return timed(outcome) | {"seconds": time.process_time() - started}


def growth() -> None:
    rows = []
    for (kind, name), (first, part, last) in SHAPES.items():
        usual, large = (
            measure(f"reading {kind} {name} {size}", _timed_reading, kind, first, part, last, size // len(part))
            for size in (USUAL_SIZE, 10 * USUAL_SIZE)
        )
        rows.append(
            [kind, name, usual["seconds"], large["seconds"], large["seconds"] / usual["seconds"], large["output"]]
        )
    print_table(["format", "content", "200 KB, s", "2 MB, s", "ratio", "at 2 MB"], rows)


def limits() -> None:
    results = {name: measure(f"reading {name}", _timed_reading, *shape) for name, shape in NEAR_LIMITS.items()}
    rows = [[name, found["seconds"], round(found["megabytes"]), found["output"]] for name, found in results.items()]
    print_table(["file, under a cap of 1.5 GB", "s", "peak MB", "outcome"], rows)


def textbooks() -> None:
    counts: Counter[str] = Counter()
    with_markup: Counter[str] = Counter()
    for book in sorted(data("textbooks").glob("train-*.jsonl.gz")):
        for section in json_lines(f"textbooks/{book.name}"):
            for block in outlined(read_markdown([section["markdown"]])):
                counts[block.role] += 1
                with_markup[block.role] += bool(MARKUP.search(block.text))
    rows = [[role, "yes" if role in ASSERTED else "no", n, with_markup[role]] for role, n in counts.most_common()]
    print_table(["role", "asked about", "blocks", "with markup"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (growth, limits, textbooks)}
    for chosen in sys.argv[1:] or tables:
        tables[chosen]()
