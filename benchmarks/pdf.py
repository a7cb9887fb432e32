"""Do the same sections give the same paragraphs in every format, and how long does a large PDF take?

    python -m benchmarks.pdf [--development] [--differences]

Needs pandoc, soffice and chromium on the PATH, and the package pyphen. The PDF reader's rules were worked out on the
ten sections that --development measures. Without it, ten others are measured.
"""

import argparse
import difflib
import random
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pypdfium2

from benchmarks.common import data, json_lines, measure, print_table, timed
from benchmarks.saving import save_as_text_formats, save_with_chromium, save_with_libreoffice
from qg.reading.blocks import Block, Role
from qg.reading.markdown import read_markdown
from qg.reading.pdf import read_pdf
from qg.reading.web import read_html
from qg.reading.word import read_docx

PROGRAMS = {"LibreOffice": save_with_libreoffice, "Chromium": save_with_chromium}
LAYOUTS = {"one column": (1, False), "two columns": (2, False), "two columns, tagged": (2, True)}
SHORTEST_SECTION = 10_000  # characters of Markdown: enough for several pages


def books() -> list[list[str]]:
    """The longer sections of each training book, in a fixed random order."""
    found = []
    for path in sorted(data("textbooks").glob("train-*")):
        sections = [section["markdown"] for section in json_lines(f"textbooks/{path.name}")]
        found.append([section for section in sections if len(section) >= SHORTEST_SECTION])
        random.Random(0).shuffle(found[-1])
    return found


def read_in_every_format(markdown: str, folder: Path) -> dict[str, list[Block]]:
    body = save_as_text_formats(markdown, folder)
    blocks = {
        "HTML": list(read_html((folder / "section.html").read_text("utf-8").splitlines(keepends=True))),
        "Markdown": list(read_markdown((folder / "section.md").read_text("utf-8").splitlines(keepends=True))),
        ".docx": list(read_docx(folder / "section.docx")),
    }
    for program, save in PROGRAMS.items():
        for layout, (columns, tagged) in LAYOUTS.items():
            save(body, folder / "section.pdf", columns, tagged)
            blocks[f"PDF, {program}, {layout}"] = list(read_pdf(folder / "section.pdf"))
    return blocks


def agreement(sections: list[str], folder: Path, show_differences: bool) -> None:
    """How many of the HTML's blocks each format gives too, character for character."""
    read = [read_in_every_format(section, folder) for section in sections]
    kinds = {"Paragraphs": Role.BODY, "Headings": Role.HEADING, "Lists": Role.LIST, "Table rows": Role.TABLE_ROW}
    rows = []
    for name in list(read[0])[1:]:
        rows.append([name])
        for role in kinds.values():
            same = total = 0
            for blocks in read:
                expected, found = _texts(blocks["HTML"], [role]), _texts(blocks[name], _roles_like(role))
                missed = [text for text in expected if text not in found]
                same, total = same + len(expected) - len(missed), total + len(expected)
                for text in missed if show_differences else []:
                    print(f"{name}, {role}: {_first_difference(text, _texts(blocks[name], Role))}")
            rows[-1].append(f"{same} of {total} ({same / max(total, 1):.1%})")
    print_table(["The same as in HTML", *kinds], rows)


def _roles_like(role: Role) -> list[Role]:
    """The PDF reader knows a caption by its words. The others leave that to a later step."""
    return [role, Role.CAPTION] if role == Role.BODY else [role]


def _texts(blocks: list[Block], roles: Iterable[Role]) -> list[str]:
    return [block.text for block in blocks if block.role in roles]


def _first_difference(text: str, others: list[str]) -> str:
    nearest = max(others, key=lambda other: difflib.SequenceMatcher(None, text.split(), other.split()).ratio())
    same = next((index for index, (a, b) in enumerate(zip(text + "\0", nearest + "\1", strict=False)) if a != b), 0)
    return " is read as ".join(repr(version[max(0, same - 30) : same + 30]) for version in (text, nearest))


def time_reading(path: Path) -> dict[str, Any]:
    return timed(lambda: sum(len(block.text) for block in read_pdf(path)))


def speed(sections: list[str], folder: Path) -> None:
    """On a book in two columns: the sections over and over, cut to length."""
    body = "".join(save_as_text_formats(section, folder) for section in sections)
    book, part = folder / "book.pdf", folder / "part.pdf"
    rows = []
    for tagged in (False, True):
        save_with_libreoffice(body, book, 2, tagged)
        with pypdfium2.PdfDocument(book) as once:
            copies = 520 // len(once) + 1
        save_with_libreoffice(body * copies, book, 2, tagged)
        with pypdfium2.PdfDocument(book) as document:
            for pages in (500, 50):
                while len(document) > pages:
                    document.del_page(len(document) - 1)
                document.save(part)
                result = measure(f"pdf-{pages}-{'tagged' if tagged else 'plain'}", time_reading, part)
                seconds, megabytes = result["seconds"], round(result["megabytes"])
                rows.append(
                    [len(document), tagged, f"{result['output']:,}", seconds, 1000 * seconds / pages, megabytes]
                )
    print_table(["Pages", "Tagged", "Characters", "Seconds", "ms a page", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--development", action="store_true", help="measure the sections that the rules were made on")
    parser.add_argument("--differences", action="store_true", help="show where each missed block differs")
    parser.add_argument("--only", choices=["agreement", "speed"])
    options = parser.parse_args()
    shelf = books()
    with tempfile.TemporaryDirectory() as name:
        if options.only != "speed":
            part = slice(0, 2) if options.development else slice(2, 4)
            agreement([section for book in shelf for section in book[part]], Path(name), options.differences)
        if options.only != "agreement":
            speed([section for book in shelf for section in book[4:6]], Path(name))


if __name__ == "__main__":
    main()
