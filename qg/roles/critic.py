"""The critic: is an item true to its text, and clear?

It is a span model like the judge, trained on a generator's own mistakes. It is shown the question with its answer, and
points at that answer if the item is sound, and at "no answer" if it is not.
"""

import math
import os
from collections.abc import Iterable

from qg import defaults
from qg.errors import require
from qg.roles.judge import Judge
from qg.text import Span, nearest_to, neighbourhood, occurrences, sentence_around

CONTEXT_CHARACTERS = 350  # beside the answer's sentence


class Critic:
    def __init__(
        self, model: str | os.PathLike[str] = defaults.CRITIC, precision: str = "auto", device: str | None = None
    ) -> None:
        self._reader = Judge(model, precision, device)

    def score(self, items: Iterable[tuple[str, str, str]], language: str | None = None) -> list[float]:
        """For each (question, answer, context), a number from 0 to 1. `language` overrules the one detected."""
        placed = []
        for number, item in enumerate(items, 1):
            is_item = isinstance(item, tuple | list) and len(item) == 3 and all(isinstance(part, str) for part in item)
            require(is_item, f"item {number} must be a question, an answer and a context, all text, not {item!r:.60}")
            self._reader.check_language(item[2], language)
            placed.append((*item, _likeliest_place(*item)))
        return self.score_placed(placed)

    def score_placed(self, items: list[tuple[str, str, str, Span | None]]) -> list[float]:
        """`score`, for text that has been checked, with where each answer stands in its context if it does."""
        found = self._reader.find([as_input(*item) for item in items])
        return [1 - math.sqrt(answer.no_answer) for answer in found]  # that is the product of two like probabilities


def as_input(question: str, answer: str, context: str, span: Span | None) -> tuple[str, str]:
    """What the model reads, in training as in use."""
    near = neighbourhood(context, sentence_around(context, span), CONTEXT_CHARACTERS) if span else (0, len(context))
    return f"{question} Answer: {answer}", context[slice(*near)]


def _likeliest_place(question: str, answer: str, context: str) -> Span | None:
    """Of the answer's places, the one whose sentence has most of the question's words."""
    spans = [(at, at + len(answer)) for at in occurrences(context, answer)[:50]] if answer.strip() else []
    return nearest_to(question, context, spans)[0][0] if spans else None
