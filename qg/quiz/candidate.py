"""What passes from stage to stage: a possible question, with all that has happened to it."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from qg.records import Answer, Question
from qg.text import Span

CONTEXT_CHARACTERS = 900  # round a sentence, for the writer and the judge: an ordinary paragraph is read whole
CLAUSE_WORDS = 5


def with_plain_spaces(text: str) -> str:
    """The same offsets, but a line break or a no-break space is the plain space that the models were trained on."""
    return re.sub(r"[^\S\n ]|(?<!\n)(?<!\n\r)\n(?!\r?\n)", " ", text)


class Sentence(NamedTuple):
    document: int  # the passages that share one count of questions are a document
    passage: int  # of that document
    span: Span
    region: int  # each region of a document should give one question


@dataclass(frozen=True)
class Candidate:
    sentence: Sentence
    text: str  # of the whole passage; all spans count its characters
    window: Span  # the part of it that the models read
    english: bool  # its document is
    span: Span | None  # the answer to ask for. A model that takes no answers has none
    question: str = ""
    title: str = ""  # of its passage
    worth: float | None = None  # of asking for that answer, if a picker chose it
    verdict: Answer | None = None  # the judge's answer
    quality: float | None = None  # the critic's score
    history: tuple[str, ...] = ()
    dropped: str | None = None  # the name of the check that it failed

    def then(self, event: str, **changes: Any) -> "Candidate":
        return replace(self, history=(*self.history, event), **changes)

    def drop(self, reason: str) -> "Candidate":
        return self.then(f"dropped: {reason}", dropped=reason)

    @property
    def context(self) -> str:
        return self.text[slice(*self.window)]

    @property
    def intended(self) -> str:
        return self.text[slice(*self.span)] if self.span else ""

    @property
    def answer_span(self) -> Span:
        """The judge's. It may stop inside a word, as in "100 °" for "100 °C", and then the intended end counts."""
        assert self.verdict
        start, end = self.verdict.span
        if self.span and self.span[0] < end < self.span[1] and self.text[end].isalnum():
            end = self.span[1]
        return start, end

    @property
    def merit(self) -> float:
        """What it is ranked by, once it has passed."""
        assert self.verdict
        if self.worth is None:
            return self.verdict.confidence
        return self.worth**0.5 * (self.verdict.confidence if self.quality is None else self.quality**2)

    @property
    def is_clause(self) -> bool:
        """The picker's answer is longer than the judge's usually are, as the answer to why or how is."""
        return self.worth is not None and len(self.intended.split()) >= CLAUSE_WORDS

    @property
    def pair(self) -> Question:
        assert self.verdict
        start, end = self.answer_span
        return Question(self.question, self.text[start:end], start, self.verdict.confidence, quality=self.quality)
