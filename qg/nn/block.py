"""The transformer block: attention mixes tokens, a feed-forward layer works on each, and both add to a running sum."""

import math
from collections.abc import Callable

import torch.nn.functional as F
import torch.utils.checkpoint
from torch import Tensor, nn

from qg.errors import require
from qg.nn.attention import Attention
from qg.nn.cache import Memory
from qg.nn.layers import Linear, Norm, dropout
from qg.nn.rows import Rows
from qg.nn.scope import Scope, hide_unless
from qg.nn.shape import Shape


def gelu_tanh(x: Tensor) -> Tensor:
    """x/2 × (1 + tanh u) = x × sigmoid(2u), where u = √(2/π) × (x + 0.044715 x³)"""
    if x.requires_grad or x.is_cuda:
        return F.gelu(x, approximate="tanh")
    slope = 2 * math.sqrt(2 / math.pi)
    return (x * x).mul_(0.044715 * slope).add_(slope).mul_(x).sigmoid_().mul_(x)  # a CPU's tanh is twice as slow


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_new": gelu_tanh,
    "gelu_pytorch_tanh": gelu_tanh,
    "silu": F.silu,
}


class FeedForward(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        require(shape.activation in ACTIVATIONS, f"the activation {shape.activation} is not implemented")
        self.shape, self.activation = shape, ACTIVATIONS[shape.activation]
        self.up = Linear(shape.width, shape.hidden_width * (2 if shape.gated else 1), shape.bias)
        self.down = Linear(shape.hidden_width, shape.width, shape.bias)

    def forward(self, x: Tensor) -> Tensor:
        if self.shape.gated:
            gate, value = self.up(x).chunk(2, dim=-1)
            hidden = self.activation(gate) * value
        else:
            hidden = self.activation(self.up(x))
        return self.down(dropout(hidden, self.shape.hidden_dropout, self.training))


class Residual(nn.Module):
    """x + layer(x), with the norm after the sum (BERT, BART) or before the layer (T5)."""

    def __init__(self, shape: Shape, layer: nn.Module) -> None:
        super().__init__()
        self.shape, self.layer, self.norm = shape, layer, Norm(shape)

    def forward(self, x: Tensor, *scope: Scope) -> Tensor:
        if self.shape.norm_last:
            return self.norm(x + dropout(self.layer(x, *scope), self.shape.dropout, self.training))
        return x + dropout(self.layer(self.norm(x), *scope), self.shape.dropout, self.training)


class Block(nn.Module):
    def __init__(self, shape: Shape, layer: int, decoder: bool) -> None:
        super().__init__()
        self.attend = Residual(shape, Attention(shape, layer))
        self.cross = Residual(shape, Attention(shape, layer, cross=True)) if decoder else None
        self.feed = Residual(shape, FeedForward(shape))

    def forward(self, x: Tensor, scope: Scope) -> Tensor:
        x = self.attend(x, scope)
        if self.cross:
            x = self.cross(x, scope)
        return self.feed(x)


class Stack(nn.Module):
    """Blocks one after another. Each family's subclass adds its own way of telling them where a token stands."""

    def __init__(self, shape: Shape, decoder: bool) -> None:
        super().__init__()
        self.shape = shape
        self.blocks = nn.ModuleList(Block(shape, layer, decoder) for layer in range(shape.layers))
        self.recompute = False  # activation checkpointing: keep only each block's input, and redo it going backward

    def run_blocks(self, x: Tensor, scope: Scope) -> Tensor:
        x = dropout(x, self.shape.dropout, self.training)
        for block in self.blocks:
            if self.recompute and self.training:
                x = torch.utils.checkpoint.checkpoint(block, x, scope, use_reentrant=False)
            else:
                x = block(x, scope)
        return x

    def cross_attentions(self) -> list[Attention]:
        return [module for module in self.modules() if isinstance(module, Attention) and module.cross]

    def remember(self, encoded: Tensor, rows: Rows) -> Memory:
        entries = [attention.remember(encoded, rows) for attention in self.cross_attentions()]
        return Memory(entries, hide_unless(rows.real[:, None, :]))
