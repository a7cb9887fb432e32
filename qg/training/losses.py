"""The loss of one batch, as its share of the loss of the whole step.

A step's loss is the mean over all of its target tokens. The mean of each batch's mean is a different number, which
favours the tokens of short batches, and changes with the number of ranks. So the tokens are counted first.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.models.bert import Bert
from qg.training.objectives import OBJECTIVES, Example


def count_targets(batches: list[list[Example]], device: torch.device) -> Tensor:
    """How many target tokens each objective has."""
    counts = [0] * OBJECTIVES
    for batch in batches:
        for example in batch:
            counts[example.objective] += len(example.target)
    return torch.tensor(counts, dtype=torch.float32, device=device)


def batch_loss(model: nn.Module, batch: list[Example], counts: Tensor, label_smoothing: float = 0.0) -> Tensor:
    """Σ −log p(target) / the number of targets that its objective has in the step."""
    sources, targets = [example.source for example in batch], [example.target for example in batch]
    if isinstance(model, Bert):  # two "tokens" for each example: a start and an end, each chosen among the positions
        logits = model(sources, [example.second_start for example in batch]).flatten(0, 1)
    else:
        logits = model(sources, targets)
    pairs = [(token, example.objective) for example in batch for token in example.target]
    wanted, objectives = torch.tensor(pairs, device=logits.device).T
    losses = F.cross_entropy(logits.float(), wanted, reduction="none", label_smoothing=label_smoothing)
    return (losses / counts[objectives]).sum()
