"""A model with its tokenizer and card: loaded from a folder, and saved as one that transformers opens too."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from qg.checkpoints import generation
from qg.checkpoints.adapters import Adapter, adapt
from qg.checkpoints.card import Card
from qg.checkpoints.convert import made_once, model_folder
from qg.checkpoints.names import UNUSED, modern_name, stored_names
from qg.checkpoints.tensors import WEIGHTS, TensorFile, write_tensors
from qg.errors import UserError, require
from qg.files import read_json, write_json, write_text
from qg.models.bert import Bert
from qg.models.families import FAMILIES
from qg.models.family import Family
from qg.models.seq2seq import Seq2Seq
from qg.nn.lora import merged_weights
from qg.search.options import SpecialTokens
from qg.tokenizers.files import load_tokenizer
from qg.tokenizers.tokenizer import Tokenizer

_DROPOUT_SETTINGS = (
    *("dropout", "dropout_rate", "attention_dropout", "activation_dropout"),
    *("hidden_dropout_prob", "attention_probs_dropout_prob"),
)
_TOKEN_ROLES = {
    "pad_token": ("<pad>", "[PAD]"),
    "unk_token": ("<unk>", "[UNK]"),
    "eos_token": ("</s>",),
    "bos_token": ("<s>",),
    "cls_token": ("<s>", "[CLS]"),
    "sep_token": ("</s>", "[SEP]"),
    "mask_token": ("<mask>", "[MASK]"),
}


@dataclass
class Checkpoint:
    model: Seq2Seq | Bert
    tokenizer: Tokenizer
    config: dict[str, Any]
    card: Card
    tied: bool  # the head is the embedding matrix
    folder: Path  # that it was loaded from

    @property
    def family(self) -> Family:
        return FAMILIES[self.config["model_type"]]

    @property
    def special_tokens(self) -> SpecialTokens:
        return generation.special_tokens(self.config)

    def adapt(self, rank: int | None) -> None:
        adapt(self.model, self.tokenizer, self.config, self.card, rank)

    def save(self, folder: Path) -> None:
        tensors: dict[str, Tensor] = {}
        for ours, weight in merged_weights(self.model).items():
            names = stored_names(ours, self.config)
            if ours == "head.bias":
                weight = weight[None]
            if not (ours == "head.weight" and self.tied):
                tensors |= dict(zip(names, weight.chunk(len(names)), strict=True))
        write_tensors(folder / WEIGHTS, tensors)
        self._save_tokenizer(folder)
        self.card.save(folder)
        if isinstance(self.model, Seq2Seq):
            write_json(folder / generation.GENERATION, generation.settings_to_save(self.config))
        config = {key: value for key, value in self.config.items() if key not in ("torch_dtype", "_name_or_path")}
        write_json(folder / "config.json", config | {"architectures": [self.family.architecture], "dtype": "float32"})

    def _save_tokenizer(self, folder: Path) -> None:
        spec = self.tokenizer.spec | {"truncation": None, "padding": None}
        write_text(folder / "tokenizer.json", json.dumps(spec, ensure_ascii=False))
        roles = {
            role: name for role, names in _TOKEN_ROLES.items() for name in names if name in self.tokenizer.controls
        }
        segments = ["token_type_ids"] if self.config["model_type"] == "bert" else []
        settings = {
            "tokenizer_class": "PreTrainedTokenizerFast",  # the class that follows tokenizer.json as it is written
            "model_max_length": self.model.window,
            "model_input_names": ["input_ids", *segments, "attention_mask"],
        }
        write_json(folder / "tokenizer_config.json", settings | roles)


def load(
    name: str | os.PathLike[str], kind: type[nn.Module], new_head: bool = False, dropout: float | None = None
) -> Checkpoint:
    """Load a generator (`Seq2Seq`) or an encoder (`Bert`) in fp32. With `new_head`, a span head may be missing."""
    require(isinstance(name, str | os.PathLike), f"a model is a hub name or a folder, not {name!r:.50}")
    folder = _merged(adapter) if (adapter := Adapter.named(name)) else model_folder(name)
    config = _read_config(folder)
    family = config["model_type"]
    wanted = "a question generator (T5 or BART)" if kind is Seq2Seq else "a BERT-family encoder"
    require(issubclass(FAMILIES[family].model, kind), f"{name} is a {family} model, but {wanted} is needed here")
    try:
        model = FAMILIES[family].model(
            config if dropout is None else config | dict.fromkeys(_DROPOUT_SETTINGS, dropout)
        )
    except KeyError as error:
        raise UserError(f"{folder / 'config.json'} lacks the setting {error}") from error
    assert isinstance(model, Seq2Seq | Bert)
    tied = _fill(model, TensorFile(folder / WEIGHTS), config, new_head)
    return Checkpoint(model.eval(), load_tokenizer(folder, family), config, Card.of(folder, str(name)), tied, folder)


def _merged(adapter: Adapter) -> Path:
    """The folder of the plain model that an adapter and its base add up to. It is written on first use."""

    @torch.random.fork_rng(devices=[])  # one rank merges, and its random numbers must stay the others'
    def merge(folder: Path) -> None:
        checkpoint = replace(load(adapter.base, nn.Module, new_head=True), card=adapter.card)
        checkpoint.adapt(adapter.rank)
        adapter.fill(checkpoint.model)
        checkpoint.save(folder)

    return made_once(adapter.merged_path, merge)


def _read_config(folder: Path) -> dict[str, Any]:
    """config.json, with the settings that old files leave unsaid."""
    config = read_json(folder / "config.json")
    family = config.get("model_type") if isinstance(config, dict) else None
    require(
        family in FAMILIES, f"{folder}: the model type {family} is not implemented; these are: {', '.join(FAMILIES)}"
    )
    usual = FAMILIES[str(family)].defaults(config)
    config |= {key: value for key, value in usual.items() if config.get(key) is None}
    return config | generation.read_settings(folder, config)


def _fill(model: nn.Module, file: TensorFile, config: dict[str, Any], new_head: bool) -> bool:
    """Give every parameter its tensors, and say whether the head is tied. A missing or unknown tensor is an error."""
    stored = {modern_name(name, FAMILIES[config["model_type"]].prefix): name for name in file.names}
    embeddings = stored_names("tokens.weight", config)[0]
    copies = [name for name in stored if name.endswith("embed_tokens.weight")]
    if embeddings not in stored and copies:
        stored[embeddings] = stored[copies[0]]

    def take(name: str, like: Tensor) -> Tensor:
        if name in stored:
            return file[stored.pop(name)].float()
        if name == "final_logits_bias" or (new_head and name == "qa_outputs.bias"):
            return torch.zeros_like(like)
        if new_head and name == "qa_outputs.weight":
            return torch.empty_like(like).normal_(std=0.02)
        require(
            "qa_outputs" not in name, f"{file.path.parent} cannot answer questions yet: train it with `task=span-qa`"
        )
        raise UserError(f"{file.path} lacks the tensor {name}")

    # Files that say "tied" may hold a different head all the same, and then that head counts.
    tied = isinstance(model, Seq2Seq) and config.get("tie_word_embeddings", True)
    if tied and "lm_head.weight" in stored and embeddings in stored:
        tied = torch.equal(file[stored["lm_head.weight"]], file[stored[embeddings]])
    if tied:
        model.get_submodule("head").weight = model.get_parameter("tokens.weight")

    for ours, parameter in model.named_parameters():
        names = stored_names(ours, config)
        parts = [take(name, parameter.data) for name in names]
        parts = [part.flatten() for part in parts] if ours == "head.bias" else parts
        expected = (len(parameter) // len(names), *parameter.shape[1:])
        for name, part in zip(names, parts, strict=True):
            require(
                part.shape == expected,
                f"{file.path}: {name} is {tuple(part.shape)}, but config.json implies {expected}",
            )
        # Joined in the parameter's own memory, which goes back to the system when a packed copy replaces it.
        parameter.data = torch.cat(parts, out=parameter.data) if len(parts) > 1 else parts[0]
    if unknown := [name for name in stored if not UNUSED.fullmatch(name)]:
        raise UserError(f"{file.path} holds the unknown tensor {stored[unknown[0]]}")
    return tied
