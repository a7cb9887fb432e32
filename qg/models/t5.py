"""T5 (Raffel et al. 2020) and its descendants: version 1.1, Flan-T5, mT5 and Slovak T5.

T5 adds no position to its embeddings. Instead each head learns a bias on its attention scores that depends on how
far the key is from the query.
"""

import math
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from qg.models.family import Family
from qg.models.seq2seq import Seq2Seq
from qg.nn.block import Stack
from qg.nn.layers import Embedding, Linear, Norm, dropout
from qg.nn.scope import Scope
from qg.nn.shape import Shape


def distance_buckets(distances: Tensor, buckets: int, farthest: int, both_ways: bool) -> Tensor:
    """Near distances have a bucket each; far ones share buckets that widen logarithmically."""
    if both_ways:
        buckets //= 2
        side, distances = (distances > 0) * buckets, distances.abs()
    else:
        side, distances = torch.zeros_like(distances), (-distances).clamp(min=0)
    exact = buckets // 2
    spread = torch.log(distances.clamp(min=1) / exact) / math.log(farthest / exact) * (buckets - exact)
    return side + torch.where(distances < exact, distances, (exact + spread.long()).clamp(max=buckets - 1))


class T5Stack(Stack):
    buckets: Tensor

    def __init__(self, config: dict[str, Any], decoder: bool) -> None:
        super().__init__(_shape(config, decoder), decoder)
        count = config.get("relative_attention_num_buckets", 32)
        self.farthest = config.get("relative_attention_max_distance", 128)
        every_distance = torch.arange(-self.farthest, self.farthest + 1)
        buckets = distance_buckets(every_distance, count, self.farthest, both_ways=not decoder)
        self.register_buffer("buckets", buckets, persistent=False)
        self.position_bias = Embedding(count, self.shape.heads)  # one table for all of the stack's layers
        self.norm = Norm(self.shape)
        # Version 1.0 reuses the embeddings as its head, and shrinks the decoder's output to suit them.
        self.output_scale = self.shape.width**-0.5 if decoder and config["scale_decoder_outputs"] else 1.0

    def forward(self, x: Tensor, scope: Scope) -> Tensor:
        distances = scope.distances.clamp(-self.farthest, self.farthest)
        bias = F.embedding(distances + self.farthest, self.position_bias(self.buckets))  # (rows, queries, keys, heads)
        x = self.run_blocks(x, replace(scope, bias=scope.bias + bias.permute(0, 3, 1, 2).contiguous()))
        return dropout(self.norm(x), self.shape.dropout, self.training) * self.output_scale


class T5(Seq2Seq):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self.window = config.get("n_positions", 512)
        self.longest = max(self.window, 4096)  # distances have no limit, but attention's memory grows with the square
        self.tokens = Embedding(config["vocab_size"], config["d_model"])
        self.encoder = T5Stack(config, decoder=False)
        self.decoder = T5Stack(config, decoder=True)
        self.head = Linear(config["d_model"], config["vocab_size"], bias=False)


def _shape(config: dict[str, Any], decoder: bool) -> Shape:
    kind = config["feed_forward_proj"]
    rate = config.get("dropout_rate", 0.1)
    return Shape(
        layers=(decoder and config.get("num_decoder_layers")) or config["num_layers"],
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        hidden_width=config["d_ff"],
        activation="gelu_new" if kind == "gated-gelu" else kind.removeprefix("gated-"),
        gated=kind.startswith("gated-"),
        epsilon=config.get("layer_norm_epsilon", 1e-6),
        dropout=rate,
        attention_dropout=rate,
        hidden_dropout=rate,
        bias=False,
        scaled_attention=False,
        centred_norm=False,
        norm_last=False,
    )


_T5_ATTEND, _T5_CROSS = "{s}.block.{n}.layer.0.", "{s}.block.{n}.layer.1."
_T5_FEED = "{s}.block.{n}.layer.{last}."
_T5 = {
    "tokens": "shared",
    "head": "lm_head",
    "position_bias": "{s}.block.0.layer.0.SelfAttention.relative_attention_bias",
    "norm": "{s}.final_layer_norm",
    "attend.layer.query_key_value": _T5_ATTEND + "SelfAttention.(q|k|v)",
    "attend.layer.output": _T5_ATTEND + "SelfAttention.o",
    "attend.norm": _T5_ATTEND + "layer_norm",
    "cross.layer.query": _T5_CROSS + "EncDecAttention.q",
    "cross.layer.key_value": _T5_CROSS + "EncDecAttention.(k|v)",
    "cross.layer.output": _T5_CROSS + "EncDecAttention.o",
    "cross.norm": _T5_CROSS + "layer_norm",
    "feed.layer.up": _T5_FEED + "DenseReluDense.wi",
    "feed.layer.down": _T5_FEED + "DenseReluDense.wo",
    "feed.norm": _T5_FEED + "layer_norm",
}
_T5_GATED = _T5 | {"feed.layer.up": _T5_FEED + "DenseReluDense.wi_(0|1)"}


def _tensors(config: dict[str, Any]) -> dict[str, str]:
    return _T5_GATED if config["feed_forward_proj"].startswith("gated") else _T5


def _defaults(config: dict[str, Any]) -> dict[str, Any]:
    """Files that say nothing are of version 1.0."""
    tokens = {"eos_token_id": 1, "decoder_start_token_id": 0}
    return tokens | {"feed_forward_proj": "relu", "scale_decoder_outputs": config.get("tie_word_embeddings", True)}


FAMILY = Family(T5, "T5ForConditionalGeneration", _tensors, "", _defaults, learning_rate=3e-4, lora_learning_rate=1e-3)
_VERSION_1_1 = {"feed_forward_proj": "gated-gelu", "scale_decoder_outputs": False, "tie_word_embeddings": False}
MULTILINGUAL = replace(
    FAMILY, architecture="MT5ForConditionalGeneration", defaults=lambda c: _defaults(c) | _VERSION_1_1
)
