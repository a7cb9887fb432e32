"""Laying a file of questions beside the references: by id, by answer, by passage or by order.

Whatever else the two files say must agree with the way that is taken. A doubt is an error, since one shifted line would
spoil every score.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qg.errors import UserError, require
from qg.records import Passage, Question
from qg.text import grouped, words

WAYS = ("id", "answer", "passage", "order")


class QuestionFile(NamedTuple):
    name: str
    passages: Sequence[Passage]  # one with neither text, id nor question stands for a blank line


class Asked(NamedTuple):
    passage: Passage
    question: Question


class Placed(NamedTuple):
    way: str
    questions: list[tuple[int, Question]]  # each at one of the references' questions or, by passage, of their passages


def is_blank(passage: Passage) -> bool:
    return not (passage.context or passage.id or passage.questions)


class References:
    """The first file of references, as questions and as passages, with the ways to look each up."""

    def __init__(self, file: QuestionFile) -> None:
        self.file, asked = file, _asked(file)
        # Rows that share an id are wordings of one question, unless they differ in what they ask for.
        by_id = grouped(asked, lambda one: one.question.id)
        has_ids = None not in by_id and all(_agree(own[0], other) for own in by_id.values() for other in own[1:])
        self.questions = list(by_id.values()) if has_ids else [[one] for one in asked]
        self.question_ids = _lookup(by_id) if has_ids else {}

        passages = [passage for passage in file.passages if not is_blank(passage)]
        self.has_texts = all(passage.context for passage in passages)
        self.has_passages = self.has_texts or all(passage.id for passage in passages)
        self.texts = {key: n for n, key in enumerate(grouped(passages, self._key))}
        self.passages: list[list[Asked]] = [[] for _ in self.texts]
        for one in asked:
            self.passages[self.texts[self._key(one.passage)]].append(one)
        self.passage_of = [self.texts[self._key(own[0].passage)] for own in self.questions]
        self.passage_ids = grouped(passages, lambda passage: passage.id.casefold())

    def _key(self, passage: Passage) -> str:
        return _plain(passage.context) if self.has_texts else passage.id.casefold()

    def find_passage(self, passage: Passage) -> int | None:
        """By its text, which counts for more than an id: ids are often only a file's own numbering."""
        if self.has_texts and passage.context and _plain(passage.context) in self.texts:
            return self.texts[_plain(passage.context)]
        namesakes = self.passage_ids.get(passage.id.casefold(), []) if passage.id else []
        found = {self.texts[self._key(other)] for other in namesakes if _alike(passage.context, other.context)}
        return found.pop() if len(found) == 1 else None


def place(file: QuestionFile, references: References, way: str | None) -> Placed:
    asked = _asked(file)
    try:
        chosen = way or _choose(asked, references)
        if chosen == "order":
            return Placed(chosen, _by_order(file, references, checked=not way))
        by = {"id": _by_id, "answer": _by_answer, "passage": _by_passage}[chosen]
        return Placed(chosen, by(asked, references))
    except UserError as error:
        raise UserError(f"{file.name} and {references.file.name}: {error}") from error


def _choose(asked: list[Asked], references: References) -> str:
    """The surest way that both files allow."""
    own_choice = any(passage.judge for passage, _ in asked)  # qg's pairs, whose answers and numbers are its own
    if not own_choice and any(_question_with_id(one, references) is not None for one in asked):
        return "id"
    has_texts = references.has_texts and any(passage.context for passage, _ in asked)
    has_ids = references.has_passages and "" not in references.passage_ids and any(p.id for p, _ in asked)
    if not (has_texts or has_ids):
        return "order"
    written = [one for one in asked if one.question.question]
    wanted = {(at, _plain(q.answer)) for at, own in enumerate(references.passages) for _, q in own if q.answer}
    known_answers = sum((references.find_passage(p), _plain(q.answer)) in wanted for p, q in written if q.answer)
    if own_choice or not known_answers:
        return "passage"
    # A system that picks its own answers picks some of people's too, but not most of them, nor just as many.
    return "answer" if 2 * known_answers >= len(written) or len(asked) == len(references.questions) else "passage"


def _question_with_id(one: Asked, references: References) -> int | None:
    id = one.question.id or ""
    return references.question_ids.get(id, references.question_ids.get(id.casefold()))


def _by_id(asked: list[Asked], references: References) -> list[tuple[int, Question]]:
    found, remedy = [], "if the ids mean nothing, add `match=answer` or `match=passage`"
    for one in asked:
        require(one.question.id, f"{one.passage.source} has no id, and others have: give it one or, {remedy}")
        if (at := _question_with_id(one, references)) is None:
            raise UserError(f"no reference has the id {str(one.question.id)[:50]!r} of {one.passage.source}: {remedy}")
        if at_odds := _at_odds(one, references.questions[at][0], references):
            raise UserError(f"the id {str(one.question.id)[:50]!r} goes with another {at_odds} in each: {remedy}")
        found.append((at, one.question))
    return found


def _by_passage(asked: list[Asked], references: References) -> list[tuple[int, Question]]:
    found = []
    for passage, question in asked:
        if (at := references.find_passage(passage)) is None:
            raise UserError(f"the references do not have the passage of {passage.source}, by its text or by its id")
        found.append((at, question))
    return found


def _by_answer(asked: list[Asked], references: References) -> list[tuple[int, Question]]:
    wanted = [(at, own[0].question) for at, own in zip(references.passage_of, references.questions, strict=True)]
    given = _by_passage(asked, references)

    def subject(item: tuple[int, Question]) -> tuple[int, str]:
        return item[0], _plain(item[1].answer or "")

    if list(map(subject, given)) == list(map(subject, wanted)) and _same_offsets(given, wanted):
        return [(at, question) for at, (_, question) in enumerate(given)]
    candidates = grouped(range(len(wanted)), lambda at: subject(wanted[at]))
    twins: dict[tuple[int, ...], list[Question]] = {}  # references for one answer, and the predictions for it
    for one, item in zip(asked, given, strict=True):
        if one.question.question or subject(item) in candidates:
            require(
                subject(item) in candidates,
                f"many predictions are for the references' answers, but not that of {one.passage.source}: "
                "mend its answer or, if the system chose its own, add `match=passage`",
            )
            nearer = [at for at in candidates[subject(item)] if wanted[at][1].answer_start == one.question.answer_start]
            twins.setdefault(tuple(nearer or candidates[subject(item)]), []).append(one.question)
    found = []
    for own, questions in twins.items():
        if len(own) == 1:
            found += [(own[0], question) for question in questions]
            continue
        require(
            len(questions) == len(own) and len({question.question.casefold() for question in questions}) == 1,
            f"{len(own)} references have the answer {str(questions[0].answer)[:50]!r} in one passage, and it cannot be "
            "told which prediction is for which: give the predictions ids, or the references' order",
        )
        found += zip(own, questions, strict=True)
    return found


def _same_offsets(given: list[tuple[int, Question]], wanted: list[tuple[int, Question]]) -> bool:
    """No prediction names the offset of another reference than the one beside it."""
    offsets = {(at, question.answer_start) for at, question in wanted if question.answer_start is not None}
    pairs = zip(given, wanted, strict=True)
    return all(a.answer_start == b.answer_start or (at, a.answer_start) not in offsets for (at, a), (_, b) in pairs)


def _by_order(file: QuestionFile, references: References, checked: bool) -> list[tuple[int, Question]]:
    """A blank line may be an empty question, or just a gap. Only the counts can tell which."""
    asked = _asked(file)
    ours, theirs = _lines(file.passages), _lines(references.file.passages)
    if len(references.questions) < len(_asked(references.file)):  # several rows are one question
        theirs = list(range(len(references.questions)))
    readings = []
    if len(asked) == len(references.questions):
        readings.append([(n, n) for n in range(len(asked))])
    if all(number is None for number in ours[len(theirs) :] + theirs[len(ours) :]):
        readings.append([(a, b) for a, b in zip(ours, theirs, strict=False) if a is not None and b is not None])
    require(readings, f"{len(asked):,} predictions but {len(references.questions):,} references")
    require(
        readings[0] == readings[-1],
        "they have blank lines in different places, which may be empty questions or only gaps: "
        "delete the gaps, and write an empty question as -",
    )
    for mine, at in readings[0] if checked else ():
        if at_odds := _at_odds(asked[mine], references.questions[at][0], references):
            raise UserError(f"taken in order, {asked[mine].passage.source} has another {at_odds} than its reference")
    return [(at, asked[mine].question) for mine, at in readings[0]]


def _lines(passages: Sequence[Passage]) -> list[int | None]:
    """For each line, the number of its question, or None if it is blank."""
    lines: list[int | None] = []
    count = 0
    for passage in passages:
        lines += [None] if is_blank(passage) else range(count, count + len(passage.questions))
        count += len(passage.questions)
    return lines


def _at_odds(one: Asked, reference: Asked, references: References) -> str | None:
    """What a prediction and its supposed reference both give, and differ in."""
    ours, theirs = _plain(one.passage.context), _plain(reference.passage.context)
    if ours and theirs and ours != theirs and (ours in references.texts or not _alike(ours, theirs)):
        return "passage"
    ids = [(question.id or "").casefold() for question in (one.question, reference.question)]
    if all(ids) and ids[0] != ids[1]:
        return "id"
    return None if _alike(one.question.answer, reference.question.answer) else "answer"


def _agree(first: Asked, second: Asked) -> bool:
    same_text = _plain(first.passage.context) == _plain(second.passage.context)
    return same_text and _plain(first.question.answer or "") == _plain(second.question.answer or "")


def _alike(first: str | None, second: str | None) -> bool:
    """One may be the other, cut short or marked up; or is not given."""
    ours, theirs = (set(_plain(text or "").split()) for text in (first, second))
    return 2 * len(ours & theirs) > min(len(ours), len(theirs)) or not (ours and theirs)


@functools.lru_cache(maxsize=2**16)
def _plain(text: str) -> str:
    """Without letter case, spacing and punctuation, unless it has nothing else."""
    return " ".join(words(text.casefold())) or text.strip()


def _lookup(ids: Iterable[str]) -> dict[str, int]:
    """Ids are found in any letter case, unless two differ in nothing else."""
    exact = {id: at for at, id in enumerate(ids)}
    folded = {id.casefold(): at for id, at in exact.items()}
    return folded if len(folded) == len(exact) else exact


def _asked(file: QuestionFile) -> list[Asked]:
    return [Asked(passage, question) for passage in file.passages for question in passage.questions]
