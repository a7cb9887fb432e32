"""Stage 4: of the candidates that passed, keep the best that are different and well spread."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from qg.quiz.candidate import Candidate
from qg.quiz.repeats import Kept
from qg.records import Passage
from qg.text import grouped

Documents = Sequence[Sequence[Passage]]


def sift(candidates: list[Candidate], count: int) -> list[Candidate]:
    """The same candidates, with all but the best `count` of each document dropped."""
    sifted = [one for one in candidates if one.dropped]
    for passed in grouped((one for one in candidates if not one.dropped), lambda one: one.sentence.document).values():
        sifted += _sift_document(passed, count)
    return sifted


def _sift_document(passed: list[Candidate], count: int) -> Iterator[Candidate]:
    """The best of each region, then the second best, and so on."""
    waiting, kept = sorted(passed, key=lambda one: -one.merit), Kept()
    while waiting:
        served, later = set(), []
        for one in waiting:
            if count == 0:
                yield one.drop("there are enough that are better, or better spread")
            elif one.sentence.region in served:
                later.append(one)
            elif way := kept.repeats(one.sentence.passage, one.pair):
                yield one.drop(f"it repeats the {way} of a better one")
            else:
                kept.add(one.sentence.passage, one.pair)
                served.add(one.sentence.region)
                count -= 1
                yield one.then("kept")
        waiting = later


def by_passage(documents: Documents, candidates: list[Candidate]) -> Iterator[tuple[Passage, list[Candidate]]]:
    own = grouped(candidates, lambda one: (one.sentence.document, one.sentence.passage))
    for number, document in enumerate(documents):
        for index, passage in enumerate(document):
            yield passage, sorted(own.get((number, index), []), key=lambda one: one.span or one.sentence.span)


def as_passages(documents: Documents, kept: list[Candidate], judge: str) -> list[Passage]:
    """Each passage with its pairs in the order of their answers, which get back the passage's own white space."""
    results = []
    for passage, own in by_passage(documents, kept):
        pairs = sorted((one.pair for one in own), key=lambda pair: pair.span)
        questions = [replace(pair, answer=passage.context[slice(*pair.span)]) for pair in pairs]
        results.append(replace(passage, questions=questions, judge=judge))
    return results
