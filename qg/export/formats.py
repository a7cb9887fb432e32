"""The output formats, and how one is chosen."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TextIO

from qg.errors import UserError, require
from qg.export import datasets, quizzes
from qg.files import writing
from qg.records import Passage


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    write: Callable[[Iterable[Passage], TextIO], None] | None  # None for the one that is a folder
    needs_answers: bool = False
    needs_offsets: bool = False


FORMATS = {
    "anki": Format((".anki", ".anki.txt"), quizzes.write_anki, needs_answers=True),
    "text": Format((".txt", ".text"), quizzes.write_text),
    "jsonl": Format((".jsonl", ".ndjson"), datasets.write_jsonl),
    "csv": Format((".csv",), quizzes.write_csv),
    "squad": Format((".json",), datasets.write_squad, needs_answers=True, needs_offsets=True),
    "beir": Format((".beir",), None),
    "gift": Format((".gift", ".gift.txt"), quizzes.write_gift),
    "html": Format((".html", ".htm"), quizzes.write_html, needs_answers=True),
}


def choose(name: str | None, output: Path | None) -> str:
    if not name and output:
        by_length = sorted(
            ((s, key) for key, one in FORMATS.items() for s in one.suffixes), key=lambda pair: -len(pair[0])
        )
        name = next((key for suffix, key in by_length if output.name.lower().endswith(suffix)), None)
        if not name:
            raise UserError(f"{output}: its suffix names no format: add `format` with one of {', '.join(FORMATS)}")
    require(output or name != "beir", "`format` beir writes a folder: name it with `output`")
    return name or "text"


def write_file(passages: Iterable[Passage], name: str, output: Path) -> None:
    write = FORMATS[name].write
    if write is None:
        datasets.write_beir(passages, output)
        return
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    with writing(output, "utf-8-sig" if name == "csv" else "utf-8") as file:
        write(passages, file)
