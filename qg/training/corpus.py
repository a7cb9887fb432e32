"""Training data made fit for use: answers put at their true offsets, and a validation set cut off by article."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from qg.errors import UserError
from qg.files import fingerprint
from qg.records import Passage, Task, located

VALIDATION_SHARE = 0.1
VALIDATION_QUESTIONS = 500  # enough to choose a checkpoint by, however large the data


def clean(records: Iterable[Passage], task: Task, tally: Counter[str]) -> list[Passage]:
    """One passage for each text, with the questions that the task can use. `tally` counts what became of the others."""
    passages: dict[str, Passage] = {}
    for record in records:
        passage = passages.setdefault(record.context, replace(record, questions=[]))
        for question in record.questions:
            if not question.question or not record.context.strip():
                tally["skipped: the question or its context is blank"] += 1
            elif question.unanswerable and task != Task.SPAN_QA:
                tally["skipped: unanswerable"] += 1
            elif (
                question.answer is None and not question.unanswerable and task not in (Task.QUESTIONS, Task.POST_TRAIN)
            ):
                tally["skipped: no answer is given"] += 1
            else:
                try:
                    placed = located(question, record.context)
                except UserError:
                    tally["skipped: the answer is not in its context"] += 1
                    continue
                if question.answer_start not in (None, placed.answer_start):
                    tally["repaired: the answer was at another offset"] += 1
                passage.questions.append(placed)
    return [passage for passage in passages.values() if passage.questions]


def split_by_article(passages: list[Passage]) -> tuple[list[Passage], list[Passage]]:
    """Training and validation passages with no article in both. Without two titles, each passage is an article."""
    titled = len({passage.title for passage in passages}) > 1
    names = [(titled and passage.title) or passage.context for passage in passages]
    sizes: Counter[str] = Counter()
    for name, passage in zip(names, passages, strict=True):
        sizes[name] += len(passage.questions)
    wanted = min(VALIDATION_SHARE * sizes.total(), VALIDATION_QUESTIONS)
    # The order is a hash, not the seed's, so that runs with different seeds are judged on the same articles.
    order = sorted(sizes, key=lambda name: (sizes[name] > 2 * wanted and sizes[name], fingerprint(name)))
    held: set[str] = set()
    for name in order[:-1]:
        if wanted > 0:
            held.add(name)
            wanted -= sizes[name]
    pairs = list(zip(names, passages, strict=True))
    return [p for name, p in pairs if name not in held], [p for name, p in pairs if name in held]
