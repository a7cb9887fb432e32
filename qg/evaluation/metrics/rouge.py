"""ROUGE (Lin 2004): how much a prediction and a reference share, as an F1. An item takes its best reference."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qg.evaluation.metrics.bleu import ngrams
from qg.evaluation.metrics.pools import Bags, best_references
from qg.evaluation.metrics.scores import Numbers, Scores
from qg.evaluation.metrics.tokens import Tokens

Words = Sequence[str]


def f1(shared: int, first: int, second: int) -> float:
    return 2 * shared / (first + second) if shared else 0.0


def bag_f1(first: Counter[Any], second: Counter[Any]) -> float:
    return f1((first & second).total(), first.total(), second.total())


def longest_common_subsequence(first: Words, second: Words) -> int:
    """The usual table, one row at a time, with a row held in the bits of one integer (Allison and Dix 1986)."""
    places: dict[str, int] = {}
    for at, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << at
    row = 0  # a bit is set where the row's value steps up
    for word in second:
        either = row | places.get(word, 0)
        row = either & ~(either - (row << 1 | 1))
    return row.bit_count()


def best_rouge(
    variant: str, predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens
) -> list[tuple[float, int]]:
    """Each prediction's score, and which of its references gives it.

    `variant` is L for the longest common subsequence, S for pairs in order at any distance, or an n-gram's n.
    """

    def bag(words: Words) -> Counter[Any]:
        if variant == "S":
            return Counter(itertools.combinations(words, 2))
        return ngrams(words, 1 if variant == "L" else int(variant))

    def score(first: Words, second: Words) -> float:
        if variant == "L":
            return f1(longest_common_subsequence(first, second), len(first), len(second))
        return bag_f1(bag(first), bag(second))

    def limits(pool: list[Words]) -> Callable[[Words], Numbers]:
        """A common subsequence has at most the words that are in common."""
        bags = Bags(map(bag, pool))
        return lambda words: 2 * bags.shared(bag(words)) / np.maximum(bags.sizes + bag(words).total(), 1)

    return best_references(predictions, references, tokens.without_punctuation, score, limits)


def rouge(variant: str, predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    values = [score for score, _ in best_rouge(variant, predictions, references, tokens)]
    return Scores.mean(f"ROUGE-{variant}|mean F1|{tokens.describe(False)}|stem:no", values)
