"""qg and transformers on one GPU, both in bf16.

python -m benchmarks.gpu
"""

import functools
import sys
from collections.abc import Iterator

from benchmarks import agreement, generation, pairs, systems, training
from benchmarks.common import BASE, PAPER, SMALL, measure, print_table, timed

DEVICE = "cuda"
PASSAGES, QUESTIONS, PARAGRAPHS = 64, 1000, 32


def jobs(system: str, precision: str) -> Iterator[tuple[str, float]]:
    setups = systems.load(system, BASE, precision, DEVICE)
    for count, repeats in ((1, 3), (PASSAGES, 1)):  # the first warms up
        runs = [functools.partial(setup, generation.prompts(BASE, count), PAPER) for setup in setups]
        seconds = min(timed(run, repeats)["seconds"] for run in runs)
        yield f"Paragraphs, flan-t5-base at 20 beams, {count} at once", count / seconds
    seconds = pairs.five_pairs(system, "qg-base", precision, PARAGRAPHS, DEVICE)["seconds"]
    yield f"Paragraphs, five pairs each, {PARAGRAPHS} at once", PARAGRAPHS / seconds
    yield "Questions judged", QUESTIONS / agreement.answers(system, precision, QUESTIONS, DEVICE, repeats=2)["seconds"]
    yield "Training examples, flan-t5-small", training.train_once(system, SMALL, DEVICE)["rate"]


def rates(system: str, precision: str) -> dict[str, float]:
    import torch

    if system == "transformers":  # cuDNN's attention would slow it as it would qg: see qg/nn/attention.py
        torch.backends.cuda.enable_cudnn_sdp(False)
    found = {}
    for job, rate in jobs(system, precision):
        print(f"  {job}: {rate:.2f} a second", file=sys.stderr)
        found[job] = rate
    return found


if __name__ == "__main__":
    ours, theirs = (measure(f"{setup[0]}-gpu", rates, *setup) for setup in (("qg", "auto"), ("transformers", "bf16")))
    print_table(["A second", "qg", "transformers"], [[job, rate, theirs[job]] for job, rate in ours.items()])
