"""The processes that torchrun starts, and the few things they do together. Alone, each of these is a no-op."""

import contextlib
import datetime
import importlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from qg.errors import UserError
from qg.hardware.devices import pick_device

Result = TypeVar("Result")

PATIENCE = datetime.timedelta(hours=6)  # one rank may be downloading a model, or working through a long document


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def sum(self, tensor: Tensor) -> Tensor:
        """Replace each rank's tensor with the sum of them all."""
        if self.count > 1:
            dist.all_reduce(tensor)
        return tensor

    def copy_from_leader(self, tensor: Tensor) -> None:
        if self.count > 1:
            dist.broadcast(tensor, src=0)

    def each(self, work: Callable[[], Result]) -> list[Result]:
        """Run `work` on every rank, and give every rank all the results. A user's error on one is raised on all."""
        if self.count == 1:
            return [work()]
        outcomes: list[Result | UserError] = [UserError()] * self.count
        try:
            own: Result | UserError = work()
        except (UserError, OSError) as error:
            own = UserError(str(error))
        dist.all_gather_object(outcomes, own)
        for outcome in outcomes:
            if isinstance(outcome, UserError):
                raise outcome
        return outcomes  # type: ignore[return-value]

    def on_leader(self, work: Callable[[], Result]) -> Result:
        """Run `work` on the first rank alone, which is the only one to write files, and give every rank the result."""
        return self.each(lambda: work() if self.leads else None)[0]  # type: ignore[return-value]


@contextlib.contextmanager
def join(device_name: str | None) -> Iterator[Ranks]:
    device = pick_device(device_name)
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Ranks(device)
        return
    local, neighbours = int(os.environ.get("LOCAL_RANK", "0")), int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    backend = "gloo"
    if device.type == "cuda":
        # NCCL wants a GPU for each rank. Gloo is slower, but lets ranks share one.
        own_gpu = neighbours <= torch.cuda.device_count() and device.index is None
        backend = "nccl" if own_gpu and dist.is_nccl_available() else "gloo"
        device = torch.device("cuda", local % torch.cuda.device_count() if device.index is None else device.index)
        torch.cuda.set_device(device)
    elif (
        neighbours > 1 and torch.get_num_threads() == 1
    ):  # torchrun gives each rank one thread, whatever the machine has
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        torch.set_num_threads(max(1, cores // neighbours))
    # Optimizers import this module, which holds on to any group that exists by then. Gloo's threads would outlive
    # the run, and one that is still busy when Python ends aborts the process.
    importlib.import_module("torch.distributed.nn")
    dist.init_process_group(backend, timeout=PATIENCE)
    try:
        yield Ranks(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
