"""The two ways in which Park et al. damage a question, so that a model learns its form by mending it."""

import math
import random
from collections.abc import Sequence

MASKED_SHARE = 0.3
MEAN_SPAN = 3.0


def infill(tokens: Sequence[int], mask: int, generator: random.Random) -> list[int]:
    """BART's text infilling: spans of Poisson(3) length, 30% of the tokens in all, each become one mask.

    A span of length 0 inserts a mask. Spans neither overlap nor touch, so each mask stands for exactly one.
    """
    lengths: list[int] = []
    left = math.ceil(MASKED_SHARE * len(tokens))
    while left > 0:
        length = min(_poisson(generator), left)
        # Each span needs a place of its own among the tokens that stay.
        if length or len(lengths) + left <= len(tokens) - sum(lengths) - left:
            lengths.append(length)
            left -= length
    generator.shuffle(lengths)
    staying = len(tokens) - sum(lengths)
    spans = dict(zip(generator.sample(range(staying + 1), len(lengths)), lengths, strict=True))
    damaged, at = [], 0
    for place in range(staying + 1):
        if place in spans:
            damaged.append(mask)
            at += spans[place]
        damaged += tokens[at : at + 1]
        at += 1
    return damaged


def unspace(question: str) -> str:
    return "".join(question.split())


def _poisson(generator: random.Random) -> int:
    """How many arrivals, at random intervals, fit in one unit of time."""
    count, time = 0, generator.expovariate(MEAN_SPAN)
    while time < 1:
        count, time = count + 1, time + generator.expovariate(MEAN_SPAN)
    return count
