"""Where and how a model runs: the device, the precision, and batches shared between workers."""

import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from qg.defaults import PRECISIONS
from qg.errors import PassageError, UserError, require

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4  # more would queue for Python's interpreter lock
GPU_BATCH_FACTOR = 16  # a GPU needs far larger batches than a core to be kept busy


def pick_device(name: str | None = None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(str(name))
    except RuntimeError as error:
        raise UserError(f"--device {name} is unknown: use cpu, cuda or cuda:N") from error
    present = device.type == "cpu" or (device.type == "cuda" and (device.index or 0) < torch.cuda.device_count())
    require(present, f"--device {name} is not available on this machine: use --device cpu")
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
    require(precision in PRECISIONS, f"--precision {precision} is unknown: use one of {', '.join(PRECISIONS)}")
    require(precision != "int8" or device.type == "cpu", "--precision int8 runs on a CPU only: use bf16 on a GPU")


def map_batches(
    function: Callable[[list[Item]], list[Result]],
    items: Sequence[Item],
    length: Callable[[Item], int],
    device: torch.device,
    most_items: int,
    most_tokens: int,
) -> list[Result]:
    """Run `function` on batches of items of like length, and give its results in the items' order."""
    factor = 1 if device.type == "cpu" else GPU_BATCH_FACTOR
    batches = _cut([length(item) for item in items], most_items * factor, most_tokens * factor, _workers(device))

    @torch.inference_mode()
    def run(batch: list[int]) -> list[Result]:
        try:
            return function([items[i] for i in batch])
        except torch.OutOfMemoryError:
            require(len(batch) > 1, f"one passage does not fit the memory of {device}: use fewer --beams", PassageError)
        # Outside the handler, whose traceback holds the failed batch's tensors.
        return run(batch[: len(batch) // 2]) + run(batch[len(batch) // 2 :])

    outputs = on_workers(run, batches, device)
    results = dict(zip(itertools.chain(*batches), itertools.chain(*outputs), strict=True))
    return [results[i] for i in range(len(items))]


def on_workers(function: Callable[[Item], Result], jobs: Sequence[Item], device: torch.device) -> list[Result]:
    """Divide the cores between a few workers, and the jobs too.

    On a CPU that beats one worker on all cores: a decoding step is many small operations, and threads that share one
    spend their time waiting for each other.
    """
    threads, workers = torch.get_num_threads(), min(_workers(device), len(jobs))
    if workers <= 1:
        return [function(job) for job in jobs]
    pool = ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(threads // workers,))
    try:
        return list(pool.map(function, jobs))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _workers(device: torch.device) -> int:
    return min(torch.get_num_threads(), MAX_WORKERS) if device.type == "cpu" else 1


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call sets it up with the process's count, which would undo the next line
    torch.set_num_threads(count)


def _cut(lengths: list[int], most_items: int, most_tokens: int, workers: int) -> list[list[int]]:
    """Indices in batches, longest first, of about equal cost, and as many as keeps every worker busy to the end."""
    loads = [(1 / most_items, length / most_tokens) for length in lengths]
    count = workers * (int(sum(map(max, loads)) / workers - 1e-9) + 1)
    costs = [sum(load) for load in loads]
    share, spent = sum(costs) / count, 0.0
    batches: list[list[int]] = [[] for _ in range(count)]
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        batches[int((spent + costs[i] / 2) / share)].append(i)
        spent += costs[i]
    return [batch for batch in batches if batch]
