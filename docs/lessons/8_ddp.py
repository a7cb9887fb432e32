"""Divide one step into two batches, and average them the wrong way and the right way."""

import torch

from qg.checkpoints.checkpoint import load
from qg.models.seq2seq import Seq2Seq
from qg.training.losses import batch_loss, count_targets
from qg.training.objectives import Example

checkpoint = load("google/flan-t5-small", Seq2Seq)  # in evaluation mode: no dropout
model, tokenizer = checkpoint.model, checkpoint.tokenizer


def example(source, target):
    return Example(*(tokenizer.frame(tokenizer.encode(text)) for text in (source, target)))


short = [example("Ask about: Bees make honey.", "Who?")]
long = [
    example("Ask about: The Danube is long.", "Through how many countries does the Danube flow on its way to the sea?")
]


def gradient(loss):
    return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(model.encoder.parameters()))])


def count(*batches):
    return count_targets(list(batches), model.device)


losses = {
    "one batch": batch_loss(model, short + long, count(short, long)),
    "mean of means": (batch_loss(model, short, count(short)) + batch_loss(model, long, count(long))) / 2,
    "count first": batch_loss(model, short, count(short, long)) + batch_loss(model, long, count(short, long)),
}
gradients = {name: gradient(loss) for name, loss in losses.items()}
print(f"The batches have {len(short[0].target)} and {len(long[0].target)} target tokens.")
for name, loss in losses.items():
    error = (gradients[name] - gradients["one batch"]).norm() / gradients["one batch"].norm()
    print(f"{name:14} loss {loss:.4f}, gradient off by {error:.1%}")
    assert error > 0.1 if name == "mean of means" else error < 1e-3
