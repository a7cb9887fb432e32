"""METEOR (Banerjee and Lavie 2005): pair words one to one, favour recall, and penalise pairs that are out of order."""

import itertools
from collections.abc import Callable, Sequence

from qg.metrics.porter import stem
from qg.metrics.scores import Scores
from qg.metrics.tokens import Tokens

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
    precision, recall = len(partner) / len(prediction), len(partner) / len(reference)
    mean = precision * recall / (ALPHA * precision + (1 - ALPHA) * recall)
    return mean * (1 - GAMMA * (chunks / len(partner)) ** BETA)


def meteor(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    stems, split = tokens.english and not tokens.characters, tokens.with_punctuation
    stages = (str, stem) if stems else (str,)
    values = [
        max(_score(split(text), split(r), stages) for r in own)
        for text, own in zip(predictions, references, strict=True)
    ]
    return Scores.mean(
        f"METEOR|mean|{tokens.describe(True)}|stages:exact{'+porter' * stems}|{ALPHA},{BETA},{GAMMA}", values
    )
