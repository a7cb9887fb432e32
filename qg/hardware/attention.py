"""Which kernel works out attention's equation. They all give the same result, but for rounding."""

import contextlib
import functools
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

Attend = Callable[[Tensor, Tensor, Tensor, Tensor, float, float], Tensor]

FEW_TOKENS = 8  # for so few, a CPU spends longer on setting up a bf16 product than on doing it in fp32
# Not cuDNN's kernel, which torch prefers on some GPUs: it plans anew for each shape, and ours change at every step.
GPU_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def or_a_faster_kernel(equation: Attend) -> Attend:
    @functools.wraps(equation)
    def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, scale: float, rate: float) -> Tensor:
        if query.is_cpu and len(query) * query.shape[2] <= FEW_TOKENS:
            query, key, value = query.float(), key.float(), value.float()
        # On a CPU, torch's single kernel is the slower way in training, and in bf16.
        if query.is_cpu and (query.requires_grad or query.dtype == torch.bfloat16):
            return equation(query, key, value, bias, scale, rate)
        with sdpa_kernel(GPU_KERNELS) if query.is_cuda else contextlib.nullcontext():
            return F.scaled_dot_product_attention(query, key, value, bias.to(query.dtype), rate, scale=scale)

    return attend
