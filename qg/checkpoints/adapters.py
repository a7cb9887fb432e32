"""Adapting a model to its tasks, and the adapter: the few megabytes that LoRA learns, kept apart from their base."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import nn

from qg import defaults
from qg.checkpoints.card import Card
from qg.checkpoints.convert import weights_home
from qg.checkpoints.prompts import HIGHLIGHT, SEPARATOR, mask_token
from qg.checkpoints.tensors import WEIGHTS, TensorFile, write_tensors
from qg.errors import require
from qg.files import digest, fingerprint
from qg.models.bert import Bert
from qg.nn.lora import add_lora
from qg.records import Task
from qg.tokenizers.tokenizer import Tokenizer

ADAPTER = "adapter.safetensors"


def adapt(model: nn.Module, tokenizer: Tokenizer, config: dict[str, Any], card: Card, rank: int | None) -> None:
    """Give the model the tokens that its card's tasks use and, with a rank, LoRA."""
    markers = [marker for task in card.tasks.values() for marker in task.markers]
    if Task.POST_TRAIN in card.tasks:
        markers.append(mask_token(tokenizer))
    new_tokens = [_add_token(model, tokenizer, config, marker) for marker in dict.fromkeys(markers)]
    if rank:
        add_lora(model, rank, new_tokens)
        if isinstance(model, Bert):
            model.span_head.requires_grad_(True)


@torch.no_grad()
def _add_token(model: nn.Module, tokenizer: Tokenizer, config: dict[str, Any], marker: str) -> int:
    """Make a marker a token with a row of its own. It starts as a copy of a token that means something like it."""
    is_new = marker not in tokenizer.controls and marker not in tokenizer.model.vocabulary
    id = tokenizer.controls[marker] if marker in tokenizer.controls else tokenizer.add_control(marker)
    rows = config["vocab_size"]
    if is_new or id >= rows:  # T5 has spare rows, and bart-large-cnn lacks even its mask's
        like = (
            config["eos_token_id"] if marker == SEPARATOR else tokenizer.encode("*" if marker == HIGHLIGHT else "_")[-1]
        )
        config["vocab_size"] = max(rows, id + 1)
        order = torch.arange(config["vocab_size"])
        order[rows:] = order[id] = like
        for name, weight in model.named_parameters():
            if name.startswith(("tokens.", "head.")):
                weight.data = weight.data[order]
    return id


def save_adapter(model: nn.Module, folder: Path) -> None:
    write_tensors(folder / ADAPTER, {name: weight.half() for name, weight in _learned(model).items()})


def _learned(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


class Adapter:
    """A folder with adapter.safetensors, and a qg.json that names the base and its revision."""

    def __init__(self, folder: Path) -> None:
        require((folder / "qg.json").exists(), f"{folder} has an adapter, but not the qg.json that names its base")
        self.card, self.file = Card.of(folder, str(folder)), TensorFile(folder / ADAPTER)
        self.base = f"{self.card.name}@{self.card.revision}"
        downs = [name for name in self.file.names if name.endswith(".down")]
        require(self.card.revision and downs, f"{self.file.path} is not an adapter that qg wrote")
        self.rank = len(self.file[downs[0]])
        content = fingerprint([digest(self.file.path), digest(folder / "qg.json")])
        self.merged_path = weights_home() / f"{folder.resolve().name}--{content}"

    @staticmethod
    def named(name: str | os.PathLike[str]) -> "Adapter | None":
        """One that ships with qg, or a folder that has an adapter and no whole model."""
        folder = Path(name).expanduser()
        if str(name) in defaults.ADAPTERS and not any((folder / file).exists() for file in (WEIGHTS, ADAPTER)):
            folder = defaults.ASSETS / str(name)
        return Adapter(folder) if (folder / ADAPTER).exists() and not (folder / WEIGHTS).exists() else None

    def fill(self, model: nn.Module) -> None:
        weights = _learned(model)
        stored = {name: self.file[name].float() for name in self.file.names}
        shapes = [{name: tensor.shape for name, tensor in tensors.items()} for tensors in (weights, stored)]
        require(shapes[0] == shapes[1], f"{self.file.path} does not fit {self.base}")
        for name, weight in weights.items():
            weight.data = stored[name]
