"""Everything that the rest of qg needs to know of a model family. A new one is a file, and an entry in families.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import nn

Config = dict[str, Any]


@dataclass(frozen=True)
class Family:
    model: type[nn.Module]
    architecture: str  # the name that transformers gives the whole model
    # From our modules to a checkpoint's. {s} is a stack, {n} a layer, and (a|b) tensors that we keep as one.
    tensors: Callable[[Config], dict[str, str]]
    prefix: str = ""  # of those names, which a model saved without its head leaves out
    defaults: Callable[[Config], Config] = lambda _: {}  # the settings that old files leave unsaid
    learning_rate: float = 3e-5
    lora_learning_rate: float = 3e-4
