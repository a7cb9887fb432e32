"""BLEU (Papineni et al. 2002): the share of a prediction's n-grams that a reference has, with a penalty for brevity."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from qg.evaluation.metrics.pools import by_pool
from qg.evaluation.metrics.scores import Numbers, Scores
from qg.evaluation.metrics.tokens import Tokens

ORDER = 4


def ngrams(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[i:] for i in range(n)), strict=False))


class References:
    """The references of a prediction, counted once however many predictions share them."""

    def __init__(self, references: Sequence[Sequence[str]], order: int = ORDER) -> None:
        self.order, self.lengths = order, {len(reference) for reference in references}
        self.most: dict[tuple[str, ...], int] = {}  # how often each n-gram stands in any one reference
        for reference in references:
            for n in range(1, order + 1):
                for gram, count in ngrams(reference, n).items():
                    if count > self.most.get(gram, 0):
                        self.most[gram] = count

    def statistics(self, prediction: Sequence[str]) -> list[int]:
        """The prediction's length, the closest reference's, and for each n the matched and the total n-grams."""
        closest = min(self.lengths, key=lambda length: (abs(length - len(prediction)), length))
        matched = [0] * self.order
        for n in range(1, self.order + 1):
            grams = ngrams(prediction, n)
            matched[n - 1] = sum(min(count, self.most[gram]) for gram, count in grams.items() if gram in self.most)
            if not matched[n - 1]:
                break
        return [len(prediction), closest, *matched, *(max(0, len(prediction) - n) for n in range(self.order))]


def statistics(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens, order: int) -> Numbers:
    rows = []
    for texts, own in by_pool(predictions, references):
        counted = References([tokens.with_punctuation(reference) for reference in own], order)
        rows += [counted.statistics(tokens.with_punctuation(text)) for text in texts]
    return np.array(rows, dtype=np.float64)


def from_statistics(sums: Numbers) -> Numbers:
    """BLEU = min(1, e^(1 − reference length / length)) × the geometric mean of the n-gram precisions."""
    length, reference = sums[..., 0], sums[..., 1]
    matched, total = np.split(sums[..., 2:], 2, axis=-1)
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))  # ½, ¼, ... for no match at all
    precision = np.exp(np.log(smoothed / np.maximum(total, 1)).mean(axis=-1))
    brevity = np.exp(np.minimum(0, 1 - reference / np.maximum(length, 1)))
    return np.where((matched[..., 0] > 0) & (total[..., -1] > 0), 100 * brevity * precision, 0.0)


def bleu(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    rows = statistics(predictions, references, tokens, ORDER)
    return Scores(f"BLEU-4|corpus|{tokens.describe(True)}|smooth:exp", rows, from_statistics)
