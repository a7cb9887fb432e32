"""Faster stand-ins for `Linear`, swapped in when a model is loaded for inference. The forward pass does not change.

Every private torch kernel that qg uses is in this file. Each is tried once against plain `F.linear`, which serves
wherever the trial fails.
"""

import functools
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.errors import require
from qg.nn.largest import largest
from qg.nn.layers import Linear
from qg.runtime import has_bf16

TYPICAL_ROWS = 128  # oneDNN chooses its weight layout for about this many input rows
LEADERS = 12  # tokens per beam whose logits are computed exactly


class CastLinear(nn.Module):
    """Plain `F.linear`, in the precision of its weight."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.matrix, self.bias = weight, bias

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x.to(self.matrix.dtype), self.matrix, self.bias)


class PackedLinear(nn.Module):
    """A weight laid out once in the order that the processor reads it, where `F.linear` does so on every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.dtype, self.bias = weight.dtype, bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.default(x.to(self.dtype), self.packed, self.bias, "none", [], "")


class Int8Linear(nn.Module):
    """Weights and inputs rounded to bytes, each row on a scale of its own."""

    def __init__(self, weight: Tensor, bias: Tensor | None, levels: int) -> None:
        super().__init__()
        self.bias = bias
        self.scales = weight.abs().amax(dim=1).clamp(min=1e-12) / levels
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded, [TYPICAL_ROWS, weight.shape[1]])

    def forward(self, x: Tensor) -> Tensor:
        scale = x.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12).div_(127)  # (rows, 1)
        rounded = (x / scale).add_(128.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise.default(
            rounded, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scale)
        return product if self.bias is None else product.add_(self.bias)


class RescoredHead(nn.Module):
    """The output projection: rough logits for the whole vocabulary, then exact ones for the few that matter."""

    def __init__(self, exact: Linear, rough: nn.Module) -> None:
        super().__init__()
        self.exact, self.rough = exact, rough

    def forward(self, x: Tensor) -> Tensor:
        logits = self.rough(x).float()
        leaders = largest(logits[:, None], LEADERS)[2]  # (rows, LEADERS)
        exact = (F.embedding(leaders, self.exact.weight) * x[:, None]).sum(dim=2)
        return logits.scatter_(1, leaders, exact if self.exact.bias is None else exact + self.exact.bias[leaders])


@torch.no_grad()
def speed_up(model: nn.Module, precision: str, device: torch.device) -> None:
    """Make a model ready for inference. The running sum and the norms stay in fp32 at every precision."""
    model.eval().requires_grad_(False).to(device)
    if precision == "auto":
        precision = "bf16" if has_bf16(device) else "fp32"
    for name in [name for name, module in model.named_modules() if isinstance(module, Linear)]:
        layer = model.get_submodule(name)
        assert isinstance(layer, Linear)
        if name == "head" and precision != "fp32":
            model.set_submodule(name, RescoredHead(layer, _swap(layer, precision)))
        elif name != "span_head":  # two outputs: nothing to gain
            model.set_submodule(name, _swap(layer, precision))


def _swap(layer: Linear, precision: str) -> nn.Module:
    if precision == "int8":
        require(_int8_levels(), "--precision int8 needs oneDNN kernels that this torch build lacks: use auto")
        return Int8Linear(layer.weight.data, layer.bias, _int8_levels())
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    weight, bias = layer.weight.data.to(dtype), None if layer.bias is None else layer.bias.data.to(dtype)
    return (PackedLinear if weight.is_cpu and _packs(dtype) else CastLinear)(weight, bias)


@functools.cache
def _packs(dtype: torch.dtype) -> bool:
    return _works(lambda weight: PackedLinear(weight.to(dtype), None))


@functools.cache
def _int8_levels() -> int:
    """Processors without VNNI add byte products in 16 bits, which overflow unless weights give up a bit."""
    return next((n for n in (127, 63) if _works(functools.partial(Int8Linear, bias=None, levels=n))), 0)


def _works(make: Callable[[Tensor], nn.Module]) -> bool:
    weight = torch.linspace(0.9, 1.0, 64 * 64).view(64, 64)  # large values of one sign, to provoke any overflow
    try:
        return torch.allclose(make(weight)(weight).float(), F.linear(weight, weight), rtol=0.03)
    except (AttributeError, RuntimeError, TypeError):
        return False
