"""The one HTML reader. Markdown, reStructuredText, .docx and EPUB are all turned into HTML and read by it.

It walks the page's tree and cuts it at each block element. A role that the marks give holds for all that is inside.
"""

import itertools
from collections.abc import Iterable, Iterator

from qg.reading.blocks import ASSERTED, Block, Role
from qg.reading.html_blocks import as_blocks
from qg.reading.html_marks import BOX_TITLES, BOXES, is_unshown, main_part, marked_role, marks_of
from qg.reading.html_tables import table_pieces
from qg.reading.html_text import (
    TERM_END,
    TERM_START,
    Piece,
    closed,
    formula_text,
    marked_text,
    unmarked,
)
from qg.reading.html_tree import HEADINGS, MAX_CHARACTERS, Element, parse_html, whole_text
from qg.reading.plain import ends_sentence
from qg.reading.titles import titled


def read_html(lines: Iterable[str]) -> Iterator[Block]:
    page = parse_html(whole_text(lines, MAX_CHARACTERS))
    main = main_part(page)
    yield from as_blocks(_Walk(main).pieces(page, Role.NAVIGATION if main else Role.BODY))


class _Walk:
    def __init__(self, main: Element | None) -> None:
        self.main = main

    def pieces(self, element: Element, outer: Role) -> Iterator[Piece]:
        role = Role.BODY if element is self.main else _inner_role(element, outer)
        if (formula := formula_text(element)) is not None:
            yield Piece(formula, role, element.line, ends_in_formula=True)
        elif is_unshown(element):
            return
        elif element.tag == "pre":
            yield Piece(marked_text([element], element.line), Role.CODE, element.line)
        elif element.tag in HEADINGS:
            heading = Piece(
                marked_text(element.children, element.line), Role.HEADING, element.line, int(element.tag[1])
            )
            # A heading in a menu or an exercise does not rule over what follows that.
            yield heading if outer in ASSERTED else heading._replace(role=outer, level=0)
        elif element.tag == "table":
            yield from table_pieces(element, role, lambda part: list(self.pieces(part, role)))
        elif element.tag == "dl":
            yield from self._definitions(element, role)
        elif element.tag == "li":
            yield from self._item(element, role)
        elif element.tag == "a" and "href" in element.attributes and not ends_sentence(element.text()):
            yield from self._contents(element, Role.NAVIGATION)
        elif _is_box(element):
            yield from _boxed(list(self._contents(element, role)))
        else:
            yield from self._contents(element, role)

    def _contents(self, element: Element, role: Role) -> Iterator[Piece]:
        for part in _paragraphs_and_blocks(element):
            if part.is_block:
                yield from self.pieces(part, role)
                continue
            if text := marked_text(part.children, part.line):
                last = next(node for node in reversed(part.children) if isinstance(node, Element) or node.strip())
                is_formula = isinstance(last, Element) and formula_text(last) is not None
                yield Piece(text, role, part.line, ends_in_formula=is_formula)
            for image in part.find_all("img"):
                if title := marked_text([image.get("title")], image.line):
                    yield Piece(title, Role.CAPTION, image.line)

    def _item(self, item: Element, role: Role) -> Iterator[Piece]:
        pieces = self._contents(item, role)
        for first in itertools.islice(pieces, 1):
            yield first._replace(is_item=True) if first.role == role else first
        yield from pieces

    def _definitions(self, definitions: Element, role: Role) -> Iterator[Piece]:
        """Each term with the first paragraph of its definition."""
        terms: list[Piece] = []
        for part in _definition_parts(definitions):
            pieces = self.pieces(part, role) if part.is_block else self._contents(part, role)
            if part.tag == "dt":
                terms += pieces
                continue
            for piece in pieces:
                if terms and piece.role == role:
                    names = ", ".join(TERM_START + unmarked(term.text).rstrip(":") + TERM_END for term in terms)
                    entry_role = Role.GLOSSARY if role in ASSERTED else role
                    yield Piece(closed(f"{names}: {piece.text}"), entry_role, terms[0].line)
                else:
                    yield from map(_as_title, terms)
                    yield piece
                terms = []
        yield from map(_as_title, terms)


def _definition_parts(definitions: Element) -> Iterator[Element]:
    for part in _paragraphs_and_blocks(definitions):
        yield from _paragraphs_and_blocks(part) if part.tag == "div" and not is_unshown(part) else [part]


def _as_title(piece: Piece) -> Piece:
    return piece._replace(role=Role.CAPTION) if piece.role in ASSERTED else piece


def _inner_role(element: Element, outer: Role) -> Role:
    if outer not in ASSERTED:
        return outer
    return Role.CAPTION if _is_box_title(element) else marked_role(element) or outer


def _is_box(element: Element) -> bool:
    return element.tag in ("aside", "details") or bool(marks_of(element) & BOXES)


def _boxed(pieces: list[Piece]) -> Iterator[Piece]:
    """A box is what its title says ("Exercise 3", "See also"), and its headings rule over nothing beyond it."""
    has_title = pieces and pieces[0].role in (Role.HEADING, Role.CAPTION)
    title = titled(unmarked(pieces[0].text)) if has_title else None
    for piece in pieces:
        if piece.role == Role.HEADING:
            yield piece._replace(role=Role.CAPTION, level=0)
        elif piece.role in ASSERTED and title and title.is_certain:
            yield piece._replace(role=title.role)
        else:
            yield piece


def _is_box_title(element: Element) -> bool:
    if element.tag in HEADINGS or not (element.tag in ("summary", "legend") or marks_of(element) & BOX_TITLES):
        return False
    text = element.text().strip()
    return len(text) < 200 and not text.endswith(".") and not any(child.tag in HEADINGS for child in element.elements())


def _paragraphs_and_blocks(element: Element) -> Iterator[Element]:
    """An element's block children, and the text between them wrapped up in paragraphs. An empty line ends one too."""
    nodes: list[Element | str] = []
    line, after_break = element.line, False
    for child in element.children:
        if isinstance(child, str):
            if nodes or child.strip():
                nodes.append(child)
            if len(nodes) <= 1:
                line += child[: len(child) - len(child.lstrip())].count("\n")
            after_break = after_break and not child.strip()
        elif not nodes and not child.is_block and child.get("data-type") == "title":  # set on a line of its own
            yield Element("p", child.attributes, child.line, child.children, is_block=True)
        elif child.is_block or (child.tag == "br" and after_break):
            if nodes:
                yield Element("span", {}, line, nodes)
            if child.is_block:
                yield child
            nodes, line = [], child.line
        else:
            line = line if nodes else child.line
            nodes.append(child)
            after_break = child.tag == "br"
    if nodes:
        yield Element("span", {}, line, nodes)
