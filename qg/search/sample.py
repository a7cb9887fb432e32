"""Sampling: draw each token at random from the likeliest ones, for variety where beam search gives near-copies."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from qg.search.options import SearchOptions, SpecialTokens
from qg.search.rules import Decoder, Found, next_token_scores


def draw(scores: Tensor, chance: Tensor, options: SearchOptions) -> Tensor:
    """The token at which the running total of probability passes `chance`, among the top k and within the top p."""
    best, tokens = scores.topk(min(options.top_k or scores.shape[2], scores.shape[2]))
    probabilities = (best / options.temperature).softmax(dim=2)
    if options.top_p is not None:
        probabilities = probabilities * (probabilities.cumsum(dim=2) - probabilities < options.top_p)
    totals = probabilities.cumsum(dim=2)
    return tokens.gather(2, (totals < chance[:, :, None] * totals[:, :, -1:]).sum(dim=2, keepdim=True))


def sample(decoder: Decoder, options: SearchOptions, special: SpecialTokens, names: Sequence[str]) -> list[list[Found]]:
    """For each passage, `options.returns` samples, likeliest first.

    A passage's random numbers come from the seed and its name, so they do not depend on what else is in the batch.
    """
    size, device = (decoder.count, options.returns), decoder.device
    generators = [random.Random(f"{options.seed} {name}") for name in names]
    history = torch.full((*size, 1), special.start, device=device)
    itself = torch.arange(options.returns, device=device).expand(size)
    totals, lengths = torch.zeros(size, device=device), torch.zeros(size, dtype=torch.long, device=device)
    going = torch.ones(size, dtype=torch.bool, device=device)

    for length in range(1, options.max_length):
        logits = decoder.step(history[:, :, -1], itself if length > 1 else torch.zeros_like(itself))
        scores = next_token_scores(logits, history, options, special)
        chance = torch.tensor([[g.random() for _ in range(options.returns)] for g in generators], device=device)
        tokens = draw(scores, chance, options)
        totals += torch.where(going, scores.gather(2, tokens)[:, :, 0], 0.0)
        lengths += going
        history = torch.cat([history, tokens], dim=2)
        going &= tokens[:, :, 0] != special.end
        if not going.any():
            break

    rows = zip(history.tolist(), lengths.tolist(), (totals / lengths**options.length_penalty).tolist(), strict=True)
    found = [[Found(ids[1 : n + 1], score) for ids, n, score in zip(*row, strict=True)] for row in rows]
    return [sorted(samples, key=lambda one: -one.score) for samples in found]
