"""BART (Lewis et al. 2020) and KoBART: the original transformer, with a learned vector for each position."""

from typing import Any

from torch import Tensor

from qg.models.family import Family
from qg.models.seq2seq import Seq2Seq
from qg.nn.block import Stack
from qg.nn.layers import Embedding, Linear, Norm
from qg.nn.scope import Scope
from qg.nn.shape import Shape

FIRST_POSITION = 2  # fairseq kept the table's first two rows for padding


class BartStack(Stack):
    def __init__(self, config: dict[str, Any], decoder: bool) -> None:
        super().__init__(_shape(config, "decoder" if decoder else "encoder"), decoder)
        self.input_scale = self.shape.width**0.5 if config.get("scale_embedding") else 1.0
        self.positions = Embedding(config["max_position_embeddings"] + FIRST_POSITION, self.shape.width)
        self.norm = Norm(self.shape)

    def forward(self, x: Tensor, scope: Scope) -> Tensor:
        x = x * self.input_scale + self.positions(scope.positions + FIRST_POSITION)
        return self.run_blocks(self.norm(x), scope)


class Bart(Seq2Seq):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self.window = self.longest = config["max_position_embeddings"]
        self.tokens = Embedding(config["vocab_size"], config["d_model"])
        self.encoder = BartStack(config, decoder=False)
        self.decoder = BartStack(config, decoder=True)
        self.head = Linear(config["d_model"], config["vocab_size"], bias=True)
        assert self.head.bias is not None
        self.head.bias.requires_grad_(False)  # a constant in BART, and nearly always zero


def _shape(config: dict[str, Any], stack: str) -> Shape:
    return Shape(
        layers=config[f"{stack}_layers"],
        width=config["d_model"],
        heads=config[f"{stack}_attention_heads"],
        head_width=config["d_model"] // config[f"{stack}_attention_heads"],
        hidden_width=config[f"{stack}_ffn_dim"],
        activation=config.get("activation_function", "gelu"),
        epsilon=1e-5,
        dropout=config.get("dropout", 0.1),
        attention_dropout=config.get("attention_dropout", 0.0),
        hidden_dropout=config.get("activation_dropout", 0.0),
    )


_BART_LAYER = "model.{s}.layers.{n}."
_BART = {
    "tokens": "model.shared",
    "head": "lm_head",
    "positions": "model.{s}.embed_positions",
    "norm": "model.{s}.layernorm_embedding",
    "attend.layer.query_key_value": _BART_LAYER + "self_attn.(q|k|v)_proj",
    "attend.layer.output": _BART_LAYER + "self_attn.out_proj",
    "attend.norm": _BART_LAYER + "self_attn_layer_norm",
    "cross.layer.query": _BART_LAYER + "encoder_attn.q_proj",
    "cross.layer.key_value": _BART_LAYER + "encoder_attn.(k|v)_proj",
    "cross.layer.output": _BART_LAYER + "encoder_attn.out_proj",
    "cross.norm": _BART_LAYER + "encoder_attn_layer_norm",
    "feed.layer.up": _BART_LAYER + "fc1",
    "feed.layer.down": _BART_LAYER + "fc2",
    "feed.norm": _BART_LAYER + "final_layer_norm",
}


def _defaults(config: dict[str, Any]) -> dict[str, Any]:
    return {"eos_token_id": 2, "decoder_start_token_id": config.get("eos_token_id", 2)}


FAMILY = Family(Bart, "BartForConditionalGeneration", lambda _: _BART, "model", _defaults)
