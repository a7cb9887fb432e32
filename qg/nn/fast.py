"""Faster stand-ins for `Linear`, swapped in wherever weights no longer change. The forward pass does not change.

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
from qg.nn.largest import largest
from qg.nn.layers import Linear
from qg.runtime import has_bf16, on_workers

TYPICAL_ROWS = 128  # oneDNN chooses its weight layout for about this many input rows
LEADERS = 16  # tokens per beam whose logits are computed exactly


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
        self.ahead, self.back = _swap(weight, bias, "int8"), _swap(weight.T.contiguous(), None, "int8")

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


class RescoredHead(nn.Module):
    """The output projection: rough logits for the whole vocabulary, then exact ones for the few that matter.

    Each row of logits comes out shifted by a constant, which a softmax does not see.
    """

    def __init__(self, exact: Linear, precision: str) -> None:
        super().__init__()
        self.exact = exact
        # T5's head meets a few huge inputs with columns that hardly vary, and those would use up all of a byte's
        # range. Centring each column and moving its spread into the input makes the rough logits ten times closer.
        some = exact.weight[:: len(exact.weight) // 2000 + 1]
        self.mean, self.spread = some.mean(dim=0), some.std(dim=0).clamp(min=1e-6)
        self.rough = _swap((exact.weight - self.mean).div_(self.spread), exact.bias, precision, wide=True)

    def forward(self, x: Tensor) -> Tensor:
        logits = self.rough(x * self.spread).float()
        leaders = largest(logits[:, None], LEADERS)[2]  # (rows, LEADERS)
        exact = (F.embedding(leaders, self.exact.weight).sub_(self.mean) @ x[:, :, None])[:, :, 0]
        return logits.scatter_(1, leaders, exact if self.exact.bias is None else exact + self.exact.bias[leaders])


def speed_up(model: nn.Module, precision: str, device: torch.device, true_logits: bool = False) -> None:
    """Make a model ready for inference. The running sum and the norms stay in fp32 at every precision.

    "auto" is bf16 where the processor has it, and otherwise the fastest layers that give nearly fp32's numbers.
    `true_logits` is for a caller that needs more of them than their softmax.
    """
    model.eval().requires_grad_(False).to(device)
    body = head = precision
    if precision == "auto":
        x86 = device.type == "cpu" and _halves()
        body = head = "bf16" if has_bf16(device) else "fp32"
        if x86 and body == "fp32":
            body = "half"
        if x86 and _int8_levels():
            head = "int8"

    def replace(name: str) -> None:
        layer = model.get_submodule(name)
        assert isinstance(layer, Linear)
        rescored = name == "head" and head != "fp32" and not true_logits
        model.set_submodule(name, RescoredHead(layer, head) if rescored else _swap(layer.weight, layer.bias, body))

    # A span head has two outputs: there is nothing to gain.
    names = [name for name, module in model.named_modules() if isinstance(module, Linear) and name != "span_head"]
    on_workers(replace, names[::-1], device)


def _swap(weight: Tensor, bias: Tensor | None, precision: str, wide: bool = False) -> nn.Module:
    """What follows an int8 layer, such as attention, works in bf16 if that is faster, unless it needs `wide` fp32."""
    weight, bias = weight.data, None if bias is None else bias.data
    if precision == "half":
        return HalfLinear(weight, bias)
    if precision == "int8":
        require(_int8_levels(), "--precision int8 needs oneDNN kernels that this torch build lacks: use auto")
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
