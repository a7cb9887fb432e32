"""The small layers: linear, embedding, norm and dropout.

Their weights start empty, since a checkpoint is about to fill them; torch's own layers would spend seconds on
random numbers first.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.nn.shape import Shape

SPARSE_FROM_ROWS = 4096


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int, bias: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs))
        self.bias = nn.Parameter(torch.empty(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight, self.bias)


class Embedding(nn.Module):
    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(rows, width))

    def forward(self, ids: Tensor) -> Tensor:
        # A sparse gradient holds only the rows that were used. A CPU would spend long on a vocabulary's zeros.
        return F.embedding(ids, self.weight, sparse=ids.is_cpu and len(self.weight) > SPARSE_FROM_ROWS)


class Norm(nn.Module):
    """Layer norm, or T5's simpler one, which neither subtracts the mean nor adds a bias."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.epsilon = shape.epsilon
        self.weight = nn.Parameter(torch.empty(shape.width))
        self.bias = nn.Parameter(torch.empty(shape.width)) if shape.centred_norm else None

    def forward(self, x: Tensor) -> Tensor:
        if self.bias is not None:
            return F.layer_norm(x, x.shape[-1:], self.weight, self.bias, self.epsilon)
        return F.rms_norm(x, x.shape[-1:], self.weight, self.epsilon)  # x / √(mean(x²) + ε) × weight


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """Zero a share of the values at random, and scale up the rest so that the mean stays."""
    if not training or not rate:
        return x
    if x.is_cuda:
        return F.dropout(x, rate)
    # torch draws a whole random number for each value, which is a third of a CPU's training time. Sixteen bits
    # are enough, and numpy gives four such at a time. The seed comes from torch, so torch.manual_seed still rules.
    seed = int(torch.randint(2**62, ()))
    bits = np.random.SFC64(seed).random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
    kept = torch.from_numpy((bits >= round(rate * 2**16)).view(np.uint8)).view(x.shape)
    return _Masked.apply(x, kept, 1 / (1 - rate))


class _Masked(torch.autograd.Function):
    """x × kept × scale, remembering only the one-byte mask for the backward pass."""

    @staticmethod
    def forward(context: Any, x: Tensor, kept: Tensor, scale: float) -> Tensor:
        context.save_for_backward(kept)
        context.scale = scale
        return kept.to(x.dtype).mul_(x).mul_(scale)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.saved_tensors[0].to(gradient.dtype).mul_(gradient).mul_(context.scale), None, None
