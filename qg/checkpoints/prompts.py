"""How a model is asked to do a task, and how it replies. A checkpoint carries these in its qg.json."""

import re
from dataclasses import dataclass, field
from typing import Any

from qg.records import Task
from qg.tokenizers.tokenizer import Tokenizer

SLOVAK_DECODING = {"beams": 20, "length_penalty": 0.3, "no_repeat_ngram": 3, "max_length": 128}
KOREAN_DECODING = {"beams": 5, "max_length": 100}
FIELDS = ("context", "left", "answer", "sentence", "nearby", "right", "title", "question")
QUIZ_WINDOW = 144  # tokens: a quiz question needs its sentence and the few before, and each token costs time
SEPARATOR, HIGHLIGHT = "<sep>", "<hl>"

FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Prompt:
    """`template` may use {context}; or, round an {answer} or the {sentence} that holds it, {left} and {right}.

    {nearby} is that sentence and the one before, which tells a model who "he" is. {title} is the passage's heading.
    """

    template: str
    separator: str | None = None  # between the items of a list: a control token or plain text
    item: str = "{question}"  # how one item of the output is laid out
    decoding: dict[str, Any] = field(default_factory=dict)
    window: int | None = None  # the most source tokens, if fewer than the model can read

    @property
    def fields(self) -> set[str]:
        return set(FIELD.findall(self.template))

    @property
    def markers(self) -> list[str]:
        """The control tokens that the task needs."""
        return list(dict.fromkeys(re.findall(r"<[\w/]+>", f"{self.template} {self.separator}")))


def mask_token(tokenizer: Tokenizer) -> str:
    """BART's own mask, or the first of T5's."""
    return "<extra_id_0>" if "<extra_id_0>" in tokenizer.controls and "<mask>" not in tokenizer.controls else "<mask>"


def own_prompts(name: Task, layout: str, tokenizer: Tokenizer, window: int) -> dict[Task, Prompt]:
    """The prompts that qg teaches a model when it is trained for a task."""
    joint = "<unused0>" if "<unused0>" in tokenizer.controls else SEPARATOR  # the Korean paper's choice for KoBART
    marked = f"generate question for: {{answer}} context: {{left}}{HIGHLIGHT} {{answer}}{HIGHLIGHT}{{right}}"
    paper = f"{{context}}{joint}{{answer}}"
    tasks = {
        Task.QUESTIONS: Prompt(
            f"generate questions: {{context}}{SEPARATOR}", SEPARATOR, decoding=SLOVAK_DECODING, window=window
        ),
        Task.ANSWER_AWARE: Prompt(paper if layout == "paper" else marked, decoding=KOREAN_DECODING, window=window),
        Task.ANSWERS: Prompt(
            "extract answers: {sentence}", SEPARATOR, "{answer}", {"beams": 3, "max_length": 48}, window
        ),
    }
    if name == Task.QUIZ:
        quiz = marked.replace("generate question", "write a quiz question").replace(
            "context:", "topic: {title} context:"
        )
        options = "write wrong answers to: {question} right answer: {answer} context: {sentence}"
        return {
            Task.QUIZ: Prompt(quiz, decoding={"beams": 4, "max_length": 64}, window=min(window, QUIZ_WINDOW)),
            Task.OPTIONS: Prompt(options, SEPARATOR, "{answer}", {"beams": 3, "max_length": 96}, window),
        }
    if name == Task.POST_TRAIN:
        return {name: Prompt(f"{{context}}{joint}", window=window)}
    return tasks if name == Task.PAIRS else {name: tasks[name]}
