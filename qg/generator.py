"""`Generator`: the one object that most programs need. It picks the task, and loads each model when needed."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from qg import defaults
from qg.errors import PassageError, UserError, check_types, require
from qg.quiz.options import add_options
from qg.quiz.pipeline import Explain, make_quiz
from qg.quiz.request import Request, search_options
from qg.reading.layouts import passage_of
from qg.records import Hypothesis, Passage, Question, Task, located
from qg.roles.cast import Roles
from qg.roles.judge import Judge
from qg.roles.writer import Writer
from qg.tokenizers.spelling import LOST

PASSAGES_AT_ONCE = 256

Text = str | Passage | Mapping[str, Any]  # the last is a record, as in a JSON file


class Generator:
    def __init__(
        self,
        model: str | os.PathLike[str] = defaults.GENERATOR,
        precision: str = "auto",
        device: str | None = None,
        judge: str | os.PathLike[str] = defaults.JUDGE,
        template: str | None = None,
    ) -> None:
        """`model` and `judge` are hub names or folders. `template` is the prompt of a model that qg does not know."""
        self.writer = Writer(model, precision, device)
        self.roles = Roles(self.writer, judge, precision)
        if template is not None:
            require(isinstance(template, str), f"`template` must be text, not {template!r:.50}")
            self.writer.use_template(template)

    @property
    def judge(self) -> Judge:
        return self.roles.judge

    def complete(self, prompts: Iterable[str], markup: bool = False, **options: Any) -> list[list[Hypothesis]]:
        """The bare model: for each prompt, its best hypotheses. `options` are the fields of `SearchOptions`.

        With `markup`, control tokens such as <hl> in a prompt count as tokens; without it they are text.
        """
        given = _listed(prompts)
        for number, prompt in enumerate(given, 1):
            require(isinstance(prompt, str), f"prompt {number} must be text, not {prompt!r:.50}")
        return self.writer.complete(given, search_options(options), markup)

    def generate(
        self,
        texts: Text | Iterable[Text],
        questions: int = 5,
        task: Task | str | None = None,
        total: int | None = None,
        choices: int | None = None,
        min_confidence: float = defaults.MIN_CONFIDENCE,
        language: str | None = None,
        **decoding: Any,
    ) -> list[Passage]:
        """Each text with up to `questions` questions, in the texts' order.

        With `total` or `choices` the texts are one document: `total` replaces `questions` with one count for all of
        it, and `choices` gives each question that many options where the document has them. `decoding` changes the
        task's own search options.
        """
        request = self.settle(
            Request(questions, cast(Task | None, task), total, choices, min_confidence, language, decoding)
        )
        passages = []
        for number, text in enumerate(_listed(texts), 1):
            try:
                passage = _as_passage(text)
                passages.append(self.check(replace(passage, id=passage.id or str(number)), request))
            except UserError as error:
                raise UserError(f"text {number}: {error}") from error
        return self.fulfil(request, passages)

    def settle(self, request: Request) -> Request:
        """The request with its task filled in, if this model can do it."""
        task = request.task or self.writer.default_task
        require(
            task != Task.POST_TRAIN, f"{self.writer.name} is only post-trained: fine-tune it with `task=answer-aware`"
        )
        if task != Task.PAIRS:
            self.writer.prompter(task)
        writes = self.writer.prompts.keys() & {Task.ANSWER_AWARE, Task.QUESTIONS}
        require(writes, f"{self.writer.name} was not trained to write questions")
        return replace(request, task=task)

    def check(self, passage: Passage, request: Request) -> Passage:
        """The passage as a settled request needs it. A `PassageError` says why it cannot be used."""
        text = passage.context
        require(text.strip(), "the text is empty", PassageError)
        self.writer.check_language(text, request.language)
        if request.task == Task.PAIRS:
            self.judge.check_language(text, request.language)
            self._check_has_words(text)
        if request.task != Task.ANSWER_AWARE:
            return passage
        answered = passage.questions and all(q.answer or q.unanswerable for q in passage.questions)
        require(answered, "`task=answer-aware` needs answers, and one is missing: try `task=pairs`", PassageError)
        given = [located(q, text, guess=False) for q in passage.questions if q.answer]
        for question in given:
            fits = self.writer.prompter(Task.ANSWER_AWARE).fits(text, question.span)
            require(fits, f"the answer {question.answer!s:.30}... is too long for the model's window", PassageError)
        return replace(passage, questions=given)

    def _check_has_words(self, text: str) -> None:
        """A gene's letters or a base64 picture are passed over inside a text, but may be all that there is."""
        longest = max(re.finditer(r"[!-~]{200,}", text), key=lambda run: len(run[0]), default=None)
        if longest and 2 * len(longest[0]) > len(text) and Task.ANSWER_AWARE in self.writer.prompts:
            require(
                self.writer.prompter(Task.ANSWER_AWARE).fits(text, longest.span()),
                f"it is mostly one word of {len(longest[0]):,} characters, which is too long for the model's window",
                PassageError,
            )

    def fulfil(self, request: Request, passages: list[Passage], explain: Explain | None = None) -> list[Passage]:
        """The work itself, for a settled request and checked passages."""
        if request.task == Task.PAIRS:
            size = len(passages) + 1 if request.per_document else PASSAGES_AT_ONCE
            parts = (passages[at : at + size] for at in range(0, len(passages), size))
            return [result for part in parts for result in make_quiz(part, request, self.roles, explain)]
        results = []
        for at in range(0, len(passages), PASSAGES_AT_ONCE):
            results += self._unchecked(passages[at : at + PASSAGES_AT_ONCE], request)
        return add_options(results, request.choices, self.roles) if request.choices else results

    def _unchecked(self, passages: Sequence[Passage], request: Request) -> list[Passage]:
        """The papers' two tasks: what the model writes, with no judge."""
        if request.task == Task.QUESTIONS:
            written = self.writer.questions_about([p.context for p in passages], request.questions, request.decoding)
        else:
            answers = [(p.context, q.span) for p in passages for q in p.questions]
            texts = iter(self.writer.questions_for(answers, request.decoding))
            written = [
                [Question(next(texts), q.answer, q.answer_start, id=q.id) for q in p.questions] for p in passages
            ]
        return [
            replace(passage, judge="", questions=[_without_lost(question) for question in own])
            for passage, own in zip(passages, written, strict=True)
        ]


def _listed(given: Any) -> list[Any]:
    """One thing stands for a list of one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) else [given]


def _as_passage(text: Any) -> Passage:
    if isinstance(text, str | Mapping):
        return passage_of(text if isinstance(text, str) else {str(key): value for key, value in text.items()}, None)
    require(isinstance(text, Passage), f"it must be text, a Passage or a dict with a context, not {text!r:.50}")
    require(isinstance(text.context, str), f"its context must be text, not {text.context!r:.50}")
    is_list = isinstance(text.questions, list | tuple) and all(isinstance(q, Question) for q in text.questions)
    require(is_list, "its questions must be a list of Question")
    for question in text.questions:
        check_types(replace(question, question=question.question or ""))
    return text


def _without_lost(question: Question) -> Question:
    """An unknown token that no word of the passage accounts for is left out."""
    return replace(question, question=" ".join(question.question.replace(LOST, "").split()))
