"""`Generator`: the one object that most programs need. It picks the task, and loads each model when needed."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from qg import defaults
from qg.choices import ChoiceMaker
from qg.data.layouts import located
from qg.errors import UserError, require
from qg.judge import Judge
from qg.pairs import PairMaker
from qg.records import Hypothesis, Passage, Question
from qg.search.options import SearchOptions
from qg.tokenizers.spelling import LOST
from qg.writer import Writer

PASSAGES_AT_ONCE = 256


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
        self._judge, self._precision, self._device = judge, precision, device
        if template is not None:
            self.writer.use_template(template)

    @functools.cached_property
    def judge(self) -> Judge:
        return Judge(self._judge, self._precision, self._device)

    @functools.cached_property
    def _sorter(self) -> Writer:
        own = self.writer.name in (defaults.SORTER, defaults.SORTER.partition("@")[0])
        return self.writer if own else Writer(defaults.SORTER, self._precision, self._device)

    def complete(self, prompts: Iterable[str], markup: bool = False, **options: Any) -> list[list[Hypothesis]]:
        """The bare model: for each prompt, its best hypotheses. `options` are the fields of `SearchOptions`.

        With `markup`, control tokens such as <hl> in a prompt count as tokens; without it they are text.
        """
        return self.writer.complete(
            [prompts] if isinstance(prompts, str) else list(prompts), SearchOptions(**options), markup
        )

    def generate(
        self,
        texts: str | Iterable[str | Passage],
        questions: int = 5,
        task: str | None = None,
        total: int | None = None,
        choices: int | None = None,
        min_confidence: float = defaults.MIN_CONFIDENCE,
        **decoding: Any,
    ) -> list[Passage]:
        """Each text with up to `questions` questions, in the texts' order.

        With `total` or `choices` the texts are one document: `total` replaces `questions` with one count for all of
        it, and `choices` gives each question that many options where the document has them. `decoding` changes the
        task's own search options.
        """
        task = self.choose_task(task, total, choices)
        require(questions >= 1 and (total is None or total >= 1), "the number of questions must be at least 1")
        require(
            choices is None or 2 <= choices <= defaults.MAX_CHOICES,
            f"--choices must be from 2 to {defaults.MAX_CHOICES}",
        )
        require(0 <= min_confidence <= 1, "--min-confidence must be from 0 to 1")
        check, passages = self.checker(task), []
        for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1):
            passage = Passage(text) if isinstance(text, str) else text
            try:
                passages.append(check(replace(passage, id=passage.id or str(number))))
            except UserError as error:
                raise UserError(f"text {number}: {error}") from error
        if total:
            results = PairMaker(self.writer, self.judge, decoding, min_confidence).make([passages], total)
        else:
            results = []
            for at in range(0, len(passages), PASSAGES_AT_ONCE):
                results += self._each(passages[at : at + PASSAGES_AT_ONCE], task, questions, min_confidence, decoding)
        return ChoiceMaker(results, self.judge, lambda: self._sorter).add(choices) if choices else results

    def choose_task(self, task: str | None, total: int | None = None, choices: int | None = None) -> str:
        task = task or ("pairs" if total or choices else self.writer.default_task)
        require(task != "post-train", f"{self.writer.name} is only post-trained: fine-tune it with --task answer-aware")
        require(
            task in defaults.GENERATION_TASKS, f"--task {task} is unknown: use {', '.join(defaults.GENERATION_TASKS)}"
        )
        require(task == "pairs" or not total, "--total works with --task pairs only")
        require(task != "questions" or not choices, "--choices needs answers: use --task pairs")
        if task != "pairs":
            self.writer.prompter(task)
        return task

    def checker(self, task: str) -> Callable[[Passage], Passage]:
        """A function that gives a passage as the task needs it, or raises the error that says why it cannot be used."""
        return functools.partial(self._check, task, [self.writer, self.judge] if task == "pairs" else [self.writer])

    def _check(self, task: str, readers: list[Writer | Judge], passage: Passage) -> Passage:
        require(passage.context.strip(), "the text is empty")
        for reader in readers:
            reader.check_script(passage.context)
        if task != "answer-aware":
            return passage
        given = [located(q, passage.context, guess=False) for q in passage.questions if q.answer]
        answered = passage.questions and all(q.answer or q.unanswerable for q in passage.questions)
        require(answered, "--task answer-aware needs answers, and one is missing: try --task pairs")
        for question in (question for question in given if len(question.answer or "") > 100):
            self.writer.prompter(task).around(passage.context, question.span)
        return replace(passage, questions=given)

    def _each(
        self, passages: Sequence[Passage], task: str, count: int, least: float, decoding: dict[str, Any]
    ) -> list[Passage]:
        if task == "pairs":
            return PairMaker(self.writer, self.judge, decoding, least).make([[passage] for passage in passages], count)
        if task == "questions":
            written = self.writer.questions_about([passage.context for passage in passages], count, decoding)
        else:
            texts = iter(
                self.writer.questions_for([(p.context, q.span) for p in passages for q in p.questions], decoding)
            )
            written = [
                [Question(next(texts), q.answer, q.answer_start, id=q.id) for q in p.questions] for p in passages
            ]
        return [
            replace(
                passage,
                judge="",
                questions=[_without_lost(q) for q in own],
            )
            for passage, own in zip(passages, written, strict=True)
        ]


def _without_lost(question: Question) -> Question:
    """An unknown token that no word of the passage accounts for is left out."""
    return replace(question, question=" ".join(question.question.replace(LOST, "").split()))
