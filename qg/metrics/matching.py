"""Which references belong to which prediction. A doubt here is an error: a shifted line would spoil every score."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from qg.errors import UserError, require
from qg.records import Passage, Question
from qg.text import sentence_around

Item = TypeVar("Item")
Asked = list[tuple[Passage, Question]]


class Match(NamedTuple):
    prediction: Question
    references: list[str]
    unit: int  # the same number in every system for the same reference, so that systems can be paired
    passage: Passage  # this and the question are the reference's
    question: Question


def _flat(passages: Sequence[Passage]) -> Asked:
    return [(passage, question) for passage in passages for question in passage.questions]


def match(predictions: Sequence[Passage], references: Sequence[Passage], names: str) -> list[Match]:
    """By question id if both sides have them; else by passage, through its id or its text; else line by line."""
    ours, theirs = _flat(predictions), _flat(references)
    if all(question.id for _, question in ours + theirs) and len({question.id for _, question in ours}) == len(ours):
        given = {question.id: question for _, question in ours}
        groups = _grouped(theirs, lambda item: item[1].id)
        _check_keys(given, groups, "id", names)
        return [
            Match(given[id], [q.question for _, q in group], n, *group[0])
            for n, (id, group) in enumerate(groups.items())
        ]

    keys: dict[str, Callable[[Passage], str]] = {"id": lambda p: p.id, "text": lambda p: " ".join(p.context.split())}
    for kind, key in keys.items():
        if all(key(passage) for passage in [*predictions, *references]):
            asked, wanted = (
                {k: _flat(group) for k, group in _grouped(side, key).items()} for side in (predictions, references)
            )
            # A passage of which people asked nothing answerable has no references to be scored against.
            asked = {k: group for k, group in asked.items() if wanted.get(k) != []}
            wanted = {k: group for k, group in wanted.items() if group}
            _check_keys(asked, wanted, f"passage {kind}", names)
            return _within_passages([(asked[k], group) for k, group in wanted.items()], names)

    require(len(ours) == len(theirs), f"{names}: {len(ours):,} predictions but {len(theirs):,} references")
    return [Match(a[1], [b[1].question], n, *b) for n, (a, b) in enumerate(zip(ours, theirs, strict=True))]


def _within_passages(pairs: list[tuple[Asked, Asked]], names: str) -> list[Match]:
    """Questions for the same answers pair off. Those that chose their subject may match any of the passage's."""

    def answers(asked: Asked) -> Counter[str | None]:
        return Counter(question.answer for _, question in asked)

    given = all(q.answer and not passage.judge for ours, _ in pairs for passage, q in ours)
    matches: list[Match] = []
    if given and all(answers(ours) <= answers(theirs) for ours, theirs in pairs):
        counts = [sum(len(pair[side]) for pair in pairs) for side in (0, 1)]
        require(counts[0] == counts[1], f"{names}: {counts[0]:,} predictions but {counts[1]:,} references")
        for ours, theirs in pairs:
            waiting = _grouped([question for _, question in ours], lambda question: question.answer)
            for passage, q in theirs:
                matches.append(Match(waiting[q.answer].pop(0), [q.question], len(matches), passage, q))
        return matches
    for unit, (ours, theirs) in enumerate(pairs):
        pool, passage = [question.question for _, question in theirs], theirs[0][0]
        # A passage with no prediction counts as one empty one, so that skipping hard passages does not pay.
        matches += [Match(q, pool, unit, passage, q) for _, q in ours or [(passage, Question(""))]]
    return matches


def _grouped(items: Sequence[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    groups: dict[Any, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _check_keys(ours: Collection[Any], theirs: Collection[Any], kind: str, names: str) -> None:
    for side, other, lack in ((theirs, ours, "prediction"), (ours, theirs, "reference")):
        if missing := [key for key in side if key not in other]:
            counts = f"{len(ours):,} predicted, {len(theirs):,} in the references"
            raise UserError(f"{names}: no {lack} has the {kind} {str(missing[0])[:50]!r} ({counts})")


def add_references(matches: list[Match], more: list[Match]) -> list[Match]:
    """Join the matches of the same predictions with a further file of references."""
    further = {id(one.prediction): one.references for one in more}
    return [one._replace(references=one.references + further.get(id(one.prediction), [])) for one in matches]


def by_sentence(matches: list[Match]) -> list[Match]:
    """QG-Bench's protocol: the first prediction for each source sentence, against all of that sentence's references."""
    require(
        all(m.question.answer_start is not None and m.passage.context for m in matches),
        "--group-by-sentence needs references with contexts and answer offsets",
    )
    groups = _grouped(matches, lambda m: (m.passage.context, sentence_around(m.passage.context, m.question.span)[0]))
    return [
        group[0]._replace(references=[text for one in group for text in one.references], unit=unit)
        for unit, group in enumerate(groups.values())
    ]
