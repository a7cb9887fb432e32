"""AdamW over gradients that lie in one flat buffer, so that ranks add them up in a single exchange."""

import math

import torch
from torch import Tensor, nn

from qg.training.options import Options


def learning_rate_share(step: int, steps: int, options: Options) -> float:
    """Of the peak rate, at a step counted from 0: a straight climb, then one fall to zero."""
    warmup = int(options.warmup * steps)
    if step < warmup:
        return (step + 1) / (warmup + 1)
    done = (step - warmup) / (steps - warmup)
    return (1 + math.cos(math.pi * done)) / 2 if options.schedule == "cosine" else 1 - done


class Optimizer:
    def __init__(self, model: nn.Module, options: Options) -> None:
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        weights = list(self.weights.values())
        self.gradients = weights[0].new_zeros(sum(weight.numel() for weight in weights))
        for weight, part in zip(weights, self.gradients.split([weight.numel() for weight in weights]), strict=True):
            weight.grad = part.view_as(weight)  # backward adds into these views
        groups = [
            {"params": [weight for weight in weights if weight.dim() > 1], "weight_decay": options.weight_decay},
            {"params": [weight for weight in weights if weight.dim() == 1], "weight_decay": 0.0},  # norms and biases
        ]
        self.adam = torch.optim.AdamW(groups, eps=options.epsilon, fused=True)
        for weight in weights:  # made now rather than at the first step, so that a saved state has somewhere to go
            zeros = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
            self.adam.state[weight] = {"step": weight.new_zeros(()), **zeros}

    def gradient_norm(self) -> float:
        # Tensor by tensor: one fp32 sum over a hundred million squares loses digits.
        return float(
            torch.nn.utils.get_total_norm([weight.grad for weight in self.weights.values() if weight.grad is not None])
        )

    def step(self, learning_rate: float, shrink: float) -> None:
        if shrink < 1:
            self.gradients.mul_(shrink)
        for group in self.adam.param_groups:
            group["lr"] = learning_rate
        self.adam.step()
        self.gradients.zero_()

    def state(self) -> dict[str, Tensor]:
        """Every tensor that training changes, by name. These are the live tensors: writing to them restores a run."""
        state = {f"weight/{name}": weight.data for name, weight in self.weights.items()}
        return state | {
            f"{key}/{name}": value for name, w in self.weights.items() for key, value in self.adam.state[w].items()
        }
