"""A prediction's best score over many references, without scoring each of them.

When every question about a long passage is a reference for every other, there are millions of pairs. But how many words
two questions share limits the score that they can reach, and that count is cheap to take for a whole pool at once. So
the references are tried from the highest limit down, until no limit is above the best score found.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from qg.evaluation.metrics.scores import Numbers

Text = TypeVar("Text")

SMALL_POOL = 12  # trying so few is quicker than working out their limits


class Bags:
    """Many bags of words or n-grams, filed by what they hold."""

    def __init__(self, bags: Iterable[Iterable[Hashable]]) -> None:
        holders: dict[Hashable, list[int]] = {}
        sizes = []
        for number, bag in enumerate(bags):
            items = _numbered(bag)
            sizes.append(len(items))
            for item in items:
                holders.setdefault(item, []).append(number)
        self.sizes = np.array(sizes, dtype=np.float64)
        self._holders = {item: np.array(numbers) for item, numbers in holders.items()}

    def shared(self, bag: Iterable[Hashable]) -> Numbers:
        """How many items each of the bags has in common with this one."""
        found = [self._holders[item] for item in _numbered(bag) if item in self._holders]
        return np.bincount(np.concatenate(found) if found else [], minlength=len(self.sizes)).astype(np.float64)


def _numbered(bag: Iterable[Hashable]) -> list[tuple[Hashable, int]]:
    """A word's second use is another item than its first, which makes a bag a set."""
    return [(item, use) for item, count in Counter(bag).items() for use in range(count)]


def by_pool(
    predictions: Sequence[str], references: Sequence[Sequence[str]]
) -> Iterator[tuple[list[str], Sequence[str]]]:
    """The predictions in order, with neighbours that share one list of references taken together."""
    for _, group in itertools.groupby(zip(predictions, references, strict=True), lambda pair: id(pair[1])):
        pairs = list(group)
        yield [prediction for prediction, _ in pairs], pairs[0][1]


def best_references(
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    prepare: Callable[[str], Text],
    score: Callable[[Text, Text], float],
    limits: Callable[[list[Text]], Callable[[Text], Numbers]],
) -> list[tuple[float, int]]:
    """Each prediction's best score, and which of its references gives it.

    `limits(pool)(prediction)` is, for each reference, a number that the score cannot exceed.
    """
    found = []
    for texts, own in by_pool(predictions, references):
        pool = [prepare(reference) for reference in own]
        limits_of = limits(pool) if len(pool) > SMALL_POOL else None
        for prediction in map(prepare, texts):
            if limits_of:
                found.append(_best(prediction, pool, score, limits_of(prediction)))
            else:
                scores = [score(prediction, reference) for reference in pool]
                found.append((max(scores), scores.index(max(scores))))
    return found


def _best(
    prediction: Text, pool: list[Text], score: Callable[[Text, Text], float], limits: Numbers
) -> tuple[float, int]:
    best = (0.0, 0)
    while limits[at := int(limits.argmax())] > best[0] + 1e-12:
        best = max(best, (score(prediction, pool[at]), at))
        limits[at] = 0
    return best
