"""Train the critic, in about ten minutes on two cores, and print its AUC on the labels that are held out.

    python -m recipes.critic OUTPUT

Most of its data is `qg-quiz`'s own questions, model-labelled. To those come written items, as they are and spoiled.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import qg
from benchmarks.common import print_table
from qg import defaults
from qg.files import write_text
from qg.records import Passage, Question
from qg.roles.critic import as_input
from recipes.training import train
from recipes.written import LABELS, is_held_out, written

SOUND = ("keep", "trivial")
WRITTEN_ITEMS = 800
SETTINGS = "--task span-qa --lora 8 --dropout 0 --precision int8 --batch-size 8 --epochs 1 --learning-rate 3e-4"


def spoiled(question: Question, passage: Passage, generator: random.Random) -> Iterator[Question]:
    """The item made false in each way that suits it."""
    text, answer, start = question.question, question.answer, question.answer_start
    flipped = re.sub(r" not\b|n't\b", "", text, count=1)
    flipped = (
        flipped
        if flipped != text
        else re.sub(r"\b(is|are|was|were|can|must|may) (?=\w+ed\b)", r"\1 not ", text, count=1)
    )
    without_condition = text.replace(" unless ", " if ").replace(" before ", " after ")
    names = set(re.findall(r"(?<=[a-z,] )(?:[A-Z][a-z]+|\d+)\b", passage.context))
    asked, others = sorted(name for name in names if name in text), sorted(name for name in names if name not in text)
    swapped = text.replace(generator.choice(asked), generator.choice(others)) if asked and others else text
    yield from (
        Question(changed, answer, start) for changed in (flipped, without_condition, swapped) if changed != text
    )
    if rest := [other for other in passage.questions if other.answer not in (answer, *text.split())]:
        other = generator.choice(rest)
        yield Question(text, other.answer, other.answer_start)


def row(question: Question, context: str, is_sound: bool) -> dict:
    asked, near = as_input(question.question, question.answer, context, question.span)
    return {"context": near, "question": asked, "answers": [question.answer] if is_sound else []}


def labelled(held_out: bool) -> list[tuple[Question, str, str]]:
    items = (item for item in written(LABELS) if is_held_out(item.section) == held_out)
    return [
        (q, item.passage.context, mark)
        for item in items
        for q, mark in zip(item.passage.questions, item.marks, strict=True)
    ]


def training_rows() -> list[dict]:
    """The labelled ones come twice."""
    generator = random.Random(0)
    rows = [row(question, context, label in SOUND) for question, context, label in labelled(held_out=False)] * 2
    good = [(q, item.passage) for item in written() if not is_held_out(item.section) for q in item.passage.questions]
    for question, passage in generator.sample(good, WRITTEN_ITEMS):
        rows.append(row(question, passage.context, True))
        if bad := list(spoiled(question, passage, generator)):
            rows.append(row(generator.choice(bad), passage.context, False))
    return rows


def auc(good: list[float], bad: list[float]) -> float:
    """How often a good item scores above a bad one."""
    return sum((a > b) + (a == b) / 2 for a in good for b in bad) / len(good) / len(bad)


def report(model: str) -> None:
    items = labelled(held_out=True)
    clauses = [(q.question, context, q.span) for q, context, _ in items]
    scorers = {
        "critic": qg.Critic(model).score_placed([(q.question, q.answer, context, q.span) for q, context, _ in items]),
        "the judge's probability for the answer": [answer.confidence for answer in qg.Judge().weigh(clauses)],
    }
    rows = []
    for name, scores in scorers.items():
        by_label = {
            label: [s for s, item in zip(scores, items, strict=True) if item[2] == label]
            for label in (*SOUND, "unclear", "false")
        }
        sound = by_label["keep"] + by_label["trivial"]
        against_the_rest = auc(sound + by_label["unclear"], by_label["false"])
        rows.append([name, len(items), against_the_rest, auc(sound, by_label["unclear"] + by_label["false"])])
    print_table(["Scorer", "Items", "AUC, false items", "AUC, false or unclear"], rows)


def main(output: str) -> None:
    parts = {
        "training": training_rows(),
        "validation": [row(q, text, mark in SOUND) for q, text, mark in labelled(True)[:32]],
    }
    files = {name: Path(f"{output}-data", f"{name}.jsonl") for name in parts}
    for name, rows in parts.items():
        write_text(files[name], "".join(json.dumps(one) + "\n" for one in rows))
    train(
        files["training"],
        "--validation",
        files["validation"],
        "--model",
        defaults.JUDGE,
        "--output",
        output,
        *SETTINGS.split(),
    )
    report(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
