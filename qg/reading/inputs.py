"""From file names to passages, one at a time. Every command reads its input through this file."""

import contextlib
import functools
import gzip
import itertools
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from qg.defaults import MAX_JSON_CHARACTERS, MAX_RECORD_CHARACTERS
from qg.errors import UserError, require
from qg.reading import layouts, spreadsheet, tables
from qg.reading.blocks import Block
from qg.reading.documents import READERS, Tally, as_passages, read_blocks
from qg.reading.json_files import json_records
from qg.records import Passage, Question
from qg.text import grouped

SUFFIXES = {
    "text": (".txt", ".text"),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm", ".xhtml"),
    "docx": (".docx",),
    "pdf": (".pdf",),
    "epub": (".epub",),
    "rst": (".rst", ".rest"),
    "csv": (".csv", ".tsv"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
}
_UNREAD = (".doc", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".parquet")
_STARTS = {
    "json": rb'\{\s*"|\[\s*[{"]',
    "html": rb"<!doctype html|<html",
    "pdf": rb"%pdf-",
    "epub": rb"(?s)pk\x03\x04.{26}mimetypeapplication/epub",
    "docx": rb"pk\x03\x04",
}
_SCORED = {"predictions": layouts.PREDICTION_NAMES, "references": layouts.REFERENCE_NAMES}

# Questions to be scored may stand one a line, and then blank lines count. A quiz may have been through a spreadsheet.
Purpose = Literal["text", "predictions", "references", "quiz"]
Record = Passage | UserError  # a bad record stands in the stream as the error that names it


@dataclass(frozen=True)
class Input:
    path: Path
    name: str  # as messages and results call it
    kind: str | None = None  # one of SUFFIXES, to overrule the file's own
    column: str | None = None
    encoding: str = "utf-8-sig"
    alone: bool = True  # the command reads no other file, to which `encoding` would apply too
    purpose: Purpose = "text"
    pages: tuple[range, ...] | None = None  # of a PDF
    unread_beside: tuple[str, ...] = ()  # the other files of its folder, which are of no kind that is read

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def records(self, tally: Tally | None = None) -> Iterator[Record]:
        """The file's passages. A fault that ends the reading, as opposed to one bad record, is the last item."""
        empty, tally = True, tally or Tally()
        tally.files += self.unread_beside
        try:
            with self.naming_errors():
                for place, item in self._read(tally):
                    empty, source = False, f"{self.name}, {place}" if place else self.name
                    yield (
                        UserError(f"{source}: {item}")
                        if isinstance(item, UserError)
                        else replace(item, source=item.source or source)
                    )
                require(not empty, "there is no text in it")
        except UserError as error:
            yield error

    @contextlib.contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Turn whatever goes wrong in reading into one line that names the file."""
        try:
            yield
        except UnicodeError as error:
            name = "UTF-8" if self.encoding == "utf-8-sig" else self.encoding
            other_way = ", or name its encoding with `encoding`, such as cp1252 or utf-16" if self.alone else ""
            raise UserError(f"{self.name}: it is not {name} text: save it as UTF-8{other_way}") from error
        except MemoryError as error:
            raise UserError(f"{self.name}: there is not enough memory to read it: split it") from error
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{self.name}: {getattr(error, 'strerror', None) or error}") from error
        except UserError as error:
            raise UserError(f"{self.name}{',' if str(error).startswith('line') else ':'} {error}") from error

    def _read(self, tally: Tally) -> Iterator[tuple[str, Record]]:
        kind = self._kind()
        require(self.pages is None or kind == "pdf" or not self.alone, "`pages` is for a PDF")
        if kind in READERS and not (self.purpose in _SCORED and READERS[kind].takes_lines):
            if kind == "text":  # the only one that is read as a stream, whatever its size
                return as_passages(read_blocks(kind, self.lines(kind)), tally)
            return as_passages(_whole_document(self, kind, self.path.stat().st_mtime_ns), tally)
        lines = self.lines(kind)
        if kind == "csv":
            known = [*layouts.KNOWN_NAMES, tables.column_key(self.column or "text")]
            rows = tables.rows(lines, known, spreadsheet.check_unconverted if self.purpose == "quiz" else None)
            return (
                (f"line {number}", self._passage(row) if row else Passage(""))
                for number, row in rows
                if row or self.purpose in _SCORED
            )
        if kind in ("json", "jsonl"):
            return ((place, self._passage(record)) for place, record in json_records(lines))
        return ((f"line {n}", _question_line(line.strip())) for n, line in enumerate(lines, 1))

    def _open(self, mode: str, **options: Any) -> Any:
        with self.path.open("rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
        return (gzip.open if packed else open)(self.path, mode, **options)

    def _kind(self) -> str:
        with self._open("rb") as file:
            start = file.read(2000).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        require(self.suffix not in _UNREAD, f"{self.suffix} files are not read: save it as .docx, .pdf, .txt or .csv")
        named = next((kind for kind, suffixes in SUFFIXES.items() if self.suffix in suffixes), None)
        shown = next((kind for kind, pattern in _STARTS.items() if re.match(pattern, start)), "text")
        kind = self.kind or ("pdf" if shown == "pdf" else named or shown)
        # A spreadsheet saves its "Unicode text" as .txt.
        is_table = kind == "text" and not self.kind and tables.has_header(self.lines(kind), layouts.KNOWN_NAMES)
        return "csv" if is_table else kind

    def lines(self, kind: str) -> Iterator[str]:
        limit = MAX_JSON_CHARACTERS if kind == "json" else MAX_RECORD_CHARACTERS
        # In JSON Lines a bad byte spoils one record, which is then refused alone.
        with self._open(
            "rt", encoding=self.encoding, errors="surrogateescape" if kind == "jsonl" else "strict"
        ) as file:
            for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
                require(len(line) <= limit, f"line {number}: it is over the limit of {limit:,} characters")
                if "\0" in line:
                    raise UnicodeError
                yield line.removeprefix("\ufeff")

    def _passage(self, record: Any) -> Record:
        scored = _SCORED.get(self.purpose, ())
        if scored and isinstance(record, str):
            return Passage("", [Question(record.strip())])
        try:
            passage = record if isinstance(record, UserError) else layouts.passage_of(record, self.column, scored)
            too_long = isinstance(passage, Passage) and len(passage.context) > MAX_RECORD_CHARACTERS
            require(not too_long, f"the text is over the limit of {MAX_RECORD_CHARACTERS:,} characters")
            return passage
        except UserError as error:
            return error


@functools.lru_cache(maxsize=1)
def _whole_document(file: Input, kind: str, changed: int) -> list[Block]:
    """A run goes through its input more than once, and a book takes seconds to read."""
    if READERS[kind].takes_lines:
        return list(read_blocks(kind, file.lines(kind)))
    return list(read_blocks(kind, file.path, file.pages) if kind == "pdf" else read_blocks(kind, file.path))


def _question_line(line: str) -> Passage:
    """A dash is an empty question, where a blank line might be just a gap."""
    return Passage("", [Question("" if line == "-" else line)] if line else [])


@contextlib.contextmanager
def open_inputs(
    names: Sequence[str | Path],
    kind: str | None = None,
    column: str | None = None,
    encoding: str | None = None,
    pages: tuple[range, ...] | None = None,
) -> Iterator[list[Input]]:
    """The files behind some names. A folder stands for the documents in it, and "-" for standard input."""
    try:
        b"a".decode(encoding or "utf-8", errors="ignore")
    except LookupError as error:
        raise UserError(f"`encoding={encoding}` is unknown") from error
    with tempfile.TemporaryDirectory() as scratch:
        found = []
        unread: list[str] = []
        for number, name in enumerate(map(str, names)):
            path = Path(name)
            require(name == "-" or path.exists(), f"{name[:200]}: no such file or folder")
            if path.is_dir() and name != "-":
                documents, others = _folder(path)
                found += [(file, str(file)) for file in documents]
                unread += map(str, others)
            elif path.is_file() and name != "-":
                found.append((path, name))
            else:  # a pipe can be read only once
                with (
                    (Path(scratch) / str(number)).open("wb") as copy,
                    sys.stdin.buffer if name == "-" else path.open("rb") as pipe,
                ):
                    shutil.copyfileobj(pipe, copy)
                found.append((Path(copy.name), "standard input" if name == "-" else name))
        alone = len(found) == 1
        inputs = [Input(path, name, kind, column, encoding or "utf-8-sig", alone, pages=pages) for path, name in found]
        require(alone or not pages or any(file.suffix == ".pdf" for file in inputs), "`pages` is for a PDF")
        yield [replace(file, unread_beside=tuple(unread)) for file in inputs[:1]] + inputs[1:]


def _folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its documents in natural order, and its other files. Hidden files are neither."""
    if (folder / "corpus.jsonl").is_file() and (folder / "qrels").is_dir():  # a BEIR data set
        return [folder / "corpus.jsonl"], []
    wanted = {*itertools.chain(*SUFFIXES.values()), *_UNREAD}  # an unread document is an error, not just passed over
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    files.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path)))
    by_use = grouped(files, lambda path: Input(path, "").suffix in wanted)
    require(True in by_use, f"{folder}: there are no documents in it")
    return by_use[True], by_use.get(False, [])


def read_all(inputs: Iterable[Input], **changes: Any) -> list[Passage]:
    """Every passage of some files; the first bad record is an error. `changes` are to the fields of each `Input`."""
    passages = []
    for record in (record for file in inputs for record in replace(file, **changes).records()):
        if isinstance(record, UserError):
            raise record
        passages.append(record)
    return passages


def merge_rows(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Join neighbours that have the same text, as files with one question a row repeat it."""
    for _, group in itertools.groupby(passages, lambda passage: passage.context or object()):
        first, *rest = group
        yield replace(first, questions=[question for row in (first, *rest) for question in row.questions])


def answerable(passages: Sequence[Passage]) -> list[Passage]:
    """A data set without the questions that it marks as unanswerable."""
    return [replace(p, questions=[q for q in p.questions if not q.unanswerable]) for p in passages]
