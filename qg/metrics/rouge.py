"""ROUGE (Lin 2004): how much a prediction and a reference share, as an F1. An item takes its best reference."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from qg.metrics.bleu import ngrams
from qg.metrics.scores import Scores
from qg.metrics.tokens import Tokens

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


def rouge(variant: str, predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    """`variant` is L for the longest common subsequence, S for pairs in order at any distance, or an n-gram's n."""
    compare: Callable[[Words, Words], float] = {
        "L": lambda a, b: f1(longest_common_subsequence(a, b), len(a), len(b)),
        "S": lambda a, b: bag_f1(Counter(itertools.combinations(a, 2)), Counter(itertools.combinations(b, 2))),
    }.get(variant, lambda a, b: bag_f1(ngrams(a, int(variant)), ngrams(b, int(variant))))
    split = tokens.without_punctuation
    values = [
        max(compare(split(text), split(r)) for r in own) for text, own in zip(predictions, references, strict=True)
    ]
    return Scores.mean(f"ROUGE-{variant}|mean F1|{tokens.describe(False)}|stem:no", values)
