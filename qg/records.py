"""The values that pass between qg's parts and reach its users."""

from dataclasses import dataclass, field
from typing import Any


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

    @property
    def span(self) -> tuple[int, int]:
        assert self.answer is not None and self.answer_start is not None
        return self.answer_start, self.answer_start + len(self.answer)

    def to_json(self) -> dict[str, Any]:
        always = {key: getattr(self, key) for key in ("question", "answer", "answer_start", "confidence")}
        return always | {key: getattr(self, key) for key in ("id", "choices") if getattr(self, key)}


@dataclass(frozen=True)
class Passage:
    """A piece of text and the questions about it."""

    context: str
    questions: list[Question] = field(default_factory=list)
    id: str = ""
    title: str = ""  # the article or heading that it stands under
    source: str = ""  # the file, and the place in it
    judge: str = ""  # the model that filtered the questions, if one did

    def to_json(self) -> dict[str, Any]:
        always = {"id": self.id, "context": self.context, "questions": [q.to_json() for q in self.questions]}
        return always | {key: getattr(self, key) for key in ("title", "source", "judge") if getattr(self, key)}

    @staticmethod
    def from_json(value: dict[str, Any]) -> "Passage":
        questions = [Question(**item | {"choices": tuple(item.get("choices", ()))}) for item in value["questions"]]
        return Passage(**{**value, "questions": questions})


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
