"""Stage 5: wrong options for multiple choice.

A good one is of the answer's kind, is not the answer in other words, and does not answer the question. They come from
the document first: figures of the same form, and the terms whose vectors are nearest to the answer's. A model writes
the rest. Each is then put to the judge, and doubt leaves an item short-answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from qg.language.english import content_words, is_english_document
from qg.quiz.candidate import CLAUSE_WORDS, CONTEXT_CHARACTERS
from qg.quiz.figures import comparable, figure_kind, figures, gap
from qg.quiz.likeness import gives_away, key_words, same_answer
from qg.quiz.wording import is_fragment
from qg.records import Passage, Question, Task, shuffled_choices
from qg.roles.cast import Roles
from qg.roles.picker import Pick
from qg.text import GAP, Span, grouped, neighbourhood, overlap, sentence_around, words
from qg.tokenizers.spelling import LOST

SIBLING_LIKENESS, SIBLING_WORTH = 0.55, 0.08  # the least cosine with the answer, and the least worth as an answer
NEARBY_PASSAGES = 30  # on each side, in which options are looked for
SPARE = 2  # options beyond those needed, since the judge may refuse some
_QUALIFIER = re.compile(r"^(?:(?:in|on|at|by|about|around|approximately|nearly|roughly|the|an?)\s+)+", re.IGNORECASE)


class Item(NamedTuple):
    passage: int
    context: str
    question: Question


class Option(NamedTuple):
    text: str
    sentence: str = ""  # in which the document has it; empty if the model wrote it


def add_options(passages: Sequence[Passage], count: int, roles: Roles, picks: Sequence[Pick] = ()) -> list[Passage]:
    """A document's passages, with `count` options on every question for which there are enough good ones."""
    items = [Item(n, p.context, _bare(q)) for n, p in enumerate(passages) for q in p.questions]
    by_passage, enough = grouped(picks, lambda pick: pick.passage), count - 1 + SPARE
    found = []
    for item in items:
        near = range(max(0, item.passage - NEARBY_PASSAGES), min(len(passages), item.passage + NEARBY_PASSAGES + 1))
        siblings = _siblings(item, passages, [pick for n in near for pick in by_passage.get(n, [])])
        found.append(_fitting(item, [*_like_figures(item, [passages[n].context for n in near]), *siblings])[:enough])
    if is_english_document(passages):
        lacking = [n for n, own in enumerate(found) if len(own) < enough]
        for n, written in zip(lacking, _written([items[n] for n in lacking], roles), strict=True):
            found[n] = _fitting(items[n], found[n] + written)[:enough]
    wrong = iter(zip(items, _not_answering(items, found, roles), strict=True))

    def with_options(question: Question) -> Question:
        item, own = next(wrong)
        choices = shuffled_choices(question.question, item.question.answer or "", own[: count - 1])
        return replace(item.question, choices=choices) if len(choices) == count else question

    return [replace(passage, questions=list(map(with_options, passage.questions))) for passage in passages]


def _bare(question: Question) -> Question:
    """ "in 1911" would stand out among bare years, so a figure loses such words."""
    bare = _QUALIFIER.sub("", question.answer or "")
    return replace(question, answer=bare, answer_start=question.span[1] - len(bare)) if figure_kind(bare) else question


def _like_figures(item: Item, texts: list[str]) -> list[Option]:
    """Dates and numbers show their kind by their form. The nearest in size is the most tempting."""
    answer = item.question.answer or ""
    if not (kind := figure_kind(answer)):
        return []
    found = [
        _option(text, span)
        for text in texts
        for span, own in figures(text, (0, len(text)))
        if own == kind and (kind != "number" or _counts_something(text, span))
    ]
    return sorted(found, key=lambda option: gap(option.text, answer))


def _counts_something(text: str, span: Span) -> bool:
    """The 360 of "Xbox 360" does not."""
    counted = re.match(r" ([a-z]+)", text[span[1] : span[1] + 30])
    is_in_a_name = re.search(r"\w [A-Z]\w* $", text[max(0, span[0] - 40) : span[0]])
    return bool(counted and content_words(counted[1]) and not is_in_a_name)


def _siblings(item: Item, passages: Sequence[Passage], picks: list[Pick]) -> Iterator[Option]:
    """The document's other terms, the nearest in meaning first."""
    answer = item.question.answer or ""
    own = [pick for pick in picks if pick.passage == item.passage and overlap(pick.span, item.question.span)]
    if not own or figure_kind(answer) or len(answer.split()) >= CLAUSE_WORDS:
        return
    right = max(own, key=lambda pick: pick.worth)
    others = [pick for pick in picks if pick.worth >= SIBLING_WORTH]
    likeness = (torch.stack([pick.meaning for pick in others]) @ right.meaning).tolist() if others else []
    for cosine, pick in sorted(zip(likeness, others, strict=True), key=lambda pair: -pair[0]):
        text = passages[pick.passage].context
        option = text[slice(*pick.span)]
        if cosine >= SIBLING_LIKENESS and len(option.split()) < CLAUSE_WORDS and not figure_kind(option):
            yield _option(text, pick.span)


def _option(text: str, span: Span) -> Option:
    return Option(text[slice(*span)], text[slice(*sentence_around(text, span, reach=400))])


def _written(items: list[Item], roles: Roles) -> list[list[Option]]:
    if not items:
        return []
    writer, fields = roles.option_writer, [{"question": item.question.question} for item in items]
    options = writer.options(Task.OPTIONS, {}, returns=3)
    written = writer.write(Task.OPTIONS, [(item.context, item.question.span) for item in items], options, fields)
    return [[Option(one["answer"]) for one in own] for own in written]


def _fitting(item: Item, options: list[Option]) -> list[Option]:
    """Those that may stand beside the answer, and beside each other."""
    answer, kept = item.question.answer or "", list[Option]()
    sentence = item.context[slice(*sentence_around(item.context, item.question.span))]
    for option in options:
        text = option.text
        is_unfit = is_fragment(text) or LOST in text or GAP in text or gives_away(item.question.question, text)
        stands_out = figure_kind(text) != figure_kind(answer) or not 0.3 < (len(text) + 10) / (len(answer) + 10) < 2.2
        # What shares the answer's sentence is too often a second right answer, or the answer's other name.
        is_beside = f" {' '.join(words(text))} " in f" {' '.join(words(sentence))} "
        clashes = any(_clash(text, other) for other in (answer, *(one.text for one in kept)))
        if not (is_unfit or stands_out or is_beside or clashes):
            kept.append(option)
        if len(kept) > 10:
            break
    return kept


def _clash(first: str, second: str) -> bool:
    """Two options cannot both be offered if they may mean the same or, as figures, cannot be compared."""
    if figure_kind(first) and figure_kind(second):
        return not comparable(first, second)
    ours, theirs = content_words(first), content_words(second)
    abbreviates = any(["".join(word[0] for word in a)] == b for a, b in ((ours, theirs), (theirs, ours)))
    a, b = ({word[:6] for word in key_words(text)} for text in (first, second))  # "metabolic" is "metabolism"
    return abbreviates or same_answer(first, second) or a <= b or b <= a


def _not_answering(items: list[Item], found: list[list[Option]], roles: Roles) -> list[list[str]]:
    """Ask each question of the text that its option stands in, with the right answer hidden so that it cannot win."""

    def asked(item: Item, option: Option) -> tuple[str, str]:
        text = (
            option.sentence or item.context[slice(*neighbourhood(item.context, item.question.span, CONTEXT_CHARACTERS))]
        )
        return item.question.question, text.replace(item.question.answer or "", "...")

    pairs = list(dict.fromkeys(asked(item, option) for item, own in zip(items, found, strict=True) for option in own))
    answers = {pair: answer.text_if_any for pair, answer in zip(pairs, roles.judge.find(pairs), strict=True)}
    return [
        [
            option.text
            for option in own
            if not (words(given := answers[asked(item, option)]) and same_answer(given, option.text))
        ]
        for item, own in zip(items, found, strict=True)
    ]
