"""From file names to passages, one at a time. Every command reads its input through this file."""

import contextlib
import gzip
import itertools
import json
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from qg.defaults import MAX_JSON_CHARACTERS, MAX_JSON_DEPTH, MAX_RECORD_CHARACTERS
from qg.errors import UserError, require
from qg.reading import documents, layouts, spreadsheet, tables
from qg.records import Passage, Question

SUFFIXES = {
    "text": (".txt", ".text"),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm", ".xhtml"),
    "docx": (".docx",),
    "csv": (".csv", ".tsv"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
}
_UNREAD = (".pdf", ".doc", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".epub", ".parquet")
_DOCUMENTS = {"text": documents.plain, "markdown": documents.markdown, "html": documents.web_page}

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

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def records(self) -> Iterator[Record]:
        """The file's passages. A fault that ends the reading, as opposed to one bad record, is the last item."""
        empty = True
        try:
            with self.naming_errors():
                for place, item in self._read():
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
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{self.name}: {getattr(error, 'strerror', None) or error}") from error
        except UserError as error:
            raise UserError(f"{self.name}{',' if str(error).startswith('line') else ':'} {error}") from error

    def _read(self) -> Iterator[tuple[str, Record]]:
        kind = self._kind()
        if kind == "docx":
            return _paragraphs(documents.word_document(self.path), "paragraph")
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
            return self._json(lines)
        if self.purpose in _SCORED:
            return ((f"line {n}", _question_line(line.strip())) for n, line in enumerate(lines, 1))
        return _paragraphs(_DOCUMENTS[kind](lines), "line")

    def _open(self, mode: str, **options: Any) -> Any:
        with self.path.open("rb") as file:
            packed = file.read(2) == b"\x1f\x8b"
        return (gzip.open if packed else open)(self.path, mode, **options)

    def _kind(self) -> str:
        with self._open("rb") as file:
            start = file.read(2000).removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        require(
            not start.startswith(b"%pdf-") and self.suffix != ".pdf",
            "a PDF must be turned into text first: pdftotext FILE.pdf - | qg generate -",
        )
        require(self.suffix not in _UNREAD, f"{self.suffix} files are not read: save it as .docx, .txt or .csv")
        named = self.kind or next((kind for kind, suffixes in SUFFIXES.items() if self.suffix in suffixes), None)
        starts = {"json": rb'\{\s*"|\[\s*[{"]', "html": rb"<!doctype html|<html", "docx": rb"pk\x03\x04"}
        return named or next((kind for kind, pattern in starts.items() if re.match(pattern, start)), "text")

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

    def _json(self, lines: Iterator[str]) -> Iterator[tuple[str, Record]]:
        """JSON Lines or one JSON value: the content decides, since each is often saved under the other's suffix."""
        numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        head = list(itertools.islice(numbered, 2))
        whole = [bool(re.fullmatch(r'(?s)\{.*\}\s*|".*"\s*', line)) for _, line in head]
        # The first line may be the broken one.
        if len(head) == 2 and (whole[0] or (whole[1] and not head[0][1].rstrip().endswith(("[", "{", ",")))):
            for number, line in itertools.chain(head, numbered):
                for place, record in layouts.records(_parse(line, one_line=True)):
                    yield f"line {number}, {place}" if place else f"line {number}", self._passage(record)
        elif head:
            texts, size = ["\n" * (head[0][0] - 1)], 0
            for line in itertools.chain((line for _, line in head), lines):
                texts.append(line)
                size += len(line)
                require(size <= MAX_JSON_CHARACTERS, f"it is over {MAX_JSON_CHARACTERS:,} characters: use JSON Lines")
            for place, record in layouts.records(_parse("".join(texts), one_line=False)):
                yield place or (f"line {head[0][0]}" if len(head) == 1 else ""), self._passage(record)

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


def _question_line(line: str) -> Passage:
    """A dash is an empty question, where a blank line might be just a gap."""
    return Passage("", [Question("" if line == "-" else line)] if line else [])


def _parse(text: str, one_line: bool) -> Any:
    too_deep = UserError(f"the JSON is nested more than {MAX_JSON_DEPTH} levels deep")
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"column {error.pos + 1}" if one_line else f"line {error.lineno}, column {error.colno}"
        return UserError(f"broken JSON at {where} ({error.msg})")
    except RecursionError:
        return too_deep
    except ValueError as error:
        return UserError(f"broken JSON ({error})")
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [item for items in inner for item in items if isinstance(item, dict | list)]):
            return value
    return too_deep


def _paragraphs(blocks: Iterable[documents.Block], unit: str) -> Iterator[tuple[str, Record]]:
    """Paragraphs under their headings. A text of nothing but short lines has no headings: they are the text."""
    title, found = "", False
    short: list[documents.Block] = []
    for block in (block for block in blocks if block.text):
        if block.heading:
            title = block.text
            if not found:
                short.append(block)
        else:
            require(
                len(block.text) <= MAX_RECORD_CHARACTERS,
                f"{unit} {block.place}: it is over the limit of {MAX_RECORD_CHARACTERS:,} characters",
            )
            found = True
            yield f"{unit} {block.place}", Passage(block.text, title=title)
    if not found:
        yield from ((f"{unit} {block.place}", Passage(block.text)) for block in short)


@contextlib.contextmanager
def open_inputs(
    names: Sequence[str | Path], kind: str | None = None, column: str | None = None, encoding: str | None = None
) -> Iterator[list[Input]]:
    """The files behind some names. A folder stands for the documents in it, and "-" for standard input."""
    try:
        b"a".decode(encoding or "utf-8", errors="ignore")
    except LookupError as error:
        raise UserError(f"`encoding={encoding}` is unknown") from error
    with tempfile.TemporaryDirectory() as scratch:
        found = []
        for number, name in enumerate(map(str, names)):
            path = Path(name)
            require(name == "-" or path.exists(), f"{name[:200]}: no such file or folder")
            if path.is_dir() and name != "-":
                found += [(file, str(file)) for file in _folder(path)]
            elif path.is_file() and name != "-":
                found.append((path, name))
            else:  # a pipe can be read only once
                with (
                    (Path(scratch) / str(number)).open("wb") as copy,
                    sys.stdin.buffer if name == "-" else path.open("rb") as pipe,
                ):
                    shutil.copyfileobj(pipe, copy)
                found.append((Path(copy.name), "standard input" if name == "-" else name))
        yield [Input(path, name, kind, column, encoding or "utf-8-sig", len(found) == 1) for path, name in found]


def _folder(folder: Path) -> list[Path]:
    if (folder / "corpus.jsonl").is_file() and (folder / "qrels").is_dir():  # a BEIR data set
        return [folder / "corpus.jsonl"]
    wanted = {*itertools.chain(*SUFFIXES.values()), *_UNREAD}  # an unread document is reported, not passed over
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and Input(path, "").suffix in wanted
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    require(files, f"{folder}: there are no documents in it")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(path)))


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
