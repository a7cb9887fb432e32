"""A table as rows that each make sense alone: "Inventor: Volta; Year: 1800." """

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from qg.reading.blocks import ASSERTED, Role
from qg.reading.html_marks import is_unshown
from qg.reading.html_text import TERM_END, TERM_START, Piece, closed, unmarked
from qg.reading.html_tree import Element

LONGEST_LABEL = 200  # a longer header or merged cell is not said again in each row
LONGEST_CELL = 1000  # more text than this, in several paragraphs, is a page laid out with a table
WIDEST_SPAN = 50  # cells are merged, and labelled, in the first so many columns


class Cell(NamedTuple):
    text: str
    is_header: bool
    columns: int
    rows: int


def table_pieces(table: Element, role: Role, read: Callable[[Element], list[Piece]]) -> Iterator[Piece]:
    """`read` gives the pieces of a cell or a caption."""
    rows = []
    for part, in_head in _parts(table):
        cells = [cell for cell in part.elements() if not is_unshown(cell)]
        if part.tag == "tr" and all(cell.tag in ("td", "th") for cell in cells):
            row = [(cell, read(cell)) for cell in cells]
            rows.append((next((piece.line for _, pieces in row for piece in pieces), part.line), in_head, row))
        else:
            yield from read(part)
    contents = [pieces for _, _, cells in rows for _, pieces in cells]
    one_column = all(len(cells) <= 1 for _, _, cells in rows) and not any(table.find_all("th"))
    if one_column or table.get("role") == "presentation" or any(map(_is_page, contents)):
        yield from (piece for pieces in contents for piece in pieces)
        return
    grid = [[_cell(cell, pieces, in_head) for cell, pieces in cells] for _, in_head, cells in rows]
    for (line, _, _), (text, is_header) in zip(rows, _sentences(grid), strict=True):
        if text:
            row_role = Role.CAPTION if is_header else Role.TABLE_ROW
            yield Piece(text, row_role if role in ASSERTED else role, line)


def _parts(table: Element) -> Iterator[tuple[Element, bool]]:
    """The rows and whatever else is in a table, each with whether it is in the table's head."""
    for child in table.children:
        if isinstance(child, str):
            yield Element("p", {}, table.line, [child]), False
        elif child.tag in ("thead", "tbody", "tfoot"):
            yield from ((row, child.tag == "thead") for row, _ in _parts(child) if not is_unshown(child))
        elif not is_unshown(child):
            yield child, False


def _is_page(pieces: list[Piece]) -> bool:
    is_long = len(pieces) > 1 and sum(len(piece.text) for piece in pieces) > LONGEST_CELL
    return is_long or any(piece.role in (Role.HEADING, Role.TABLE_ROW, Role.CODE) for piece in pieces)


def _cell(element: Element, pieces: list[Piece], in_head: bool) -> Cell:
    texts = [piece.text for piece in pieces if piece.role != Role.CAPTION]
    text = " ".join(text if unmarked(text).endswith(tuple(".,:;!?")) else text + "," for text in texts[:-1])
    text = " ".join([text, *texts[-1:]]).strip()
    columns, rows = (re.match(r"[1-9]\d{0,3}", element.get(name)) for name in ("colspan", "rowspan"))
    return Cell(text, in_head or element.tag == "th", int(columns[0]) if columns else 1, int(rows[0]) if rows else 1)


def _sentences(grid: list[list[Cell]]) -> Iterator[tuple[str, bool]]:
    """For each row, its text and whether it is a header."""
    labels: dict[int, str] = {}
    in_header = False
    for number, (own, placed) in enumerate(zip(grid, _placed(grid), strict=True)):
        filled = [cell for cell in own if cell.text]
        all_headers = all(cell.is_header for cell in filled)
        if not filled:
            yield "", False
        elif len(own) == 1 and (all_headers or own[0].columns > 1) and len(placed) == 1:  # a title across the table
            yield own[0].text, all_headers or _is_bold(own[0].text)
        elif (all_headers and (len(filled) > 1 or not labels)) or (number == 0 and _looks_like_header(grid)):
            if not in_header:
                labels = {}
            in_header = True
            for column, cell in placed:
                if cell in filled[:WIDEST_SPAN] and len(cell.text) <= LONGEST_LABEL:
                    for covered in range(column, min(column + cell.columns, WIDEST_SPAN)):
                        labels[covered] = f"{labels.get(covered, '')} {unmarked(cell.text)}".strip()[-LONGEST_LABEL:]
            yield ", ".join(cell.text for cell in filled), True
        else:
            in_header = False
            yield _row_text([(labels.get(column, ""), cell) for column, cell in placed if cell.text]), False


def _row_text(cells: list[tuple[str, Cell]]) -> str:
    texts = [f"{label.rstrip(':')}: {cell.text}" if label else cell.text for label, cell in cells]
    (first_label, first), labelled = cells[0], any(label for label, _ in cells)
    if len(cells) > 1 and not first_label and (first.is_header or labelled or len(cells) == 2):
        name = texts.pop(0)
        texts[0] = f"{name} {texts[0]}" if unmarked(name).endswith(":") else f"{name}: {texts[0]}"
    return closed(("; " if labelled else ", ").join([*(text.removesuffix(".") for text in texts[:-1]), texts[-1]]))


def _placed(grid: list[list[Cell]]) -> Iterator[list[tuple[int, Cell]]]:
    """Each row's cells with their columns, among them the cells that reach down from above."""
    reaching: dict[int, tuple[Cell, int]] = {}  # by column: the cell and its last row
    for number, row in enumerate(grid):
        reaching = {column: (cell, last) for column, (cell, last) in reaching.items() if last >= number}
        placed = [(column, cell) for column, (cell, _) in reaching.items() if len(cell.text) <= LONGEST_LABEL]
        column = 0
        for cell in row:
            while column in reaching:
                column += reaching[column][0].columns
            placed.append((column, cell))
            if cell.rows > 1 and column < WIDEST_SPAN:
                reaching[column] = cell, number + cell.rows - 1
            column += cell.columns
        yield sorted(placed)


def _looks_like_header(grid: list[list[Cell]]) -> bool:
    """Word's users seldom mark the header. Two columns of words may as well be names and their values."""
    first = [cell.text for cell in grid[0] if cell.text]
    if len(grid) < 2 or any(cell.is_header for cell in grid[0]):
        return False
    if all(map(_is_bold, first)):
        return True
    if any(len(text) > 40 or re.search(r"^\W*\d|\.$", text) for text in first):
        return False
    numbers_below = all(re.match(r"\W*\d", row[-1].text) for row in grid[1:] if row)
    return len(grid[0]) > 2 or numbers_below


def _is_bold(text: str) -> bool:
    return text.startswith(TERM_START) and text.endswith(TERM_END)
