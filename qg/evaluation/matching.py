"""Which references a prediction is scored against. That is decided once, for all systems.

Each file is laid beside the first file of references (placing.py). If every question finds a reference question of its
own, it is scored against that. If any system chose for itself what to ask, then all are scored against all the
references of a passage, since scores under the two protocols cannot be compared.
"""

from collections.abc import Sequence
from typing import NamedTuple

from qg.errors import require
from qg.evaluation.placing import Placed, QuestionFile, References, place
from qg.records import Passage, Question
from qg.text import grouped, sentence_around


class Match(NamedTuple):
    prediction: Question
    references: list[str]
    unit: int  # the same number in every system for the same reference, so that systems can be paired
    passage: Passage  # the reference's
    question: Question  # the reference, or the prediction if that has none of its own


class Matching(NamedTuple):
    matches: list[Match]
    pooled: bool  # a prediction has all the references of its passage
    words: str  # what was done, with the counts


def match(
    systems: Sequence[QuestionFile], references: Sequence[QuestionFile], way: str | None = None
) -> list[Matching]:
    """Every system's matches. `way` is one of `placing.WAYS`, to overrule what the files suggest."""
    first = References(references[0])
    placed, further = ([place(file, first, way) for file in files] for files in (systems, references[1:]))
    pooled = any(file.way == "passage" for file in (*placed, *further))
    units = first.passages if pooled else first.questions
    texts = [[question.question for _, question in unit if question.question] for unit in units]
    for file in further:
        for unit, question in _at_units(file, first, pooled):
            if question.question:
                texts[unit].append(question.question)
    scored = [unit for unit, own in enumerate(texts) if own]

    results = []
    for system, file in zip(systems, placed, strict=True):
        given = grouped(_at_units(file, first, pooled), lambda item: item[0])
        matches = [
            Match(
                question, texts[unit], number, units[unit][0].passage, question if pooled else units[unit][0].question
            )
            for number, unit in enumerate(scored)
            for _, question in given.get(unit, [(unit, Question(""))])
        ]
        results.append(Matching(matches, pooled, _in_words(system, file.way, pooled, matches, sum(map(len, texts)))))
    return results


def _at_units(file: Placed, references: References, pooled: bool) -> list[tuple[int, Question]]:
    """A reference that was passed over gets an empty prediction, so that skipping the hard ones does not pay."""
    if file.way == "passage":
        return file.questions
    missed = set(range(len(references.questions))) - {at for at, _ in file.questions}
    found = file.questions + [
        (at, Question("")) for at in sorted(missed) if references.questions[at][0].question.question
    ]
    return [(references.passage_of[at], question) for at, question in found] if pooled else found


def _in_words(system: QuestionFile, way: str, pooled: bool, matches: list[Match], references: int) -> str:
    written = sum(1 for passage in system.passages for question in passage.questions if question.question)
    empty = sum(1 for match in matches if not match.prediction.question)
    against = "all the references of its passage" if pooled else "its own reference"
    words = f"{system.name}: {written:,} predictions met {references:,} references by {way}"
    words += f", and each is scored against {against}"
    if empty:
        words += f"; {empty:,} missing or empty, and scored 0"
    if left_out := written + empty - len(matches):
        words += f"; {left_out:,} left out, since the reference is empty or unanswerable"
    return words + "."


def by_sentence(matching: Matching) -> Matching:
    """QG-Bench's protocol: the first prediction for each source sentence, against all of that sentence's references."""
    require(
        all(m.question.answer_start is not None and m.passage.context for m in matching.matches)
        and not matching.pooled,
        "`group_by_sentence` needs a prediction for each reference, and references with contexts and answer offsets",
    )
    groups = grouped(
        matching.matches, lambda m: (m.passage.context, sentence_around(m.passage.context, m.question.span)[0])
    )
    matches = [
        group[0]._replace(references=[text for one in group for text in one.references], unit=unit)
        for unit, group in enumerate(groups.values())
    ]
    words = f"{matching.words} Then the first for each of {len(matches):,} sentences took all of that sentence's."
    return Matching(matches, False, words)
