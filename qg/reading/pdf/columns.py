"""The order of reading. Most programs draw a page in that order, so it is changed only where the layout is plain."""

from collections.abc import Callable
from typing import NamedTuple

from qg.reading.pdf.lines import Line

Column = list[Line]  # lines that were drawn one under another


class _Box(NamedTuple):
    column: Column
    across: tuple[float, float]
    down: tuple[float, float]


def read_columns(lines: list[Line]) -> list[Column]:
    columns: list[Column] = []
    for line in lines:
        if columns and _goes_under(columns[-1], line):
            columns[-1].append(line)
        else:
            columns.append([line])
    boxes = [
        _Box(
            column,
            (min(line.left for line in column), max(line.right for line in column)),
            (column[0].baseline - column[0].size, column[-1].baseline),
        )
        for column in columns
    ]
    return [box.column for box in _ordered(boxes)]


def _goes_under(column: Column, line: Line) -> bool:
    indent = 4 * line.size
    overlaps = any(line.left < above.right and above.left - indent < line.right for above in column[-3:])
    return overlaps and line.baseline > column[-1].baseline + 0.3 * line.size


def _ordered(boxes: list[_Box], depth: int = 6) -> list[_Box]:
    """Cut the page along white space that runs right through it: between columns if there is any, else across."""
    if len(boxes) > 1 and depth:
        for parts in (_parted(boxes, lambda box: box.across), _parted(boxes, lambda box: box.down)):
            if len(parts) > 1:
                return [box for part in parts for box in _ordered(part, depth - 1)]
    return boxes


def _parted(boxes: list[_Box], extent: Callable[[_Box], tuple[float, float]]) -> list[list[_Box]]:
    """Each part keeps its order of drawing."""
    parts: list[list[int]] = []
    reach = float("-inf")
    for index in sorted(range(len(boxes)), key=lambda index: extent(boxes[index])):
        start, end = extent(boxes[index])
        if start > reach or not parts:
            parts.append([])
        parts[-1].append(index)
        reach = max(reach, end)
    return [[boxes[index] for index in sorted(part)] for part in parts]
