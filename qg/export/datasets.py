"""Training data: JSON Lines, SQuAD and BEIR. Each is written as a stream, whatever its size."""

import contextlib
import csv
import itertools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from qg.errors import require
from qg.files import writing
from qg.records import Passage

BEIR_FILES = ("corpus.jsonl", "queries.jsonl", "qrels/train.tsv")
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}  # legal in JSON, but some readers split at them


def json_line(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False)
    return (line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n"


class _Ids:
    """Ids for a format in which no two may be equal. Those that are given are kept, as far as they differ."""

    def __init__(self) -> None:
        self.used: set[str] = set()

    def take(self, given: str | None) -> str:
        id = given or f"q{len(self.used) + 1}"
        while id in self.used:
            id += f"-{len(self.used) + 1}"
        self.used.add(id)
        return id


def write_jsonl(passages: Iterable[Passage], file: TextIO) -> None:
    file.writelines(json_line(passage.to_json()) for passage in passages)


def write_squad(passages: Iterable[Passage], file: TextIO) -> None:
    ids = _Ids()
    file.write('{"version": "1.1", "data": [\n')
    for article, (title, group) in enumerate(itertools.groupby(passages, lambda passage: passage.title)):
        file.write(f'{"," if article else ""}{{"title": {json.dumps(title, ensure_ascii=False)}, "paragraphs": [\n')
        for paragraph, passage in enumerate(group):
            qas = []
            for q in passage.questions:
                require(
                    q.answer_start is not None,
                    f"{passage.source}: SQuAD needs an answer that is in the context, and {q.question[:50]!r} has none",
                )
                answers = [{"text": q.answer, "answer_start": q.answer_start}]
                qas.append({"id": ids.take(q.id), "question": q.question, "answers": answers})
            described = {key: value for key, value in passage.to_json().items() if key not in ("questions", "title")}
            file.write(("," if paragraph else "") + json_line(described | {"qas": qas}))
        file.write("]}\n")
    file.write("]}\n")


def write_beir(passages: Iterable[Passage], folder: Path) -> None:
    """Each question is a query whose one relevant document is its passage."""
    passage_ids, query_ids = _Ids(), _Ids()
    with contextlib.ExitStack() as stack:
        corpus, queries, qrels = (stack.enter_context(writing(folder / name)) for name in BEIR_FILES)
        judgements = csv.writer(qrels, delimiter="\t", lineterminator="\n")
        judgements.writerow(["query-id", "corpus-id", "score"])
        for passage in passages:
            id = passage_ids.take(passage.id)
            place = {key: value for key, value in passage.to_json().items() if key in ("headings", "page")}
            metadata = {"source": passage.source} | place
            corpus.write(json_line({"_id": id, "title": passage.title, "text": passage.context, "metadata": metadata}))
            for question in passage.questions:
                query = query_ids.take(question.id)
                queries.write(
                    json_line({"_id": query, "text": question.question, "metadata": {"answer": question.answer}})
                )
                judgements.writerow([query, id, 1])
