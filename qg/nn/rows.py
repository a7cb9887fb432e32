"""A batch without padding.

Sequences lie end to end in one (tokens, width) matrix, so linear layers, which are nearly all of the arithmetic,
never work on padding. Only attention needs to know where a sequence ends, and `Rows` lays the tokens out for it.
"""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

CPU_TOKENS = 1024


class Rows:
    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.count, self.longest = len(lengths), max(lengths)
        columns = torch.arange(self.longest)
        real = columns < torch.tensor(lengths)[:, None]
        self.real = real.to(device)  # (rows, longest): a token rather than padding
        self.positions = columns.expand_as(real)[real].to(device)  # (tokens,): each token's place in its sequence
        self._even = min(lengths) == self.longest
        if not self._even:
            self._cell_of_token = real.flatten().nonzero()[:, 0].to(device)
            self._token_of_cell = (real.flatten().cumsum(0) - 1).to(device)  # padding repeats a row's last token

    def pad(self, x: Tensor) -> Tensor:
        """(tokens, ...) -> (rows, longest, ...)"""
        cells = x if self._even else x.index_select(0, self._token_of_cell)
        return cells.unflatten(0, (self.count, self.longest))

    def unpad(self, x: Tensor) -> Tensor:
        """(rows, longest, ...) -> (tokens, ...)"""
        cells = x.flatten(0, 1)
        return cells if self._even else cells.index_select(0, self._cell_of_token)


def pack(sequences: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Rows]:
    """Token ids end to end, and where each sequence lies."""
    ids = torch.tensor(list(itertools.chain.from_iterable(sequences)), device=device)
    return ids, Rows([len(sequence) for sequence in sequences], device)


def cache_sized(sequences: Sequence[Sequence[int]], device: torch.device) -> list[list[Sequence[int]]]:
    """On a CPU, a batch in parts whose activations fit the processor's cache. Parts of a sorted batch pad less, too."""
    groups: list[list[Sequence[int]]] = []
    room = 0
    for sequence in sequences:
        if not groups or (len(sequence) > room and device.type == "cpu"):
            groups.append([])
            room = CPU_TOKENS
        groups[-1].append(sequence)
        room -= len(sequence)
    return groups
