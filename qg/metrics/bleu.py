"""BLEU (Papineni et al. 2002): the share of a prediction's n-grams that a reference has, with a penalty for brevity."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from qg.metrics.scores import Numbers, Scores
from qg.metrics.tokens import Tokens

ORDER = 4


def ngrams(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[i:] for i in range(n)), strict=False))


def statistics(prediction: Sequence[str], references: Sequence[Sequence[str]], order: int = ORDER) -> list[int]:
    """The prediction's length, the closest reference's, and for each n the matched and the total n-grams."""
    closest = min(
        (len(reference) for reference in references), key=lambda length: (abs(length - len(prediction)), length)
    )
    matched = [0] * order
    for n in range(1, order + 1):
        most = ngrams(references[0], n)
        for reference in references[1:]:
            most |= ngrams(reference, n)
        matched[n - 1] = sum(min(count, most[gram]) for gram, count in ngrams(prediction, n).items() if gram in most)
        if not matched[n - 1]:
            break
    return [len(prediction), closest, *matched, *(max(0, len(prediction) - n) for n in range(order))]


def from_statistics(sums: Numbers) -> Numbers:
    """BLEU = min(1, e^(1 − reference length / length)) × the geometric mean of the n-gram precisions."""
    length, reference = sums[..., 0], sums[..., 1]
    matched, total = np.split(sums[..., 2:], 2, axis=-1)
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))  # ½, ¼, ... for no match at all
    precision = np.exp(np.log(smoothed / np.maximum(total, 1)).mean(axis=-1))
    brevity = np.exp(np.minimum(0, 1 - reference / np.maximum(length, 1)))
    return np.where((matched[..., 0] > 0) & (total[..., -1] > 0), 100 * brevity * precision, 0.0)


def bleu(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    split = tokens.with_punctuation
    rows = [statistics(split(text), [split(r) for r in own]) for text, own in zip(predictions, references, strict=True)]
    return Scores(
        f"BLEU-4|corpus|{tokens.describe(True)}|smooth:exp", np.array(rows, dtype=np.float64), from_statistics
    )
