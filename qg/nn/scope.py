"""Who may look at whom. The encoder, the decoder in training and the decoder in a search differ in this alone."""

from dataclasses import dataclass

import torch
from torch import Tensor

from qg.nn.cache import Cache, Memory
from qg.nn.rows import Rows


@dataclass(frozen=True)
class Scope:
    rows: Rows
    positions: Tensor  # (tokens,): each token's place in its sequence
    distances: Tensor  # (rows, queries, keys): key position - query position; here and below, any size may be 1
    bias: Tensor  # (rows, heads, queries, keys), added to attention scores: -inf hides a key
    memory: Memory | None = None
    cache: Cache | None = None

    @staticmethod
    def both_ways(rows: Rows) -> "Scope":
        """An encoder's token sees its whole sequence."""
        return Scope(rows, rows.positions, _distances(rows), hide_unless(rows.real[:, None, :]))

    @staticmethod
    def backwards(rows: Rows, memory: Memory) -> "Scope":
        """Given a whole target at once, a decoder's token sees itself and what came before."""
        distances = _distances(rows)
        return Scope(rows, rows.positions, distances, hide_unless(distances <= 0), memory)

    @staticmethod
    def ancestors(cache: Cache, memory: Memory) -> "Scope":
        """In a search, a row is a passage and its tokens are the beams' newest. Each sees the path that led to it."""
        passages, beams, _ = cache.ancestors.shape
        rows = Rows([beams] * passages, cache.ancestors.device)
        positions = torch.full_like(rows.positions, cache.step)
        distances = cache.positions[:, None, :] - cache.step
        return Scope(rows, positions, distances, hide_unless(cache.ancestors), memory, cache)


def hide_unless(visible: Tensor) -> Tensor:
    """(rows, queries, keys) of truth values -> a bias for all heads."""
    return torch.where(visible, 0.0, -torch.inf)[:, None]


def _distances(rows: Rows) -> Tensor:
    columns = torch.arange(rows.longest, device=rows.real.device)
    return (columns[None, :] - columns[:, None])[None]
