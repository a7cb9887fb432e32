"""Wrong options for multiple choice, taken from the same document as the answer.

A good wrong option is of the answer's kind, is not the answer in other words, and does not answer the question.
Dates and numbers show their kind by their form. Names and phrases do not, so an instruction-following model is asked.
"""

import bisect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from qg.data.faults import gives_away, same_answer
from qg.data.layouts import shuffled_choices
from qg.data.spotting import figure_kind, spots
from qg.english import content_words, is_english
from qg.judge import Judge
from qg.records import Passage, Question
from qg.search.options import SearchOptions
from qg.text import Span, sentence_around, sentences
from qg.writer import Writer

KINDS = {
    "name": (
        "person",
        "city",
        "country",
        "region",
        "river",
        "mountain",
        "organization",
        "building",
        "ship",
        "language",
        "event",
        "book",
        "nationality",
    ),
    "phrase": (
        "substance",
        "animal",
        "plant",
        "food",
        "body part",
        "disease",
        "tool",
        "profession",
        "process",
        "place",
        "color",
    ),
}
NEAREST = 40  # spots considered for one question
_QUALIFIER = re.compile(r"^(?:(?:in|on|at|by|about|around|approximately|nearly|roughly|the|an?)\s+)+", re.IGNORECASE)


class Option(NamedTuple):
    text: str
    form: str  # a figure's kind, "name" or "phrase"
    sentence: str
    place: int  # in the document


class ChoiceMaker:
    def __init__(self, judge: Judge, sorter: Callable[[], Writer]) -> None:
        """`sorter` gives the model that tells kinds apart; it is called only if a name or a phrase needs it."""
        self.judge, self.sorter = judge, sorter

    def add(self, passages: Sequence[Passage], count: int) -> list[Passage]:
        """One document's passages, with `count` options on every question for which there are enough good ones."""
        offsets = [0]
        for passage in passages:
            offsets.append(offsets[-1] + len(passage.context))
        stock: dict[str, list[Option]] = {}
        for passage, offset in zip(passages, offsets, strict=False):
            for option in _options(passage.context, offset):
                stock.setdefault(option.form, []).append(option)
        self._kinds: dict[str, str | None] = {}
        self._english = is_english(passage.context[:2000] for passage in passages[:50])
        return [
            replace(
                passage,
                questions=[self._with_choices(q, passage.context, offset, stock, count) for q in passage.questions],
            )
            for passage, offset in zip(passages, offsets, strict=False)
        ]

    def _with_choices(
        self, question: Question, context: str, offset: int, stock: dict[str, list[Option]], count: int
    ) -> Question:
        if not question.answer or question.answer_start is None:
            return question
        # "in 1911" would stand out among bare years, so the item's answer loses such words.
        bare = _QUALIFIER.sub("", question.answer)
        item = replace(question, answer=bare, answer_start=question.span[1] - len(bare))
        sentence = sentence_around(context, item.span)
        form = figure_kind(bare) or _form(context, sentence, item.span)
        if form is None:
            return question
        right = Option(bare, form, context[slice(*sentence)], offset + item.span[0])
        candidates = [
            option for option in _nearest(stock.get(form, []), right.place) if _may_stand_beside(option, right, item)
        ]
        if form in KINDS and (len(candidates) < count - 1 or not self._english or not self._sort([right])[0]):
            return question
        wrong: list[str] = []
        for at in range(0, len(candidates), 2 * count):
            batch = candidates[at : at + 2 * count]
            if form in KINDS:
                batch = [o for o, kind in zip(batch, self._sort(batch), strict=True) if kind == self._kinds[right.text]]
            for option in self._not_answering(item.question, batch, right):
                if not any(same_answer(option.text, other) for other in wrong):
                    wrong.append(option.text)
            if len(wrong) >= count - 1:
                return replace(item, choices=shuffled_choices(item.question, bare, wrong[: count - 1]))
        return question

    def _sort(self, options: list[Option]) -> list[str | None]:
        """Each option's kind, or None if it is of none that makes good options."""
        if new := [option for option in options if option.text not in self._kinds]:
            prompts = [
                f'{_clip(o.sentence, o.text)}\nWhat is "{o.text}" here?\nOPTIONS:\n- '
                + "\n- ".join([*KINDS[o.form], "something else"])
                for o in new
            ]
            sorter = self.sorter()
            replies = sorter.complete(
                [sorter.speller.simplify(p) for p in prompts], SearchOptions(max_length=5), markup=False
            )
            for option, (reply,) in zip(new, replies, strict=True):
                self._kinds[option.text] = reply.text.lower() if reply.text.lower() in KINDS[option.form] else None
        return [self._kinds[option.text] for option in options]

    def _not_answering(self, question: str, options: list[Option], right: Option) -> list[Option]:
        """Ask the question of each option's own sentence, with the right answer hidden so that it cannot win."""
        answers = self.judge.answer((question, option.sentence.replace(right.text, "...")) for option in options)
        return [o for o, a in zip(options, answers, strict=True) if not (a.text_if_any and same_answer(a.text, o.text))]


def _options(context: str, offset: int) -> Iterator[Option]:
    for sentence in sentences(context):
        for (start, end), form in sorted(spots(context, sentence)):
            near = context[max(sentence[0], start - 400) : min(sentence[1], end + 400)]
            yield Option(context[start:end], form, near, offset + start)


def _form(context: str, sentence: Span, answer: Span) -> str | None:
    """Whether an answer is one name or one short phrase. Lists and clauses have no kind to match."""
    text = context[slice(*answer)]
    if kinds := [kind for span, kind in spots(context, sentence) if span == answer]:
        return kinds[0]
    return "phrase" if text.islower() and content_words(text) == text.split() and len(text.split()) <= 3 else None


def _nearest(options: list[Option], place: int) -> list[Option]:
    at = bisect.bisect(options, place, key=lambda option: option.place)
    near = sorted(options[max(0, at - 4 * NEAREST) : at + 4 * NEAREST], key=lambda option: abs(option.place - place))
    different: dict[str, Option] = {}
    for option in near:
        different.setdefault(option.text.lower(), option)
    return list(different.values())[:NEAREST]


def _may_stand_beside(option: Option, right: Option, item: Question) -> bool:
    if same_answer(option.text, right.text) or gives_away(item.question, option.text):
        return False
    if option.form not in KINDS:
        return _value(option.text) != _value(right.text)
    initials = ["".join(word[0] for word in content_words(text)) for text in (option.text, right.text)]
    related = set(content_words(option.text)) & set(content_words(right.text))
    # In the answer's own sentence, another of its kind is too often a second right answer, or its other name.
    return not (
        related
        or option.text in right.sentence
        or initials[0] == right.text.lower()
        or initials[1] == option.text.lower()
    )


def _value(figure: str) -> list[str]:
    """The same for "twelve" and "12", and for "3 May" and "May 3rd"."""
    small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
    numbers = {
        word: str(n) for n, word in enumerate([*small, "sixteen", "seventeen", "eighteen", "nineteen", "twenty"])
    }
    numbers |= {word: str(10 * n) for n, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)}
    plain = re.sub(r"(?<=\d)(?:,|st|nd|rd|th)|%|per ?cent", "", figure.lower())
    return sorted(numbers.get(word, word) for word in plain.split())


def _clip(sentence: str, text: str, reach: int = 120) -> str:
    at = sentence.find(text)
    return sentence[max(0, at - reach) : at + len(text) + reach]
