"""What each training task learns from a passage.

An `Item` is one unit of the data, such as a question. It becomes token ids only when its step comes, so a large data
set starts at once, each rank tokenises only its own share, and a corruption is drawn anew in every epoch.
"""

import functools
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from qg.records import Passage, Question, Task
from qg.roles.prompter import Prompter
from qg.roles.windows import SpanSettings, fits_window, windows
from qg.text import overlap, sentences
from qg.tokenizers.tokenizer import Tokenizer
from qg.training.corruptions import infill, unspace

UNTITLED_SHARE = 0.25  # of quiz questions are learned without their heading, since plain text has none
OBJECTIVES = 2  # post-training has two; every other task uses the first


class Example(NamedTuple):
    source: list[int]
    target: list[int]  # tokens or, for span QA, the positions of the answer's first and last token
    objective: int = 0  # each objective's loss is a mean over its own targets, and the means are added
    second_start: int = 0  # span QA: where the context starts in the source


class Item(NamedTuple):
    size: int  # roughly, in characters: items of like size share a step
    examples: Callable[[random.Random], list[Example]]


class Seq2SeqItems:
    """The items of the generating tasks. `tally` counts the questions that cannot be used."""

    def __init__(self, prompters: dict[Task, Prompter], end: int, tally: Counter[str]) -> None:
        self.prompters, self.end, self.tally = prompters, end, tally

    def of(self, passage: Passage) -> Iterator[Item]:
        makers = {Task.QUESTIONS: self._lists, Task.ANSWER_AWARE: self._answer_aware, Task.ANSWERS: self._answers}
        makers |= {Task.QUIZ: self._quiz, Task.OPTIONS: self._options}
        for name, prompter in self.prompters.items():
            yield from makers[name](prompter, passage)

    def _lists(self, prompter: Prompter, passage: Passage) -> Iterator[Item]:
        """All of a paragraph's questions in one target; a long paragraph's go with the piece that answers them."""
        pieces = prompter.pieces(passage.context)
        groups: list[list[str]] = [[] for _ in pieces]
        for question in passage.questions:
            if question.answer is None and len(pieces) > 1:
                self.tally["skipped: no answer says which part of a long context it is about"] += 1
            elif self.fits(prompter, question):
                at = question.answer_start or 0
                groups[max(i for i, (start, _) in enumerate(pieces) if start <= at or i == 0)].append(question.question)
        for (start, end), group in zip(pieces, groups, strict=True):
            for texts in self._within_window(prompter, list(dict.fromkeys(group))):
                yield self._item(
                    end - start, prompter, functools.partial(prompter.whole, passage.context[start:end]), texts
                )

    def _within_window(self, prompter: Prompter, texts: list[str]) -> list[list[str]]:
        if len(texts) > 1 and len(prompter.target(texts, self.end)) > prompter.window:
            return self._within_window(prompter, texts[::2]) + self._within_window(prompter, texts[1::2])
        return [texts] if texts else []

    def _answer_aware(self, prompter: Prompter, passage: Passage) -> Iterator[Item]:
        for question in passage.questions:
            if self.fits(prompter, question, counted=Task.QUESTIONS not in self.prompters):
                source = functools.partial(prompter.around, passage.context, question.span)
                yield self._item(len(passage.context), prompter, source, [question.question])

    def _answers(self, prompter: Prompter, passage: Passage) -> Iterator[Item]:
        """For each sentence, the spans that people asked about."""
        questions = sorted(
            (q for q in passage.questions if self.fits(prompter, q, counted=False)), key=lambda q: q.span
        )
        for sentence in sentences(passage.context):
            inside = [q for q in questions if overlap(q.span, sentence) == len(q.answer or "")]
            for texts in self._within_window(prompter, list(dict.fromkeys(q.answer or "" for q in inside))):
                source = functools.partial(prompter.around, passage.context, inside[0].span)
                yield self._item(sentence[1] - sentence[0], prompter, source, texts)

    def _quiz(self, prompter: Prompter, passage: Passage) -> Iterator[Item]:
        def examples(question: Question, generator: random.Random) -> list[Example]:
            title = "" if generator.random() < UNTITLED_SHARE else passage.title
            source = prompter.around(passage.context, question.span, title=title)
            return [Example(source, prompter.target([question.question], self.end))]

        for question in passage.questions:
            if self.fits(prompter, question):
                yield Item(min(len(passage.context), 4 * prompter.window), functools.partial(examples, question))

    def _options(self, prompter: Prompter, passage: Passage) -> Iterator[Item]:
        for q in passage.questions:
            wrong = [choice for choice in q.choices if choice != q.answer]
            if wrong and self.fits(prompter, q, counted=False):
                source = functools.partial(prompter.around, passage.context, q.span, question=q.question)
                yield self._item(len(q.question) + 2 * len(q.answer or "") + 150, prompter, source, wrong)

    def _item(self, size: int, prompter: Prompter, source: Callable[[], list[int]], texts: list[str]) -> Item:
        return Item(size, lambda _: [Example(source(), prompter.target(texts, self.end))])

    def fits(self, prompter: Prompter, question: Question, counted: bool = True) -> bool:
        """Neither a question nor an answer is ever cut short. A prompt may hold one twice, beside some context."""
        limit = prompter.room // 2 - 2
        texts = (question.question, unspace(question.question), question.answer or "")
        fits = all(len(text.encode()) < limit or len(prompter.encode(text)) < limit for text in texts)
        self.tally["skipped: the question or its answer is too long for the window"] += counted and not fits
        return fits

    def post_training(self, passage: Passage, mask: int, objectives: Sequence[str]) -> Iterator[Item]:
        """Park et al.: from a context and a damaged question, write the question."""
        prompter = self.prompters[Task.POST_TRAIN]

        def examples(question: Question, generator: random.Random) -> list[Example]:
            damaged = {
                "infilling": infill(prompter.encode(question.question), mask, generator),
                "spacing": prompter.encode(unspace(question.question)),
            }
            target = prompter.target([question.question], self.end)
            near = (question.answer_start or 0,) * 2  # a long context is cut round the answer, which is not marked
            found = []
            for objective, name in enumerate(objectives):
                context = prompter.around(passage.context, near, reserve=len(damaged[name]) + 1)
                opening = context[:-1] if context[-1] == self.end else context
                found.append(Example([*opening, *damaged[name], self.end], target, objective))
            return found

        for question in passage.questions:
            if self.fits(prompter, question):
                yield Item(len(passage.context), functools.partial(examples, question))


def span_items(passage: Passage, tokenizer: Tokenizer, settings: SpanSettings, tally: Counter[str]) -> Iterator[Item]:
    """One example for each window. A window without the whole answer points at its first token, meaning "no answer"."""

    def examples(question: Question, _: random.Random) -> list[Example]:
        context = tokenizer.encode_with_offsets(passage.context)
        answer = [i for i, span in enumerate(context.spans) if question.answer and overlap(span, question.span)]
        found = []
        for window in windows(tokenizer, question.question, context, settings):
            inside = answer and answer[0] in window.tokens and answer[-1] in window.tokens
            shift = window.offset - window.tokens.start
            found.append(
                Example(window.ids, [answer[0] + shift, answer[-1] + shift] if inside else [0, 0], 0, window.offset)
            )
        return found

    for question in passage.questions:
        if fits_window(tokenizer, question.question, settings):
            yield Item(len(passage.context), functools.partial(examples, question))
        else:
            tally["skipped: the question is too long for the window"] += 1
