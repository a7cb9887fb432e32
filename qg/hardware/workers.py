"""Cutting work into batches, and sharing them between the cores."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from qg.errors import PassageError, require
from qg.hardware.progress import report

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4  # more would queue for Python's interpreter lock


def batch_factor(device: torch.device) -> int:
    """A GPU needs far larger batches than a core to be kept busy."""
    return 1 if device.type == "cpu" else 16


def map_batches(
    function: Callable[[list[Item]], list[Result]],
    items: Sequence[Item],
    length: Callable[[Item], int],
    device: torch.device,
    most_items: int,
    most_tokens: int,
    stage: str,
) -> list[Result]:
    """Run `function` on batches of items of like length, and give its results in the items' order."""
    factor = batch_factor(device)
    batches = _cut([length(item) for item in items], most_items * factor, most_tokens * factor, _workers(device))

    @torch.inference_mode()
    def run(batch: list[int]) -> list[Result]:
        try:
            return function([items[i] for i in batch])
        except torch.OutOfMemoryError:
            require(len(batch) > 1, f"one passage does not fit the memory of {device}: use fewer `beams`", PassageError)
        # Outside the handler, whose traceback holds the failed batch's tensors.
        return run(batch[: len(batch) // 2]) + run(batch[len(batch) // 2 :])

    outputs = on_workers(run, batches, device, stage)
    results = dict(zip(itertools.chain(*batches), itertools.chain(*outputs), strict=True))
    return [results[i] for i in range(len(items))]


def on_workers(
    function: Callable[[Item], Result], jobs: Sequence[Item], device: torch.device, stage: str
) -> list[Result]:
    """Divide the cores between a few workers, and the jobs too.

    On a CPU that beats one worker on all cores: a decoding step is many small operations, and threads that share one
    spend their time waiting for each other.
    """
    threads, workers = torch.get_num_threads(), min(_workers(device), len(jobs))
    results = []
    with contextlib.ExitStack() as stack:
        each: Callable[..., Iterator[Result]] = map
        if workers > 1:
            stack.callback(torch.set_num_threads, threads)
            pool = ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(threads // workers,))
            stack.callback(pool.shutdown, cancel_futures=True)
            each = pool.map
        for result in each(function, jobs):
            results.append(result)
            report(stage, len(results), len(jobs), "batch")
    return results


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
