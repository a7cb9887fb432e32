"""The steps from a PDF to blocks."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import pypdfium2

from qg.errors import require
from qg.reading.blocks import Block, Role
from qg.reading.pdf.blocks import as_blocks
from qg.reading.pdf.columns import read_columns
from qg.reading.pdf.document import MAX_CHARACTERS, chosen_pages, opened
from qg.reading.pdf.flow import made_whole
from qg.reading.pdf.formulas import with_gaps
from qg.reading.pdf.glyphs import Drawing, read_glyphs
from qg.reading.pdf.hyphens import Vocabulary
from qg.reading.pdf.lines import Line, askew_lines, read_lines
from qg.reading.pdf.margins import NEIGHBOURS, mark_margins
from qg.reading.pdf.paragraphs import Paragraph, Type, measure_type, read_paragraphs
from qg.reading.pdf.roles import give_roles
from qg.reading.pdf.tables import with_rows
from qg.reading.pdf.tags import ARTIFACT


def read_pdf(path: Path, pages: Sequence[range] | None = None) -> Iterator[Block]:
    """Pages count from 1, as in the file. One that has no text to read gives a block with none."""
    # 1. Glyphs to lines, page by page. The neighbours of the chosen pages show what their running heads are.
    with opened(path) as document:
        chosen = chosen_pages(pages, len(document))
        near = {page + step for page in chosen for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
        lines, askew = _lines_by_page(document, sorted(page for page in near if 1 <= page <= len(document)))
    _require_text(any(lines[page] for page in chosen), pages)

    # 2. What only the whole document shows: its usual type, its running heads, and how it spells its words.
    type_ = measure_type(lines.values())
    lines = mark_margins(lines, type_.size)
    without_text = {page for page in chosen if all(line.tag == ARTIFACT for line in lines[page])}
    _require_text(without_text != chosen, pages)  # a scanner may stamp each page with its number
    vocabulary = Vocabulary([line for page in lines.values() for line in page if line.tag != ARTIFACT])

    # 3. Lines to paragraphs, column by column, and then across columns and pages, but never across a missing page.
    paragraphs: list[Paragraph] = []
    numbers = itertools.count()
    for _, run in itertools.groupby(range(1, max(chosen) + 1), lambda page: page in chosen):
        parts = (_paragraphs(lines[page], askew[page], type_, numbers) for page in run if page in chosen)
        paragraphs += made_whole(itertools.chain.from_iterable(parts))

    # 4. Paragraphs to text.
    blocks = [Block("", Role.BODY, f"page {page}", page=page) for page in without_text]
    yield from sorted([*blocks, *as_blocks(paragraphs, vocabulary)], key=lambda block: block.page or 0)


def _lines_by_page(
    document: pypdfium2.PdfDocument, pages: list[int]
) -> tuple[dict[int, list[Line]], dict[int, list[Line]]]:
    """The lines of each page, and apart from them those that run in other directions."""
    lines, askew, characters = {}, {}, 0
    for number in pages:
        try:
            with closing(document[number - 1]) as page:
                drawing = read_glyphs(page)
        except pypdfium2.PdfiumError:  # one damaged page is reported, and the rest are read
            drawing = Drawing([])
        characters += len(drawing.glyphs) + sum(map(len, drawing.askew))
        require(characters <= MAX_CHARACTERS, f"over {MAX_CHARACTERS:,} characters: choose some pages with `pages`")
        lines[number], askew[number] = read_lines(drawing, number), askew_lines(drawing, number)
    return lines, askew


def _require_text(has_text: bool, pages: Sequence[range] | None) -> None:
    subject = "the PDF has" if pages is None else "those pages have"
    require(has_text, f"{subject} no text that can be read, as in a scan: add it with an OCR program first")


def _paragraphs(lines: list[Line], askew: list[Line], type_: Type, numbers: Iterator[int]) -> Iterator[Paragraph]:
    text = with_rows(with_gaps([line for line in lines if line.tag != ARTIFACT]))
    margins = [[line] for line in lines if line.tag == ARTIFACT]
    for column in [*read_columns(text), *read_columns(askew), *margins]:
        paragraphs = read_paragraphs(column, next(numbers), type_)
        give_roles(paragraphs, type_)
        yield from paragraphs
