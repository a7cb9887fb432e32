"""The training loop, the same for one process and for many.

Data-parallel training is one line of it: every rank holds the whole model and works on its share of the step, and
then the ranks add up their gradients. All make the same update, so their models never drift apart.
"""

import contextlib
import math
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

import torch
from torch import nn

from qg.errors import require
from qg.files import fingerprint
from qg.hardware.devices import has_bf16
from qg.hardware.progress import report
from qg.hardware.ranks import Ranks
from qg.training.batches import Plan
from qg.training.folder import RunFolder
from qg.training.losses import batch_loss, count_targets
from qg.training.objectives import Example
from qg.training.optimizer import Optimizer, learning_rate_share
from qg.training.options import Options

Validate = Callable[[], dict[str, float]]


class Stopped(Exception):
    """A signal asked for a stop, and the run has been saved."""

    def __init__(self, step: int, signal_number: int) -> None:
        super().__init__(f"stopped and saved after step {step}: run the same command to go on")
        self.signal_number = signal_number


@dataclass
class Progress:
    step: int = 0  # steps done
    best: float | None = None  # the best validation result so far; lower is better


def autocast(options: Options, device: torch.device) -> torch.autocast:
    """bf16 has fp32's range, so it needs no loss scaling. T5's activations overflow fp16."""
    enabled = options.precision == "bf16" or (options.precision != "fp32" and has_bf16(device))
    return torch.autocast(device.type, torch.bfloat16, enabled)


def find_gradients(
    model: nn.Module, batches: list[list[Example]], optimizer: Optimizer, options: Options, ranks: Ranks
) -> float:
    """Leave the whole step's gradients in `optimizer.gradients` on every rank, and give the step's loss."""
    counts = ranks.sum(count_targets(batches, ranks.device))
    loss = torch.zeros((), device=ranks.device)
    for batch in batches:  # gradient accumulation: each backward pass adds to the last
        with autocast(options, ranks.device):
            share = batch_loss(model, batch, counts, options.label_smoothing)
        share.backward()
        loss += share.detach()
    ranks.sum(optimizer.gradients)  # a rank with no batch adds zeros, so nobody waits for it in vain
    return float(ranks.sum(loss))


def train(
    model: nn.Module,
    plan: Plan,
    options: Options,
    ranks: Ranks,
    folder: RunFolder,
    validate: Validate,
    keep_model: Callable[[], None],
) -> None:
    """Train to the end of the plan, from wherever the folder's state left off. `keep_model` is called on each best."""
    assert options.learning_rate is not None
    steps = options.max_steps or math.ceil(options.epochs * plan.steps_per_epoch)
    torch.set_num_threads(torch.get_num_threads())  # stops MKL from choosing its own, on which the last bits depend
    optimizer = Optimizer(model, options)
    progress = Progress(**ranks.on_leader(lambda: folder.restore(optimizer.state())))
    if progress.step:
        for tensor in optimizer.state().values():  # so only the first machine needs the folder
            ranks.copy_from_leader(tensor)

    def record(entry: dict[str, float], stop: int) -> None:
        folder.log(entry)
        if entry.get("best"):
            keep_model()
        if stop or (progress.step < steps and progress.step % options.save_every == 0):
            folder.save(optimizer.state(), asdict(progress))

    report(options.task, progress.step, steps, "step")
    with _signals() as caught:
        for step in range(progress.step, steps):
            # Dropout is seeded anew in each step, so a resumed run needs no generator's state.
            torch.manual_seed(int(fingerprint([options.seed, step, ranks.rank]), 16))
            batches = plan.batches(step, ranks.rank, ranks.count, options.batch_size)
            loss = find_gradients(model.train(), batches, optimizer, options, ranks)
            norm = optimizer.gradient_norm()
            _check_finite(loss + norm, step + 1)
            rate = options.learning_rate * learning_rate_share(step, steps, options)
            optimizer.step(rate, shrink=options.clip / (norm + 1e-6) if options.clip else 1.0)

            progress.step = step + 1
            entry = dict(step=progress.step, epoch=progress.step / plan.steps_per_epoch, loss=loss)
            entry |= dict(learning_rate=rate, gradient_norm=norm)
            if progress.step % options.validate_every == 0 or progress.step == steps:
                model.eval()
                entry |= _mark_best(validate(), progress)
            stop = max(ranks.each(lambda: max(caught, default=0)))  # a signal may reach one rank only
            ranks.on_leader(lambda: record(entry, stop))  # noqa: B023
            report(options.task, progress.step, steps, "step", f"loss={loss:.3f}")
            if stop:
                raise Stopped(progress.step, stop)


def _mark_best(scores: dict[str, float], progress: Progress) -> dict[str, float]:
    """A judge is chosen by F1 and a generator by loss. With nothing to validate on, the latest model is the best."""
    result = -scores["f1"] if "f1" in scores else scores.get("validation_loss", -progress.step)
    _check_finite(result, progress.step)
    if best := progress.best is None or result < progress.best:
        progress.best = result
    return scores | {"best": best}


def _check_finite(value: float, step: int) -> None:
    require(
        math.isfinite(value),
        f"the loss is not finite at step {step}; the last good checkpoint is kept: lower `learning_rate`",
    )


@contextlib.contextmanager
def _signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM instead of dying of them, so that the step can be finished and saved."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
