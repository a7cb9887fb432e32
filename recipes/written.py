"""The items in recipes/questions/ and labels/, as passages. A language model wrote or labelled each by reading it.

A line of a file is one passage with its items; a passage with none deserves no question. A textbook's passage is named
by its book, section and line, and any other holds its own text, which a language model wrote too. An answer is an
offset, a length and a checksum, by which it is found again if the reader comes to space the passage differently.
"""

import functools
import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.common import json_lines
from qg.reading.blocks import Block
from qg.reading.markdown import read_markdown
from qg.reading.outline import outlined
from qg.records import Passage, Question

QUESTIONS, LABELS = (Path(__file__).parent / name for name in ("questions", "labels"))
HELD_OUT = 14  # one section in so many is never trained on, so that settings can be chosen on it


class Written(NamedTuple):
    section: str
    passage: Passage
    marks: list[Any]  # of each question: its importance from 1 to 3 or, if a generator wrote it, its label


def is_held_out(section: str) -> bool:
    return zlib.crc32(section.encode()) % HELD_OUT == 0


@functools.cache
def sections(book: str) -> dict[str, str]:
    return {section["id"]: section["markdown"] for section in json_lines(f"textbooks/{book}.jsonl.gz")}


@functools.lru_cache(maxsize=4)
def blocks(book: str, section: str) -> list[Block]:
    return list(outlined(read_markdown(sections(book)[section].splitlines(keepends=True))))


def written(folder: Path = QUESTIONS) -> Iterator[Written]:
    for path in sorted(folder.glob("*.jsonl")):
        for record in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            for passage in _passages(record):
                questions = [_question(item, passage.context) for item in record["items"]]
                if None not in questions:
                    passage = replace(passage, questions=questions)
                    yield Written(
                        record["section"],
                        passage,
                        [item.get("importance") or item["label"] for item in record["items"]],
                    )
                    break
            else:
                raise LookupError(
                    f"{path.name}: {record['section']}, line {record.get('line')} is no longer read as it was"
                )


def _passages(record: dict[str, Any]) -> list[Passage]:
    """Those that a record may mean: one line of a source can hold several blocks."""
    if "text" in record:
        return [Passage(record["text"], title=record["title"])]
    found = [b for b in blocks(f"train-{record['book']}", record["section"]) if b.place == f"line {record['line']}"]
    found.sort(key=lambda block: -len(block.text))
    return [Passage(b.text, title=b.headings[-1] if b.headings else "", terms=b.terms) for b in found]


def _question(item: dict[str, Any], text: str) -> Question | None:
    start, length, checksum = (item["answer"][key] for key in ("start", "length", "crc"))
    for at in sorted(range(len(text)), key=lambda at: abs(at - start)):
        if zlib.crc32((answer := text[at : at + length]).encode()) == checksum:
            return Question(item["question"], answer, at, choices=(answer, *item["wrong"]) if "wrong" in item else ())
    return None
