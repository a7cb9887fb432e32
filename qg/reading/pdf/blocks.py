"""Paragraphs as blocks. Prose, lists and tables go through the HTML reader, so that every format words them alike."""

import html
import itertools
from collections.abc import Iterator
from dataclasses import replace

from qg.defaults import MAX_RECORD_CHARACTERS
from qg.errors import require
from qg.reading.blocks import Block, Role
from qg.reading.pdf.hyphens import Vocabulary, joined
from qg.reading.pdf.paragraphs import ITEM, Paragraph
from qg.reading.pdf.roles import heading_levels
from qg.reading.pdf.spelling import Text
from qg.reading.pdf.tables import in_columns
from qg.reading.web import read_html


def as_blocks(paragraphs: list[Paragraph], vocabulary: Vocabulary) -> Iterator[Block]:
    """Navigation comes last, so that a page number does not cut a list or a table in two."""
    paragraphs = sorted(paragraphs, key=lambda paragraph: paragraph.role == Role.NAVIGATION)
    levels = iter(heading_levels([paragraph for paragraph in paragraphs if paragraph.role == Role.HEADING]))
    for role, group in itertools.groupby(paragraphs, lambda paragraph: paragraph.role):
        run = list(group)
        pages = [paragraph.lines[0].page for paragraph in run]
        if role == Role.TABLE_ROW:
            yield from _tables(run, vocabulary)
            continue
        texts = [_text(paragraph, vocabulary) for paragraph in run]
        if role == Role.BODY:
            yield from _through_html("div", [f"<p>{_marked(text)}</p>" for text in texts], pages)
        elif role == Role.LIST:
            yield from _through_html("ul", [f"<li>{_marked(_without_label(text))}</li>" for text in texts], pages)
        else:
            for text, page in zip(texts, pages, strict=True):
                yield Block(text.text, role, f"page {page}", next(levels) if role == Role.HEADING else 0, page=page)


def _text(paragraph: Paragraph, vocabulary: Vocabulary) -> Text:
    lines = [line for cell in paragraph.lines[0].cells for line in cell] or paragraph.lines
    require(
        sum(len(line.text) + 1 for line in lines) <= MAX_RECORD_CHARACTERS,
        f"page {lines[0].page}: a paragraph is over {MAX_RECORD_CHARACTERS:,} characters",
    )
    return Text(" ".join(line.text for line in lines)) if paragraph.role == Role.CODE else joined(lines, vocabulary)


def _tables(rows: list[Paragraph], vocabulary: Vocabulary) -> Iterator[Block]:
    """A table goes on in the next column or page if it has as many columns there."""
    parts = [in_columns([row.lines[0] for row in part]) for _, part in itertools.groupby(rows, lambda row: row.column)]
    for _, same in itertools.groupby(parts, lambda part: len(part[0])):
        markup: list[str] = []
        pages: list[int] = []
        for row in itertools.chain(*same):
            page = next(itertools.chain(*row)).page
            cells = "".join(f"<td>{_marked(joined(cell, vocabulary))}</td>" for cell in row)
            if markup and page != pages[-1] and markup[0] == f"<tr>{cells}</tr>":
                continue  # the header again, at the top of a page
            markup.append(f"<tr>{cells}</tr>")
            pages.append(page)
        if markup[0].startswith("<tr><td></td>"):  # an empty corner, which only a header has
            markup[0] = f"<thead>{markup[0]}</thead>"
        yield from _through_html("table", markup, pages)


def _through_html(tag: str, elements: list[str], pages: list[int]) -> Iterator[Block]:
    """Each element has a line of its own, so the line at which a block starts says its page."""
    for block in read_html([f"<{tag}>" + "\n".join(elements) + f"</{tag}>"]):
        page = pages[int(block.place.removeprefix("line ")) - 1]
        yield replace(block, place=f"page {page}", page=page)


def _marked(content: Text) -> str:
    edges = [0, *itertools.chain(*content.bold), len(content.text)]
    parts = (html.escape(content.text[start:end]) for start, end in itertools.pairwise(edges))
    return "".join(f"<b>{part}</b>" if index % 2 else part for index, part in enumerate(parts))


def _without_label(item: Text) -> Text:
    label = ITEM.match(item.text)
    cut = label.end() if label else 0
    return Text(item.text[cut:], tuple((max(0, start - cut), end - cut) for start, end in item.bold if end > cut))
