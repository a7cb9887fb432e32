"""From a document to passages: its format's reader gives blocks, and those that the author asserts are kept."""

import importlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from qg.errors import UserError, require
from qg.reading.blocks import ASSERTED, Block, Role
from qg.reading.outline import outlined
from qg.records import Passage


class Reader(NamedTuple):
    module: str  # it is imported when needed, since most need a library of the `documents` extra
    function: str
    takes_lines: bool  # or else the file's path


READERS = {
    "text": Reader("plain", "read_plain", True),
    "html": Reader("web", "read_html", True),
    "markdown": Reader("markdown", "read_markdown", True),
    "rst": Reader("rst", "read_rst", True),
    "docx": Reader("word", "read_docx", False),
    "epub": Reader("epub", "read_epub", False),
    "pdf": Reader("pdf", "read_pdf", False),
}
_CALLED = {
    Role.BODY: "paragraph",
    Role.CODE: "code block",
    Role.SUMMARY: "summary paragraph",
    Role.NAVIGATION: "navigation block",
}
_PLURALS = {"glossary entry": "glossary entries", "textless page": "pages without text"}


class Tally:
    """What was read and what was passed over, so that nothing is dropped in silence."""

    def __init__(self) -> None:
        self.read: Counter[str] = Counter()
        self.passed: Counter[str] = Counter()
        self.files: list[str] = []  # in a folder, and of no kind that is read

    def __str__(self) -> str:
        parts = [f"Read {_counted(self.read)}"] if self.read else []
        if self.passed or self.files:
            names = ", ".join(self.files[:3]) + (", ..." if len(self.files) > 3 else "")
            passed = _counted(self.passed + Counter(file=len(self.files))) + (f" ({names})" if names else "")
            parts.append(f"Passed over {passed}")
        return " ".join(f"{part}." for part in parts)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{n:,} {name if n == 1 else _PLURALS.get(name, f'{name}s')}" for name, n in counts.items())


def read_blocks(kind: str, *source: Any) -> Iterator[Block]:
    try:
        module = importlib.import_module(f"qg.reading.{READERS[kind].module}")
    except ImportError as error:
        raise UserError(
            f'reading {kind} needs the package {error.name}: in qg\'s folder, run pip install ".[documents]"'
        ) from error
    return outlined(getattr(module, READERS[kind].function)(*source))


def as_passages(blocks: Iterable[Block], tally: Tally) -> Iterator[tuple[str, Passage]]:
    """Each passage with its place. A text of nothing but short lines has no headings: they are the text."""
    headings: list[Block] = []
    found, passed = False, Counter[str]()
    for block in blocks:
        name = _CALLED.get(block.role, str(block.role))
        if not block.text:
            passed["textless page"] += 1
        elif block.role in ASSERTED:
            found = True
            tally.read[name] += 1
            title = block.headings[-1] if block.headings else ""
            described: dict[str, Any] = dict(headings=block.headings, page=block.page, terms=block.terms)
            yield block.place, Passage(block.text, title=title, role=str(block.role), **described)
        elif block.role != Role.HEADING:
            passed[name] += 1
        elif not found:
            headings.append(block)
    tally.passed += passed
    if not found:
        require(not passed, f"it has no text to ask about, only {_counted(passed)}")
        tally.read += Counter(line=len(headings))
        yield from ((block.place, Passage(block.text, page=block.page)) for block in headings)
