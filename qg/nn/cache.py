"""What a decoder keeps between steps, so that each step computes only its new tokens.

Both stores are per passage, not per beam. All beams of a passage read the same source, so `Memory` holds it once.
They also share most of their past, so `Cache` holds the search tree once, and a mask shows each beam its ancestors.
Nothing is copied when the search reorders its beams.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

ROOM_IN_STEPS = 8  # how many steps the cache takes in before it is tidied again


@dataclass
class Memory:
    """The encoder's output, already projected to the keys and values of each cross-attention layer."""

    entries: list[Tensor]  # for each layer (2, passages, heads, source length, head width)
    bias: Tensor  # (passages, 1, 1, source length): -inf on padding

    def keep(self, passages: Tensor) -> None:
        self.entries = _keep(self.entries, passages)
        self.bias = self.bias[passages]


class Cache:
    """The self-attention keys and values of every token that a live beam descends from."""

    def __init__(self, memory: Memory) -> None:
        passages, device = len(memory.bias), memory.bias.device
        self.step = -1
        self.entries = [entry[:, :, :, :0].clone() for entry in memory.entries]  # (2, passages, heads, slots, width)
        self.ancestors = torch.zeros(passages, 1, 0, dtype=torch.bool, device=device)  # (passages, beams, used slots)
        self.positions = torch.zeros(passages, 0, dtype=torch.long, device=device)  # (passages, used slots)

    def advance(self, parents: Tensor) -> None:
        """Begin a step in which beam b of passage p continues the last step's beam parents[p, b]."""
        passages, beams = parents.shape
        self.step += 1
        self.ancestors = self.ancestors.take_along_dim(parents[:, :, None], dim=1)
        if self.positions.shape[1] + beams > self.entries[0].shape[3]:
            self._tidy(room=ROOM_IN_STEPS * beams)
        itself = torch.eye(beams, dtype=torch.bool, device=parents.device).expand(passages, -1, -1)
        self.ancestors = torch.cat([self.ancestors, itself], dim=2)
        self.positions = torch.cat([self.positions, torch.full_like(parents, self.step)], dim=1)

    def extend(self, layer: int, new: Tensor) -> Tensor:
        """Store this step's keys and values for one layer, and give all that the layer has."""
        used = self.entries[layer][:, :, :, : self.positions.shape[1]]
        used[:, :, :, -new.shape[3] :] = new
        return used

    def keep(self, passages: Tensor) -> None:
        self.entries = _keep(self.entries, passages)
        self.ancestors, self.positions = self.ancestors[passages], self.positions[passages]

    def _tidy(self, room: int) -> None:
        """Forget the branches that died out, which are most of the tree, and make room for new tokens."""
        alive = self.ancestors.any(dim=1)  # (passages, used slots)
        needed = int(alive.sum(dim=1).max())
        slots = alive.byte().argsort(dim=1, descending=True, stable=True)[:, :needed]
        self.ancestors = self.ancestors.take_along_dim(slots[:, None], dim=2)
        self.positions = self.positions.take_along_dim(slots, dim=1)
        _, passages, heads, capacity, width = self.entries[0].shape
        slots = torch.cat([slots, slots.new_zeros(passages, max(room, needed // 2))], dim=1)
        # Copying whole rows of a matrix is several times faster than a gather of single values.
        first_rows = capacity * torch.arange(2 * passages * heads, device=slots.device).view(2, passages, heads, 1)
        rows = (first_rows + slots[:, None]).flatten()
        for layer, entry in enumerate(self.entries):
            kept = entry.reshape(-1, width).index_select(0, rows) if capacity else entry.new_empty(len(rows), width)
            self.entries[layer] = kept.view(2, passages, heads, -1, width)


def _keep(entries: list[Tensor], passages: Tensor) -> list[Tensor]:
    """entry[:, passages] for each entry, in place: only the passages that change places are copied."""
    moved = (passages != torch.arange(len(passages), device=passages.device)).nonzero()[:, 0]
    for entry in entries:
        entry.index_copy_(1, moved, entry.index_select(1, passages[moved]))
    return [entry[:, : len(passages)] for entry in entries]
