"""METEOR (Banerjee and Lavie 2005): pair words one to one, favour recall, and penalise pairs that are out of order."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from qg.evaluation.metrics.pools import Bags, best_references
from qg.evaluation.metrics.porter import stem
from qg.evaluation.metrics.scores import Numbers, Scores
from qg.evaluation.metrics.tokens import Tokens

ALPHA, BETA, GAMMA = 0.9, 3.0, 0.5


def _score(prediction: Sequence[str], reference: Sequence[str], stages: Sequence[Callable[[str], str]]) -> float:
    partner: dict[int, int] = {}
    for form in stages:  # each stage pairs what the last one left, from the end backwards
        free: dict[str, list[int]] = {}
        taken = set(partner.values())
        for at, word in enumerate(reference):
            if at not in taken:
                free.setdefault(form(word), []).append(at)
        for at in reversed(range(len(prediction))):
            if at not in partner and (places := free.get(form(prediction[at]))):
                partner[at] = places.pop()
    if not partner:
        return 0.0
    chunks = 1 + sum(b != (a[0] + 1, a[1] + 1) for a, b in itertools.pairwise(sorted(partner.items())))
    return _formula(len(partner), chunks, len(prediction), len(reference))


def _formula(pairs: Any, chunks: Any, predicted: Any, wanted: Any) -> Any:
    """For numbers, or arrays of them. The first factor is P × R / (α P + (1 − α) R)."""
    return pairs / (ALPHA * wanted + (1 - ALPHA) * predicted) * (1 - GAMMA * (chunks / pairs) ** BETA)


def _limits(pool: Sequence[Sequence[str]], form: Callable[[str], str]) -> Callable[[Sequence[str]], Numbers]:
    """Every shared word is paired. A pair starts a chunk, unless it ends two words in a row that both texts have."""
    forms = [[form(word) for word in reference] for reference in pool]
    singles, doubles = Bags(forms), Bags(map(itertools.pairwise, forms))

    def limits(prediction: Sequence[str]) -> Numbers:
        own = [form(word) for word in prediction]
        pairs = singles.shared(own)
        chunks = np.maximum(pairs - doubles.shared(itertools.pairwise(own)), 1)
        return np.where(pairs > 0, _formula(np.maximum(pairs, 1), chunks, max(len(own), 1), singles.sizes), 0)

    return limits


def meteor(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    stems = tokens.english and not tokens.characters
    stages = (str, stem) if stems else (str,)
    best = best_references(
        predictions,
        references,
        tokens.with_punctuation,
        lambda prediction, reference: _score(prediction, reference, stages),
        lambda pool: _limits(pool, stages[-1]),
    )
    names = "exact+porter" if stems else "exact"
    signature = f"METEOR|mean|{tokens.describe(True)}|stages:{names}|{ALPHA},{BETA},{GAMMA}"
    return Scores.mean(signature, [score for score, _ in best])
