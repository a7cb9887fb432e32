"""Stage 5: wrong options for multiple choice, taken from the same document as the answer.

A good wrong option is of the answer's kind, is not the answer in other words, and does not answer the question.
Dates and numbers show their kind by their form. Names and phrases do not, so an instruction-following model is asked;
it is often wrong, so only its confident answers count. Doubt leaves an item short-answer.
"""

import bisect
import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from qg.language.english import content_words, is_english_document
from qg.quiz.figures import comparable, figure_kind, gap
from qg.quiz.likeness import gives_away, same_answer
from qg.quiz.mentions import mentions
from qg.records import Passage, Question, shuffled_choices
from qg.roles.cast import Roles
from qg.roles.judge import Judge
from qg.roles.writer import Writer
from qg.search.options import SearchOptions
from qg.text import Span, sentence_around, sentences, words

# The kinds that make good options, each with the words by which a question asks for one.
KINDS = {
    "name": {
        "person": "who whom whose",
        "city": "where city town capital",
        "country": "where country nation",
        "region": "where region area state province",
        "river": "river",
        "company": "who company firm manufacturer",
    },
    "phrase": {
        "chemical": "chemical gas substance element compound acid pigment",
        "metal": "metal element",
        "animal": "animal bird fish insect",
        "plant": "plant crop tree",
        "food": "food eat",
        "organ": "organ",
        "disease": "disease illness",
        "profession": "profession job occupation trade",
    },
}
# These are offered too, to draw off whatever is none of the above.
OTHER_KINDS = {
    "name": ("language", "group", "thing", "idea", "time"),
    "phrase": ("process", "object", "idea", "action", "place"),
}
SURE = 0.8  # the probability that the model must give to a kind
NEAREST = 48  # options considered for one question
_QUALIFIER = re.compile(r"^(?:(?:in|on|at|by|about|around|approximately|nearly|roughly|the|an?)\s+)+", re.IGNORECASE)


class Option(NamedTuple):
    text: str
    form: str  # a figure's kind, "name" or "phrase"
    before: str  # the rest of its sentence
    after: str
    place: int  # in the document

    @property
    def sentence(self) -> str:
        return self.before + self.text + self.after


def add_options(passages: Sequence[Passage], count: int, roles: Roles) -> list[Passage]:
    """A document's passages, with `count` options on every question for which there are enough good ones."""
    stock = _Stock(passages, roles.judge, lambda: roles.sorter)
    return [
        replace(passage, questions=[stock.item(q, passage.context, offset, count) for q in passage.questions])
        for passage, offset in zip(passages, stock.offsets, strict=False)
    ]


class _Stock:
    def __init__(self, passages: Sequence[Passage], judge: Judge, sorter: Callable[[], Writer]) -> None:
        """A document's possible options. `sorter` gives the model that tells the kinds of names and phrases."""
        self.judge, self.sorter = judge, sorter
        self.english = is_english_document(passages)
        self.offsets = [0, *itertools.accumulate(len(passage.context) for passage in passages)]
        self.stock: dict[str, list[Option]] = {}
        for passage, offset in zip(passages, self.offsets, strict=False):
            for sentence in sentences(passage.context):
                for span, form in sorted(mentions(passage.context, sentence)):
                    self.stock.setdefault(form, []).append(_option(passage.context, sentence, span, form, offset))
        self._kinds: dict[str, str | None] = {}

    def item(self, question: Question, context: str, offset: int, count: int) -> Question:
        # "in 1911" would stand out among bare years, so the item's answer loses such words.
        bare = _QUALIFIER.sub("", question.answer or "")
        item = replace(question, answer=bare, answer_start=question.span[1] - len(bare))
        sentence = sentence_around(context, item.span)
        form = figure_kind(bare) or dict(mentions(context, sentence)).get(item.span)
        if form not in self.stock or form == "words" or (form in KINDS and not self.english):
            return question
        right = _option(context, sentence, item.span, form, offset)
        options = [o for o in _nearest(self.stock[form], right.place) if _may_stand_beside(o, right, item.question)]
        if len(options) < count - 1 or (form in KINDS and not self._is_asked_for(right, item.question)):
            return question
        if form not in KINDS:
            options.sort(key=lambda option: gap(option.text, bare))  # the nearest figure is the most tempting
        wrong: list[str] = []
        for at in range(0, min(len(options), NEAREST), 2 * count):
            batch = options[at : at + 2 * count]
            if form in KINDS:
                batch = [o for o, kind in zip(batch, self._sort(batch), strict=True) if kind == self._kinds[bare]]
            for option in self._not_answering(item.question, batch, right):
                if not any(_clash(option.text, other, form) for other in wrong):
                    wrong.append(option.text)
            if len(wrong) >= count - 1:
                return replace(item, choices=shuffled_choices(item.question, bare, wrong[: count - 1]))
        return question

    def _is_asked_for(self, right: Option, question: str) -> bool:
        """The question must agree with the model on the answer's kind."""
        said = {word.removesuffix("s") for word in words(question)} | set(words(question))
        asked = [kind for kind, cues in KINDS[right.form].items() if said.intersection(cues.split())]
        return bool(asked) and self._sort([right])[0] in asked

    def _sort(self, options: list[Option]) -> list[str | None]:
        """Each option's kind. A name is shown in its sentence; a phrase alone, since the topic would mislead."""
        sorter, new = self.sorter(), [option for option in options if option.text not in self._kinds]
        prompts = [
            (f"{o.before[-80:]}{o.text}{o.after[:80]} " if o.form == "name" else "")
            + f'Which category does "{o.text}" belong to? OPTIONS: - '
            + " - ".join([*KINDS[o.form], *OTHER_KINDS[o.form]])
            for o in new
        ]
        search = SearchOptions(max_length=4, length_penalty=0)
        replies = sorter.complete([sorter.speller.simplify(prompt) for prompt in prompts], search, markup=False)
        for option, (reply,) in zip(new, replies, strict=True):
            sure = reply.text in KINDS[option.form] and math.exp(reply.score) >= SURE
            self._kinds[option.text] = reply.text if sure else None
        return [self._kinds[option.text] for option in options]

    def _not_answering(self, question: str, options: list[Option], right: Option) -> list[Option]:
        """Ask the question of each option's own sentence, with the right answer hidden so that it cannot win."""
        answers = self.judge.find([(question, option.sentence.replace(right.text, "...")) for option in options])
        return [o for o, a in zip(options, answers, strict=True) if not (a.text_if_any and same_answer(a.text, o.text))]


def _option(context: str, sentence: Span, span: Span, form: str, offset: int) -> Option:
    start, end = span
    before, after = context[max(sentence[0], start - 400) : start], context[end : min(sentence[1], end + 400)]
    return Option(context[start:end], form, before, after, offset + start)


def _nearest(options: list[Option], place: int) -> list[Option]:
    at = bisect.bisect(options, place, key=lambda option: option.place)
    different: dict[str, Option] = {}
    for option in sorted(options[max(0, at - 200) : at + 200], key=lambda option: abs(option.place - place)):
        different.setdefault(option.text.lower(), option)
    return list(different.values())


def _may_stand_beside(option: Option, right: Option, question: str) -> bool:
    if _clash(option.text, right.text, right.form) or gives_away(question, option.text):
        return False
    if option.text in right.sentence:  # too often a second right answer, or the answer's other name
        return False
    if option.form in KINDS:
        # A name that is built differently stands out, and is often a title or a larger place that holds the answer.
        alike = option.form == "phrase" or _build(option) == _build(right)
        return alike and not set(content_words(option.text)) & set(words(question))
    # A bare number must count something: the 360 of "Xbox 360" does not.
    counted = re.match(r" ([a-z]+)", option.after)
    counts = counted and content_words(counted[1]) and not re.search(r"\w [A-Z]\w* $", option.before)
    return option.form != "number" or bool(counts)


def _build(name: Option) -> tuple[bool, ...]:
    return " " in name.text, " of " in name.text, len(name.text) < 4, name.before.lower().endswith("the ")


def _clash(first: str, second: str, form: str) -> bool:
    """Two options cannot both be offered if they may mean the same or, as figures, cannot be compared."""
    if form not in KINDS:
        return not comparable(first, second)
    ours, theirs = content_words(first), content_words(second)
    abbreviates = any(["".join(word[0] for word in a)] == b for a, b in ((ours, theirs), (theirs, ours)))
    return abbreviates or bool({word[:4] for word in ours} & {word[:4] for word in theirs})  # "Greece" and "Greek" too
