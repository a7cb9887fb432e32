"""LoRA: leave a weight W frozen and learn a low-rank change, W + up × down, at a fraction of the memory.

Tokens that were added for the task have nothing worth freezing, so their rows of the vocabulary are learned as well.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.nn.block import Block
from qg.nn.layers import Embedding, Linear

SCALE = 2.0  # alpha / rank, in the LoRA paper's terms


class Adapted(nn.Module):
    """A frozen layer and a learned change to it."""

    def __init__(self, base: Linear | Embedding) -> None:
        super().__init__()
        self.base = base

    def merged(self) -> Tensor:
        raise NotImplementedError


class LowRank(Adapted):
    base: Linear

    def __init__(self, base: Linear, rank: int) -> None:
        super().__init__(base)
        outputs, inputs = base.weight.shape
        self.down = nn.Parameter(torch.empty(rank, inputs).uniform_(-(inputs**-0.5), inputs**-0.5))
        self.up = nn.Parameter(torch.zeros(outputs, rank))  # so training starts from the unchanged model

    def forward(self, x: Tensor) -> Tensor:
        low = F.linear(x, self.down)  # (tokens, rank)
        return torch.addmm(self.base(x).to(low.dtype), low, self.up.T, alpha=SCALE)

    def merged(self) -> Tensor:
        return self.base.weight + SCALE * self.up @ self.down


class NewRows(Adapted):
    """An embedding or an output projection in which only the rows of some tokens are learned."""

    tokens: Tensor

    def __init__(self, base: Linear | Embedding, tokens: Sequence[int]) -> None:
        super().__init__(base)
        self.register_buffer("tokens", torch.tensor(tokens), persistent=False)
        self.change = nn.Parameter(torch.zeros(len(tokens), base.weight.shape[1]))

    def forward(self, x: Tensor) -> Tensor:
        if isinstance(self.base, Embedding):
            return self.base(x) + (x[:, None] == self.tokens).float() @ self.change
        return self.base(x).index_add_(1, self.tokens, F.linear(x, self.change))

    def merged(self) -> Tensor:
        return self.base.weight.index_add(0, self.tokens, self.change)


def add_lora(model: nn.Module, rank: int, new_tokens: Sequence[int]) -> None:
    """Freeze the model, and adapt every linear layer of its blocks."""
    model.requires_grad_(False)
    for block in [module for module in model.modules() if isinstance(module, Block)]:
        for name, layer in list(block.named_modules()):
            if isinstance(layer, Linear):
                block.set_submodule(name, LowRank(layer, rank))
    if new_tokens:
        assert isinstance(model.tokens, Embedding) and isinstance(model.head, Linear)
        tokens, head = NewRows(model.tokens, new_tokens), NewRows(model.head, new_tokens)
        if model.head.weight is model.tokens.weight:
            head.change = tokens.change
        model.tokens, model.head = tokens, head


@torch.no_grad()
def merged_weights(model: nn.Module) -> dict[str, Tensor]:
    """The weights of the plain model that computes the same, under their plain names."""
    weights = model.state_dict()
    for name, module in model.named_modules():
        if isinstance(module, Adapted):
            own = {key: weights.pop(f"{name}.{key}") for key in module.state_dict()}
            weights[f"{name}.weight"] = module.merged()
            if "base.bias" in own:
                weights[f"{name}.bias"] = own["base.bias"]
    return weights
