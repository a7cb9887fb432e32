"""A quiz that someone wrote or edited, made ready for another format: one right option, and the answer's sentence."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from qg.errors import UserError, require
from qg.reading.inputs import answerable, merge_rows
from qg.records import Passage, Question
from qg.text import nearest_to, occurrences

MOST_PLACES = 50  # an answer that stands in a text more often than this says nothing about where it is from


def edited_quiz(rows: Iterable[Passage], needs_answers: bool, needs_offsets: bool) -> list[Passage]:
    """With `needs_offsets`, an answer that is in its context gets an offset even where that is a guess."""

    def checked() -> Iterator[Passage]:
        for row in answerable(list(rows)):
            try:
                questions = [_with_one_right_option(q) for q in row.questions if q.question]
                for q in questions if needs_answers else ():
                    require(q.answer is not None, f"this format needs answers, and {q.question[:50]!r} has none")
            except UserError as error:
                raise UserError(f"{row.source}: {error}") from error
            yield replace(row, questions=[_placed(q, row.context, needs_offsets) for q in questions])

    return [replace(passage, id=passage.id or str(number)) for number, passage in enumerate(merge_rows(checked()), 1)]


def _with_one_right_option(question: Question) -> Question:
    options = list(dict.fromkeys(option.strip() for option in question.choices if option.strip()))
    if not options:
        return replace(question, choices=())
    answer, start = question.answer or "", f"{question.question[:50]!r} has"
    # Letter case may be the very point, as between "Co" and "CO", so it is ignored only if no option is exact.
    right = [option for option in options if option == answer]
    right = right or [option for option in options if option.casefold() == answer.casefold()]
    require(len(right) == 1, f"{start} the answer {answer[:50]!r}, which is not one of its choices")
    require(len(options) > 1, f"{start} no choice but its answer")
    return replace(question, choices=tuple(answer if option == right[0] else option for option in options))


def _placed(question: Question, context: str, guess: bool) -> Question:
    """The question with the offset of its answer, or none if in doubt: a teacher may put an answer in other words."""
    answer, start = question.answer, question.answer_start
    if answer is None or (start is not None and start >= 0 and context.startswith(answer, start)):
        return question
    places = occurrences(context, answer, inside_words=guess)
    ranked = nearest_to(question.question, context, [(at, at + len(answer)) for at in places[:MOST_PLACES]])
    # One word more may be "the". A sentence is the source only if it is clearly nearest to the question.
    is_clear = len(ranked) == 1 or (len(places) <= MOST_PLACES and ranked and ranked[0][1] > ranked[1][1] + 1)
    if not ranked or not (is_clear or guess):
        return replace(question, answer_start=None)
    start, end = ranked[0][0]
    spelled = context[start:end]
    if spelled != answer and spelled in question.choices:  # the text's spelling is one of the wrong options
        return replace(question, answer_start=None)
    options = tuple(spelled if option == answer else option for option in question.choices)
    return replace(question, answer=spelled, answer_start=start, choices=options)
