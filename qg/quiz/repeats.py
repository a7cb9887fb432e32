"""Telling whether a question repeats one that is already kept, without comparing it with them all.

A repeat must share a word or a stretch of text with its original. So the kept questions are filed under those, and only
the few that turn up there are compared.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

from qg.quiz.likeness import SAME_WORDING, gist, gives_away, key_words, plain_words, same_answer, same_wording
from qg.records import Question
from qg.text import UNSPACED, overlap

STRETCH = 64  # characters


class Kept:
    def __init__(self) -> None:
        self._filed: defaultdict[Hashable, list[Question]] = defaultdict(list)

    def add(self, passage: int, question: Question) -> None:
        keys: list[Hashable] = [*_stretches(passage, question)]
        keys += [("answer", word) for word in key_words(question.answer or "")]
        keys += [("gist", word) for word in gist(question.question)]
        keys += [("asks", word) for word in plain_words(question.question) | _ideographs(question.question)]
        for key in keys:
            self._filed[key].append(question)

    def has_answer(self, answer: str) -> bool:
        others = self._under(("answer", word) for word in key_words(answer))
        return any(same_answer(answer, other.answer or "") for other in others)

    def repeats(self, passage: int, question: Question) -> str | None:
        """In what way the question repeats a kept one, if it does."""
        text, answer = question.question, question.answer or ""
        if any(overlap(question.span, other.span) for other in self._under(_stretches(passage, question))):
            return "place"
        if self.has_answer(answer):
            return "answer"
        # Two questions of the same wording cannot differ in all of so many words.
        enough = math.floor((1 - SAME_WORDING) * len(gist(text))) + 1
        if any(same_wording(text, other.question) for other in self._under(self._rarest("gist", gist(text), enough))):
            return "wording"
        # "Who found oxygen in 1774?" and "When did Priestley find oxygen?" are one fact, and answer each other.
        for other in self._under(self._rarest("asks", _ideographs(answer) or key_words(answer), 1)):
            if gives_away(other.question, answer) and gives_away(text, other.answer or ""):
                return "fact"
        return None

    def _under(self, keys: Iterable[Hashable]) -> Iterable[Question]:
        return (item for key in keys for item in self._filed.get(key, ()))

    def _rarest(self, kind: str, words: set[str], count: int) -> list[tuple[str, str]]:
        return sorted(((kind, word) for word in words), key=lambda key: len(self._filed.get(key, ())))[:count]


def _stretches(passage: int, question: Question) -> list[tuple[int, int]]:
    start, end = question.span
    return [(passage, number) for number in range(start // STRETCH, end // STRETCH + 1)]


def _ideographs(text: str) -> set[str]:
    return set(re.findall(f"[{UNSPACED}]", text))
