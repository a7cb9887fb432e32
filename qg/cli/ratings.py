"""The part of `qg evaluate` that runs a rating study."""

import argparse
import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qg.cli.common import Parser, check_free, inputs_of, say
from qg.errors import UserError, require
from qg.evaluation.comparison import System
from qg.evaluation.ratings import COLUMNS, CRITERIA, SCALE, draw_sheet, summarise
from qg.export import report
from qg.files import read_json, write_json, writing
from qg.reading import tables
from qg.reading.inputs import Input
from qg.reading.spreadsheet import protect


def add_options(parser: Parser) -> None:
    add = parser.add_argument_group("rating by people").add_argument
    add("--rating-sheet", type=Path, metavar="FILE.csv", help="write a blind, shuffled sheet, and its key beside it")
    add("--sample", type=int, default=100, metavar="N", help="questions from each system (default: %(default)s)")
    add("--ratings", nargs="+", metavar="FILE.csv", help="read filled sheets, one for each rater")
    add("--key", type=Path, metavar="FILE.json", help="the key of those sheets")


def write_sheet(systems: Sequence[System], arguments: argparse.Namespace) -> None:
    require(systems, "--rating-sheet needs a file of predictions for each system")
    key_path = arguments.rating_sheet.with_suffix(".key.json")
    check_free(key_path, (), arguments.overwrite)
    rows, key = draw_sheet(systems, arguments.sample, arguments.seed)
    write_json(key_path, key)
    with writing(arguments.rating_sheet, "utf-8-sig") as file:
        csv.writer(file).writerows([COLUMNS, *([protect(cell) for cell in row] for row in rows)])
    say(f"Have each rater mark a copy of {arguments.rating_sheet} from 1 (worst) to 5. Keep {key_path} from them.")


def print_summary(arguments: argparse.Namespace) -> None:
    key = read_json(arguments.key) if arguments.key else {}
    require(
        isinstance(key, dict) and key.keys() >= {"systems", "items"},
        "--ratings needs --key, the .key.json written with the sheet",
    )
    with inputs_of(arguments.ratings, arguments) as files:
        summary = summarise([_read_sheet(file, key) for file in files], key)
    if arguments.json:
        print(json.dumps(summary, ensure_ascii=False, indent=2))
        return

    def number(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    rows = [
        [s["name"], *(f"{number(s[c]['mean'])} ± {number(s[c]['deviation'])}" for c in CRITERIA)]
        for s in summary["systems"]
    ]
    rows.append(["agreement", *(number(summary["agreement"][criterion]) for criterion in CRITERIA)])
    remark = f"Mean ± standard deviation over {summary['raters']} raters. Agreement is Krippendorff's alpha."
    print(report.as_text([report.Table("Ratings from 1 to 5", ["system", *CRITERIA], rows)], [remark]), end="")


def _read_sheet(file: Input, key: dict[str, Any]) -> dict[tuple[str, str], int]:
    """One rater's marks, by item and criterion. A blank cell is no mark."""
    marks = {}
    with file.naming_errors():
        for line, row in tables.rows(file.lines("csv"), COLUMNS):
            if isinstance(row, UserError):
                raise UserError(f"line {line}: {row}")
            if not row:
                continue
            require(row.keys() >= {"item", *CRITERIA}, f"the sheet needs the columns item, {' and '.join(CRITERIA)}")
            item = row["item"].strip().lower()
            require(item in key["items"], f"line {line}: {item!r} is not in the key: is this the key of another sheet?")
            for criterion in CRITERIA:
                if cell := row[criterion].strip():
                    whole = cell.replace(",", ".").removesuffix(".00").removesuffix(".0")
                    require(
                        whole in map(str, SCALE),
                        f"line {line}: {criterion} must be a whole number from 1 to 5, not {cell!r}",
                    )
                    require((item, criterion) not in marks, f"line {line}: {item} is rated twice")
                    marks[item, criterion] = int(whole)
        require(marks, "the sheet has no ratings")
    return marks
