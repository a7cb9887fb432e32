"""The values that pass between qg's parts and reach its users."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from qg.errors import PassageError, require
from qg.files import fingerprint
from qg.text import Span, occurrences


class Task(StrEnum):
    PAIRS = "pairs"  # questions with checked answers. A model is trained for it on the next three
    QUESTIONS = "questions"  # from a passage to questions, as in the Slovak paper
    ANSWER_AWARE = "answer-aware"  # from an answer in a passage to its question, as in the Korean paper
    ANSWERS = "answers"  # from a sentence to the spans worth asking for
    QUIZ = "quiz"  # from an answer under its heading to a question that a teacher would set
    OPTIONS = "options"  # from a question and its answer to wrong options. It is trained with the one before
    POST_TRAIN = "post-train"  # from a damaged question to the whole one
    SPAN_QA = "span-qa"  # from a question to its answer's place: the judge's


GENERATION_TASKS = (Task.PAIRS, Task.QUESTIONS, Task.ANSWER_AWARE)
TRAINING_TASKS = (*GENERATION_TASKS, Task.QUIZ, Task.POST_TRAIN, Task.SPAN_QA)


@dataclass(frozen=True)
class Question:
    """A question, with whatever is known of its answer. `answer_start` counts characters of the context."""

    question: str
    answer: str | None = None
    answer_start: int | None = None
    confidence: float | None = None
    id: str | None = None
    choices: tuple[str, ...] = ()  # the options of a multiple-choice item, the answer among them
    other_answers: tuple[str, ...] = ()  # further answers that a data set accepts
    unanswerable: bool = False
    quality: float | None = None  # the critic's score, if one read it

    @property
    def span(self) -> tuple[int, int]:
        assert self.answer is not None and self.answer_start is not None
        return self.answer_start, self.answer_start + len(self.answer)

    def to_json(self) -> dict[str, Any]:
        always = {key: getattr(self, key) for key in ("question", "answer", "answer_start", "confidence")}
        return always | {key: getattr(self, key) for key in ("id", "choices", "quality") if getattr(self, key)}


@dataclass(frozen=True)
class Passage:
    """A piece of text and the questions about it."""

    context: str
    questions: list[Question] = field(default_factory=list)
    id: str = ""
    title: str = ""  # the article or heading that it stands under
    source: str = ""  # the file, and the place in it
    judge: str = ""  # the model that filtered the questions, if one did
    headings: tuple[str, ...] = ()  # all that it stands under in a document, the highest first
    page: int | None = None  # in a PDF
    role: str = ""  # in a document: body, list, table row, glossary entry or summary
    terms: tuple[Span, ...] = ()  # those that are bold or defined in `context`

    @property
    def citation(self) -> str:
        """Where a reader finds it: "Cells > Osmosis, page 12"."""
        return ", ".join(filter(None, [" > ".join(self.headings), f"page {self.page}" if self.page else ""]))

    def to_json(self) -> dict[str, Any]:
        always = {"id": self.id, "context": self.context, "questions": [q.to_json() for q in self.questions]}
        described = ("title", "source", "judge", "headings", "page", "role", "terms")
        return always | {key: getattr(self, key) for key in described if getattr(self, key)}

    @staticmethod
    def from_json(value: dict[str, Any]) -> "Passage":
        questions = [Question(**item | {"choices": tuple(item.get("choices", ()))}) for item in value["questions"]]
        tuples = {"headings": tuple(value.get("headings", ())), "terms": tuple(map(tuple, value.get("terms", ())))}
        return Passage(**{**value, **tuples, "questions": questions})


@dataclass(frozen=True)
class Hypothesis:
    """One output of the bare model. Its score is the summed log-probability over length ** penalty."""

    text: str
    score: float
    tokens: tuple[int, ...]


@dataclass(frozen=True)
class Answer:
    """The span of a context that the judge finds most likely."""

    text: str
    start: int
    start_probability: float
    end_probability: float
    no_answer: float  # the confidence that the judge gives to "the context does not say"

    @property
    def confidence(self) -> float:
        return self.start_probability * self.end_probability

    @property
    def confidence_sum(self) -> float:
        """The Slovak paper's score, from 0 to 2."""
        return self.start_probability + self.end_probability

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @property
    def text_if_any(self) -> str:
        """The answer as SQuAD 2.0 wants it: empty where "no answer" is the likelier."""
        return self.text if self.confidence >= self.no_answer else ""


def shuffled_choices(question: str, answer: str, wrong: Sequence[str]) -> tuple[str, ...]:
    """The options in an order that gives nothing away, and is the same each time."""
    return tuple(sorted({answer, *wrong}, key=lambda option: fingerprint([question, option])))


def located(question: Question, context: str, guess: bool = True) -> Question:
    """The question with its answer at a true offset: the given one, else the nearest or the first occurrence.

    Without `guess`, a wrong offset is mended only if the answer occurs just once.
    """
    answer, start = question.answer, question.answer_start
    if answer is None or (start is not None and start >= 0 and context.startswith(answer, start)):
        return question
    if not (places := occurrences(context, answer)):
        raise PassageError(f"the answer {answer[:60]!r} is not in its context")
    require(
        guess or start is None or len(places) == 1,
        f"the answer {answer[:60]!r} is not at offset {start}, but at {places[:5]}",
        PassageError,
    )
    start = min(places, key=lambda place: abs(place - (question.answer_start or 0)))
    return replace(question, answer=context[start : start + len(answer)], answer_start=start)
