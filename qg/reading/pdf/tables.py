"""Tables. Programs draw them cell by cell, so a row is a few short stacks of lines, each to the right of the last."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

from qg.reading.pdf.lines import Line, as_one_line
from qg.reading.pdf.spelling import Text

TALLEST_CELL = 20  # in lines
Row = list[list[Line]]  # the lines of each cell


def with_rows(lines: list[Line]) -> list[Line]:
    """The lines of each row of a table become one line that has cells."""
    result: list[Line] = []
    for number, group in itertools.groupby(lines, lambda line: line.tag.row):
        if not number:
            result += _found_by_shape(list(group))
            continue
        row = [list(cell) for _, cell in itertools.groupby(group, lambda line: line.tag.cell)]
        # A table may be there only to lay out the page.
        is_row = len(row) > 1 and max(map(len, row)) <= TALLEST_CELL
        result += [_as_line(row)] if is_row else itertools.chain(*row)
    return result


def in_columns(rows: list[Line]) -> list[Row]:
    """With the empty cells, which are not drawn. The row that has the most cells says where the columns are."""
    columns = [_extent(cell) for cell in max((row.cells for row in rows), key=len)]
    table: list[Row] = []
    for row in rows:
        table.append([[] for _ in columns])
        for index, cell in enumerate(row.cells):
            left, right = _extent(cell)
            overlaps = [min(right, end) - max(left, start) for start, end in columns]
            table[-1][index if len(row.cells) == len(columns) else overlaps.index(max(overlaps))] += cell
    return table


def _extent(cell: Sequence[Line]) -> tuple[float, float]:
    return min(line.left for line in cell), max(line.right for line in cell)


def _found_by_shape(lines: list[Line]) -> Iterator[Line]:
    tables: list[list[Row]] = []
    for row in _rows(lines):
        if tables and _line_up(tables[-1][-1], row):
            tables[-1].append(row)
        else:
            tables.append([row])
    for table in tables:
        if len(table) == 1:
            yield from _no_row(table[0])
        elif _is_prose(table):
            yield from (line for column in zip(*table, strict=True) for cell in column for line in cell)
        else:
            yield from map(_as_line, table)


def _no_row(row: Row) -> list[Line]:
    """One row alone is no table. It may be a large initial, a wide space in a line, or two columns of text."""
    lines = list(row[0])
    for first, *rest in row[1:]:
        last = lines[-1]
        is_initial = len(last.text) == 1 and last.text.isupper() and last.size > 1.8 * first.size
        is_level = abs(first.baseline - last.baseline) < 0.2 * first.size
        if is_initial or (is_level and first.left - last.right < 4 * first.size):
            first = as_one_line([lines.pop(), first], "" if is_initial else " ")
        lines += [first, *rest]
    return lines


def _rows(lines: list[Line]) -> list[Row]:
    """A line that is in no row is given as a row with one cell."""
    rows: list[Row] = []
    for line in lines:
        row = rows[-1] if rows else []
        if row and _is_beside(row[-1], line):
            if len(row) == 1:
                _extend_upwards(rows, line)
            rows[-1].append([line])
        elif len(row) > 1 and _is_under(row[-1][-1], line) and line.left > max(other.right for other in row[-2]):
            row[-1].append(line)
        else:
            rows.append([[line]])
    return rows


def _is_beside(cell: list[Line], line: Line) -> bool:
    # A short cell may be centred on a tall one, so the next may start well above or below.
    rise = (cell[-1].baseline - line.baseline) / line.size
    return line.left > _extent(cell)[1] and -1.3 < rise < TALLEST_CELL / 2 + len(cell)


def _is_under(above: Line, line: Line) -> bool:
    return 0 < line.baseline - above.baseline < 1.55 * line.size and line.left < above.right and above.left < line.right


def _extend_upwards(rows: list[Row], second: Line) -> None:
    """Only when a row's second cell comes do we learn that the lines before it were its first."""
    while len(rows) > 1 and len(rows[-2]) == 1:
        above, cell = rows[-2][0][0], rows[-1][0]
        if above.right >= second.left or not _is_under(above, cell[0]):
            break
        cell.insert(0, above)
        del rows[-2]


def _line_up(upper: Row, lower: Row) -> bool:
    """No cell of one row reaches under two of the other, and little space is between the rows."""
    if min(len(upper), len(lower)) < 2 or max(map(len, upper + lower)) > TALLEST_CELL:
        return False
    gap = min(cell[0].baseline for cell in lower) - max(cell[-1].baseline for cell in upper)
    if gap < 0 and lower[0][0].left > _extent(upper[-1])[1]:  # the table goes on in the page's next column
        return len(upper) == len(lower)
    shared = [[_share_a_column(a, b) for b in lower] for a in upper]
    counts = [*map(sum, shared), *map(sum, zip(*shared, strict=True))]
    return 0 < gap < 3.5 * lower[0][0].size and (
        max(counts) == 1 or (max(counts) == 0 and len(upper) == len(lower) > 2)
    )


def _share_a_column(first: list[Line], second: list[Line]) -> bool:
    (left, right), (start, end) = _extent(first), _extent(second)
    return left < end and start < right


def _is_prose(table: list[Row]) -> bool:
    """Some programs draw columns of text straight across the page, a line of each at a time."""
    if len({len(row) for row in table}) > 1 or len(table) < 4:
        return False
    columns = [[cell[0].text for cell in column] for column in zip(*table, strict=True)]
    return all(
        statistics.median(len(text.split()) for text in column) >= 5
        and sum(text[0].islower() for text in column) >= len(column) / 2
        for column in columns
    )


def _as_line(row: Row) -> Line:
    right = max(line.right for line in row[-1])
    return replace(row[0][0], content=Text(""), right=right, cells=tuple(map(tuple, row)))
