"""The slow, obvious versions of what qg does fast."""

import math

import torch


def attention(query, key, value, scale, visible):
    """One head, one query at a time. `visible(i, j)` says whether query i may see key j."""
    rows = []
    for i, asked in enumerate(query):
        seen = [j for j in range(len(key)) if visible(i, j)]
        weights = torch.stack([asked @ key[j] * scale for j in seen]).softmax(0)
        rows.append(sum(weight * value[j] for weight, j in zip(weights, seen, strict=True)))
    return torch.stack(rows)


def beam_search(log_probabilities, start, end, beams, length_penalty, no_repeat_ngram, max_length):
    """With early stopping, in lists, and with no cache. `log_probabilities(tokens)` scores every next token."""
    live, finished = [([start], 0.0)], []
    while live and len(finished) < beams:
        candidates = []
        for tokens, total in live:
            seen = {tuple(tokens[i : i + no_repeat_ngram]) for i in range(len(tokens) - no_repeat_ngram + 1)}
            for token, score in enumerate(log_probabilities(tokens)):
                longer = [*tokens, token]
                if not (no_repeat_ngram and tuple(longer[-no_repeat_ngram:]) in seen) and score > -math.inf:
                    candidates.append((longer, total + score))
        live = []
        for rank, (tokens, total) in enumerate(sorted(candidates, key=lambda one: -one[1])[: 2 * beams]):
            if tokens[-1] != end and len(tokens) < max_length:
                live = [*live, (tokens, total)][:beams]
            elif rank < beams:
                finished.append((tokens[1:], total / (len(tokens) - 1) ** length_penalty))
    return sorted(finished, key=lambda one: -one[1])[:beams]
