"""Faster stand-ins for a linear layer whose weights no longer change.

Every private torch kernel that qg uses is in this file. Each is tried once against plain `F.linear`, which serves
wherever the trial fails.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.errors import require
from qg.hardware.devices import has_bf16

TYPICAL_ROWS = 128  # oneDNN chooses its weight layout for about this many input rows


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


class HalfLinear(nn.Module):
    """Weights stored in fp16, arithmetic in fp32. With few rows a product's time is that of reading the weights."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.quantized.linear_prepack_fp16(weight.contiguous(), bias)

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16.default(x, self.packed)


class Int8Linear(nn.Module):
    """Weights and inputs rounded to bytes, each row on a scale of its own. `dtype` is that of the result."""

    def __init__(self, weight: Tensor, bias: Tensor | None, levels: int, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.dtype, self.bias = dtype, None if bias is None else bias.to(dtype)
        self.scales = _largest_size(weight)[:, 0] / levels
        rounded = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), [TYPICAL_ROWS, weight.shape[1]])
        # The kernel takes unsigned inputs, so 128 is added to them, and this takes it out of the product again.
        self.shift = -128 * rounded.sum(dim=1) * self.scales
        self.zeros = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        x = x.float()
        scale = _largest_size(x).div_(126.5).to(self.dtype)  # (rows, 1); 126.5 leaves room for its own rounding
        rounded = (x / scale).round_().char().view(torch.uint8).add_(128)  # signed bytes are the quicker conversion
        product = torch.ops.onednn.qlinear_pointwise.default(
            rounded, 1.0, 0, self.packed, self.scales, self.zeros, self.shift, 1.0, 0, self.dtype, "none", [], ""
        ).mul_(scale)
        return product if self.bias is None else product.add_(self.bias)


class FrozenInt8(nn.Module):
    """A layer under LoRA. Its weight never changes, so it is rounded once for each direction of training."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = weight, bias  # the exact ones, into which the change is merged
        self.ahead, self.back = fast_linear(weight, bias, "int8"), fast_linear(weight.T.contiguous(), None, "int8")

    def forward(self, x: Tensor) -> Tensor:
        return _ThroughFrozen.apply(x, self)


class _ThroughFrozen(torch.autograd.Function):
    """y = x Wᵀ, so the gradient of x is that of y times W."""

    @staticmethod
    def forward(context: Any, x: Tensor, layer: FrozenInt8) -> Tensor:
        context.layer = layer
        return layer.ahead(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back(gradient.contiguous()), None


def _largest_size(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(dim=1, keepdim=True), -x.amin(dim=1, keepdim=True)).clamp_(min=1e-12)


def precisions(precision: str, device: torch.device) -> tuple[str, str]:
    """Of a model's body and of its head. "auto" is bf16 if the processor has it, else the fastest that is near fp32."""
    if precision != "auto":
        return precision, precision
    body = "bf16" if has_bf16(device) else "fp32"
    if device.type != "cpu" or not _halves():
        return body, body
    head = "int8" if _int8_levels() else body
    return "half" if body == "fp32" else body, head


def fast_linear(weight: Tensor, bias: Tensor | None, precision: str, wide: bool = False) -> nn.Module:
    """What follows an int8 layer, such as attention, works in bf16 if that is faster, unless it needs `wide` fp32."""
    weight, bias = weight.data, None if bias is None else bias.data
    if precision == "half":
        return HalfLinear(weight, bias)
    if precision == "int8":
        require(_int8_levels(), "`precision=int8` needs oneDNN kernels that this torch build lacks: use auto")
        result = torch.bfloat16 if has_bf16(weight.device) and not wide else torch.float32
        return Int8Linear(weight, bias, _int8_levels(), result)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    layout = PackedLinear if weight.is_cpu and _packs(dtype) else CastLinear
    return layout(weight.to(dtype), None if bias is None else bias.to(dtype))


@functools.cache
def _halves() -> bool:
    """FBGEMM's kernel, which is fast on x86 processors from AVX2 on."""
    x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return x86 and _works(lambda weight: HalfLinear(weight, None))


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
