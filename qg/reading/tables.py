"""CSV and TSV as spreadsheets save them: any usual separator, a title above the header, empty rows."""

import csv
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator

from qg.defaults import MAX_RECORD_CHARACTERS
from qg.errors import UserError, require
from qg.reading.spreadsheet import unprotect

HEADER_WITHIN = 30  # lines
_NO_SEPARATOR = "\x1f"


def column_key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def has_header(lines: Iterable[str], known: Collection[str]) -> bool:
    """Whether one of the first lines of a text is plainly a table's header."""
    for line, mark in itertools.product(itertools.islice(lines, HEADER_WITHIN // 6), ",;\t"):
        names = {column_key(cell.strip('"')) for cell in line[:1000].strip().split(mark)}
        if len(names & set(known)) >= (1 if mark == "\t" else 2) and len(names) > 1 and max(map(len, names)) < 30:
            return True
    return False


def rows(
    lines: Iterable[str], known: Collection[str], check: Callable[[dict[str, str]], None] | None = None
) -> Iterator[tuple[int, dict[str, str] | UserError]]:
    """Each row by column name, with its line. The header is the early line that has the most `known` names.

    An empty row has no names. `check` may refuse a row for what it held before its apostrophes were taken off.
    """
    lines = iter(lines)
    head = list(itertools.islice(lines, HEADER_WITHIN))
    if not any(line.strip() for line in head):
        return
    readings = [
        (
            [column_key(cell) for cell in _next_row(csv.reader([line], delimiter=mark, skipinitialspace=True)) or []],
            mark,
            number,
        )
        for number, line in enumerate(head, 1)
        for mark in ",;\t|"
    ]
    header, mark, skipped = max(readings, key=lambda reading: (len(set(reading[0]) & set(known)), len(reading[0])))
    first = next(line.strip()[:60] for line in head if line.strip())
    require(
        set(header) & set(known), f"no column has a usual name (it begins {first!r}): name the text's with `column`"
    )
    for name in set(header) & set(known):
        require(header.count(name) == 1, f"line {skipped}: two columns are called {name!r}")

    # With one column there is no separator, and a comma in a row is text.
    mark = mark if len(header) > 1 else _NO_SEPARATOR
    reader = csv.reader(
        itertools.chain(head[skipped:], lines), delimiter=mark, strict=True, skipinitialspace=mark != "\t"
    )
    while True:
        number = skipped + reader.line_num + 1
        try:
            if (cells := _next_row(reader)) is None:
                return
        except csv.Error as error:
            yield number, UserError(f"the row cannot be read ({error}): check its quotation marks")
            continue
        try:
            require(
                not any(cell.strip() for cell in cells[len(header) :]),
                f"the row has {len(cells)} cells under {len(header)} columns: quote text that holds {mark!r}",
            )
            require(
                not _holds_rows(cells, mark),
                "a quotation mark is left open, and takes in the next rows: double it, and put the cell in quotes",
            )
            row = dict(zip(header, itertools.chain(cells, itertools.repeat("")), strict=False))
            if check:
                check(row)
        except UserError as error:
            yield number, error
        else:
            if not any(cell.strip() for cell in cells):
                yield number, {}
            # A table that was copied from a chat or a wiki may still have the fence that closed it.
            elif [column_key(cell) for cell in cells] not in (header, ["```"]):
                yield number, {name: unprotect(cell) for name, cell in row.items()}


def _holds_rows(cells: list[str], mark: str) -> bool:
    """A quoted cell may have line breaks, but hardly one that is followed by a tab, or by the next row's number."""
    numbered = cells and cells[0].isdecimal() and len(cells[0]) < 10
    following = rf"\n{int(cells[0]) + 1}{re.escape(mark)}" if numbered else None
    pattern = r"\n[^\n\t]+\t" if mark == "\t" else following
    return bool(pattern) and any(re.search(str(pattern), cell) for cell in cells)


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    usual = csv.field_size_limit(MAX_RECORD_CHARACTERS)  # a setting of the whole process, so it is put back
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(usual)
