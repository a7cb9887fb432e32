"""BERT (Devlin et al. 2019), DistilBERT, RoBERTa and XLM-R: an encoder alone, here with a head that points at a span.

The head gives every token two logits: "the answer starts here" and "the answer ends here".
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from qg.errors import require
from qg.models.family import Family
from qg.nn.block import Stack
from qg.nn.layers import Embedding, Linear, Norm
from qg.nn.rows import Rows, pack
from qg.nn.scope import Scope
from qg.nn.shape import Shape


class Bert(Stack):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(_shape(config), decoder=False)
        positions = config.get("position_embedding_type", "absolute")
        require(positions == "absolute", f"the position embedding {positions} is not implemented")
        width, family = self.shape.width, config["model_type"]
        # RoBERTa and XLM-R number their positions from the one after the padding token's id.
        self.first_position = config.get("pad_token_id", 1) + 1 if "roberta" in family else 0
        self.window = config["max_position_embeddings"] - self.first_position
        self.segment_count = 0 if family == "distilbert" else config.get("type_vocab_size", 2)
        self.tokens = Embedding(config["vocab_size"], width)
        self.positions = Embedding(config["max_position_embeddings"], width)
        self.segments = Embedding(self.segment_count, width) if self.segment_count else None
        self.norm = Norm(self.shape)
        self.span_head = Linear(width, 2, bias=True)

    @property
    def device(self) -> torch.device:
        return self.norm.weight.device

    def encode(
        self, sources: Sequence[Sequence[int]], second_starts: Sequence[int] | None = None
    ) -> tuple[Tensor, Rows]:
        """A vector for each token. In a pair of texts, `second_starts` says where each source's second one begins."""
        ids, rows = pack(sources, self.device)
        x = self.tokens(ids) + self.positions(rows.positions + self.first_position)
        if self.segments:
            segment = torch.zeros_like(ids)
            if second_starts is not None and self.segment_count > 1:
                starts = torch.tensor(second_starts).repeat_interleave(torch.tensor(rows.lengths))
                segment = (rows.positions >= starts.to(self.device)).long()
            x = x + self.segments(segment)
        return self.run_blocks(self.norm(x), Scope.both_ways(rows)), rows

    def forward(self, sources: Sequence[Sequence[int]], second_starts: Sequence[int]) -> Tensor:
        """Start and end logits, -inf on padding: (sources, 2, longest)."""
        x, rows = self.encode(sources, second_starts)
        return rows.pad(self.span_head(x)).float().masked_fill(~rows.real[:, :, None], -torch.inf).mT


def _shape(config: dict[str, Any]) -> Shape:
    def setting(bert: str, distilbert: str, default: Any = None) -> Any:
        name = distilbert if config["model_type"] == "distilbert" else bert
        return config[name] if default is None else config.get(name, default)

    width, heads = setting("hidden_size", "dim"), setting("num_attention_heads", "n_heads")
    return Shape(
        layers=setting("num_hidden_layers", "n_layers"),
        width=width,
        heads=heads,
        head_width=width // heads,
        hidden_width=setting("intermediate_size", "hidden_dim"),
        activation=setting("hidden_act", "activation", "gelu"),
        epsilon=config.get("layer_norm_eps", 1e-12),
        dropout=setting("hidden_dropout_prob", "dropout", 0.1),
        attention_dropout=setting("attention_probs_dropout_prob", "attention_dropout", 0.1),
    )


_BERT_LAYER = "{prefix}.encoder.layer.{n}."
_BERT = {
    "tokens": "{prefix}.embeddings.word_embeddings",
    "positions": "{prefix}.embeddings.position_embeddings",
    "segments": "{prefix}.embeddings.token_type_embeddings",
    "norm": "{prefix}.embeddings.LayerNorm",
    "span_head": "qa_outputs",
    "attend.layer.query_key_value": _BERT_LAYER + "attention.self.(query|key|value)",
    "attend.layer.output": _BERT_LAYER + "attention.output.dense",
    "attend.norm": _BERT_LAYER + "attention.output.LayerNorm",
    "feed.layer.up": _BERT_LAYER + "intermediate.dense",
    "feed.layer.down": _BERT_LAYER + "output.dense",
    "feed.norm": _BERT_LAYER + "output.LayerNorm",
}
_DISTILBERT_LAYER = "distilbert.transformer.layer.{n}."
_DISTILBERT = _BERT | {
    "attend.layer.query_key_value": _DISTILBERT_LAYER + "attention.(q|k|v)_lin",
    "attend.layer.output": _DISTILBERT_LAYER + "attention.out_lin",
    "attend.norm": _DISTILBERT_LAYER + "sa_layer_norm",
    "feed.layer.up": _DISTILBERT_LAYER + "ffn.lin1",
    "feed.layer.down": _DISTILBERT_LAYER + "ffn.lin2",
    "feed.norm": _DISTILBERT_LAYER + "output_layer_norm",
}

FAMILY = Family(Bert, "BertForQuestionAnswering", lambda _: _BERT, "bert")
DISTILLED = Family(Bert, "DistilBertForQuestionAnswering", lambda _: _DISTILBERT, "distilbert")
ROBERTA = Family(Bert, "RobertaForQuestionAnswering", lambda _: _BERT, "roberta")
XLM_ROBERTA = Family(Bert, "XLMRobertaForQuestionAnswering", lambda _: _BERT, "roberta")
