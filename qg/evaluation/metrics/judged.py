"""Scores that need no references: what the judge makes of each question. Passages are the unit of resampling."""

from collections.abc import Callable, Sequence

import numpy as np

from qg.evaluation.metrics.scores import Scores
from qg.evaluation.metrics.spans import answer_match
from qg.records import Answer, Passage

Answers = Sequence[Sequence[Answer]]  # for each passage, for each question

ANSWERABLE = 0.5
CONFIDENCES: dict[str, Callable[[Answer], float]] = {
    "product": lambda answer: answer.confidence,
    "sum": lambda answer: answer.confidence_sum,
}


def share_above(answers: Answers, kind: str, threshold: float, judge: str) -> Scores:
    """Table 2 of Megela et al."""
    rows = [(sum(CONFIDENCES[kind](answer) > threshold for answer in own), len(own)) for own in answers]
    return Scores(
        f"share above threshold|start and end probability: {kind}|judge:{judge}", np.array(rows, dtype=np.float64)
    )


def round_trip(passages: Sequence[Passage], answers: Answers, judge: str, exact: bool) -> Scores:
    """Does the judge find the answer that the question was written for?"""
    rows = []
    for passage, own in zip(passages, answers, strict=True):
        pairs = [(answer, q) for answer, q in zip(own, passage.questions, strict=True) if q.answer]
        rows.append(
            (
                sum(answer_match(a.text, [q.answer or "", *q.other_answers])[0 if exact else 1] for a, q in pairs),
                len(pairs),
            )
        )
    return Scores(f"round trip|{'exact match' if exact else 'F1'}|judge:{judge}", np.array(rows, dtype=np.float64))


def distinct_answerable(answers: Answers, judge: str) -> Scores:
    """Per passage, the most questions that are answered with confidence at spans that do not overlap."""
    counts = []
    for own in answers:
        count = reached = 0
        # Taking the span that ends first leaves the most room for the rest.
        for start, end in sorted((a.span for a in own if a.confidence > ANSWERABLE), key=lambda span: span[1]):
            if start >= reached:
                count, reached = count + 1, end
        counts.append((count, 1))
    signature = f"distinct answerable questions per passage|product>{ANSWERABLE}|judge:{judge}"
    return Scores(signature, np.array(counts, dtype=np.float64), lambda sums: sums[..., 0] / sums[..., 1])
