"""Teach a generator's adapter to write quiz questions and wrong options, in about half an hour on two cores.

    python -m recipes.quiz ADAPTER OUTPUT

The same command resumes. Each written item is seen twice for its question and once for its options. FairytaleQA adds
why-questions on stories, and a little SQuAD keeps up the papers' two tasks.
"""

import random
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.common import articles, json_lines
from qg.export.formats import write_file
from qg.records import Passage, Question
from recipes.training import train
from recipes.written import is_held_out, written

SQUAD_PARAGRAPHS = 220
SETTINGS = "--task quiz --lora 16 --dropout 0 --precision int8 --batch-size 4 --accumulate 2 --epochs 1"
SETTINGS += " --learning-rate 6e-4 --warmup 0.03 --save-every 25"


def stories() -> list[Passage]:
    rows = [row for row in json_lines("stories/fairytaleqa-train.jsonl.gz") if row["question"].startswith("Why")]
    asked = [(row, row["answer"].rstrip(". ")) for row in rows if row["explicit"]]
    return [
        Passage(row["context"], [Question(row["question"], answer)], title=row["title"])
        for row, answer in asked
        if row["context"].count(answer) == 1
    ]


def squad() -> list[Passage]:
    """Every twentieth article stays out, as it did when the adapter was first trained."""
    kept = [article for number, article in enumerate(articles("squad/train-v2.0.json.gz")) if number % 20]
    chosen = random.Random(0).sample([p for article in kept for p in article["paragraphs"]], SQUAD_PARAGRAPHS)

    def question(qa: dict) -> Question:
        return Question(qa["question"], qa["answers"][0]["text"], qa["answers"][0]["answer_start"])

    return [Passage(p["context"], [question(qa) for qa in p["qas"] if qa["answers"]]) for p in chosen]


def main(adapter: str, output: str) -> None:
    items = [item for item in written() if item.passage.questions]
    training = [item.passage for item in items if not is_held_out(item.section)]
    again = [replace(p, questions=[replace(q, choices=()) for q in p.questions]) for p in training]
    parts = {
        "training": training + again + stories(),
        "validation": [item.passage for item in items if is_held_out(item.section)],
        "augment": squad(),
    }
    files = {name: Path(f"{output}-data", f"{name}.jsonl") for name in parts}
    for name, passages in parts.items():
        write_file(passages, "jsonl", files[name])
    data = [files["training"], "--validation", files["validation"], "--augment", files["augment"]]
    train(*data, "--model", adapter, "--output", output, *SETTINGS.split())


if __name__ == "__main__":
    main(*sys.argv[1:])
