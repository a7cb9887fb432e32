"""Getting text through a spreadsheet unchanged. It runs "=1+1", and makes "Aug-10" of "August 1910" and 7 of "007".

A cell that begins with an apostrophe is left alone, so qg writes one before such a cell, and takes it off when reading.
"""

import re

from qg.errors import UserError

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_MONTH = r"(?:j[aä]n|feb|m[aä]r|apr|m[aá][iyj]|j[uú][nl]|aug|sep|o[ck]t|nov|de[cz])[^\W\d]*"
_FIGURE = re.compile(rf"(?=.*\d)(?:[\d\s.,:/()%$£€¥+-]|{_MONTH}|[ap]m?|e)++|true|false", re.IGNORECASE)
_SAFE_NUMBER = re.compile(r"0|[1-9]\d{0,10}")
# How spreadsheets write dates, times and long numbers, and people seldom do.
_CONVERTED = re.compile(
    rf"\d\d?[-. ]+{_MONTH}-\d+|\d\d?(?:-|\. ?){_MONTH}|{_MONTH}-\d\d|\d\d?/\d\d?/\d{{2,4}}|\d\d\.\d\d\.\d{{2,4}}"
    r"|\d{4}-\d\d-\d\d|\d\d?:\d\d:00(?: [ap]m)?|\d(?:[.,]\d+)?E\+\d+",
    re.IGNORECASE,
)


def protect(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) or _is_figure(cell.lstrip("'")) else cell


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and protect(cell[1:]) == cell else cell


def _is_figure(cell: str) -> bool:
    """A spreadsheet may take it for a date or a number, and then write it in its own way."""
    return len(cell) < 50 and bool(_FIGURE.fullmatch(cell.strip())) and not _SAFE_NUMBER.fullmatch(cell)


def check_unconverted(row: dict[str, str]) -> None:
    """Refuse a row of a quiz, as it stands in the file, if a spreadsheet has plainly rewritten an answer in it."""
    context, start = unprotect(row.get("context", "")), row.get("answer_start", "")
    there = context[int(start) :][:50].split()[0:1] if start.isdecimal() else []
    was = there[0].rstrip(".,;:)") if there else ""
    for column, cell in row.items():
        if (column == "answer" or column.startswith("wrong")) and not cell.startswith("'"):
            cell = cell.strip()
            is_elsewhere = re.search(rf"(?<![\w.,/-]){re.escape(cell)}(?![\w/%-]|[.,]\d)", context)
            was_figure = column == "answer" and _is_figure(was) and _FIGURE.fullmatch(cell)
            if (was_figure or (context and _CONVERTED.fullmatch(cell))) and not is_elsewhere:
                raise UserError(
                    f"a spreadsheet seems to have turned the text under {column!r} into {cell!r}: "
                    "type it again with an apostrophe in front"
                )
