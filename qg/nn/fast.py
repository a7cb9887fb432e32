"""Speed by swapping: a loaded model's linear layers give way to faster ones. The forward pass does not change."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.hardware.linear import fast_linear, precisions
from qg.hardware.workers import on_workers
from qg.nn.largest import largest
from qg.nn.layers import Linear

LEADERS = 16  # tokens per beam whose logits are computed exactly


class RescoredHead(nn.Module):
    """The output projection: rough logits for the whole vocabulary, then exact ones for the few that matter.

    Each row of logits comes out shifted by a constant, which a softmax does not see.
    """

    def __init__(self, exact: Linear, precision: str) -> None:
        super().__init__()
        self.exact = exact
        # T5's head meets a few huge inputs with columns that hardly vary, and those would use up all of a byte's
        # range. Centring each column and moving its spread into the input makes the rough logits ten times closer.
        some = exact.weight[:: len(exact.weight) // 2000 + 1]
        self.mean, self.spread = some.mean(dim=0), some.std(dim=0).clamp(min=1e-6)
        self.rough = fast_linear((exact.weight - self.mean).div_(self.spread), exact.bias, precision, wide=True)

    def forward(self, x: Tensor) -> Tensor:
        logits = self.rough(x * self.spread).float()
        leaders = largest(logits[:, None], LEADERS)[2]  # (rows, LEADERS)
        exact = (F.embedding(leaders, self.exact.weight).sub_(self.mean) @ x[:, :, None])[:, :, 0]
        return logits.scatter_(1, leaders, exact if self.exact.bias is None else exact + self.exact.bias[leaders])


def speed_up(model: nn.Module, precision: str, device: torch.device, true_logits: bool = False) -> None:
    """Make a model ready for inference. The running sum and the norms stay in fp32 at every precision.

    `true_logits` is for a caller that needs more of them than their softmax.
    """
    model.eval().requires_grad_(False).to(device)
    body, head = precisions(precision, device)

    def replace(name: str) -> None:
        layer = model.get_submodule(name)
        assert isinstance(layer, Linear)
        rescored = name == "head" and head != "fp32" and not true_logits
        model.set_submodule(
            name, RescoredHead(layer, head) if rescored else fast_linear(layer.weight, layer.bias, body)
        )

    # A span head has two outputs: there is nothing to gain.
    names = [name for name, module in model.named_modules() if isinstance(module, Linear) and name != "span_head"]
    on_workers(replace, names[::-1], device, "loading")
