"""The device that a model runs on, and the precisions that it has."""

import torch

from qg.defaults import PRECISIONS
from qg.errors import UserError, require


def pick_device(name: str | None = None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(str(name))
    except RuntimeError as error:
        raise UserError(f"`device={name}` is unknown: use cpu, cuda or cuda:N") from error
    present = device.type == "cpu" or (device.type == "cuda" and (device.index or 0) < torch.cuda.device_count())
    require(present, f"`device={name}` is not available on this machine: use `device=cpu`")
    return device


def has_bf16(device: torch.device) -> bool:
    """Emulated bf16 is many times slower than fp32, so only real instructions count."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The first test heeds ATEN_CPU_CAPABILITY, and the last one ONEDNN_MAX_CPU_ISA.
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def check_precision(precision: str, device: torch.device) -> None:
    require(precision in PRECISIONS, f"`precision={precision}` is unknown: use one of {', '.join(PRECISIONS)}")
    require(precision != "int8" or device.type == "cpu", "`precision=int8` runs on a CPU only: use bf16 on a GPU")
