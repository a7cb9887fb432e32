"""The two-way table between our parameters and a checkpoint's tensors.

One of ours may be several of theirs, stacked: query, key and value are one matrix here. Loading concatenates them,
and saving cuts them apart again.
"""

import re
from typing import Any

# In each table, {s} is a stack, {n} a layer, and (a|b) the tensors that are stacked.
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

_BERT_LAYER = "{base}.encoder.layer.{n}."
_BERT = {
    "tokens": "{base}.embeddings.word_embeddings",
    "positions": "{base}.embeddings.position_embeddings",
    "segments": "{base}.embeddings.token_type_embeddings",
    "norm": "{base}.embeddings.LayerNorm",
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

_TABLES = {"t5": _T5, "mt5": _T5, "bart": _BART, "distilbert": _DISTILBERT}
_BASES = {"bart": "model", "bert": "bert", "distilbert": "distilbert", "roberta": "roberta", "xlm-roberta": "roberta"}
_OURS = re.compile(r"(?:(encoder|decoder)\.)?(?:blocks\.(\d+)\.)?(.+)\.(weight|bias)")

# Tensors that checkpoints carry and we have no use for: pre-training heads, index buffers, copies of the
# embeddings, and a bias that the first T5 files hold by mistake.
UNUSED = re.compile(
    r"(cls|lm_head|vocab_\w+)\..*|.*\.pooler\..*|.*\.(position_ids|token_type_ids|version)|.*\.embed_tokens\.weight"
    r"|decoder\.block\.0\.layer\.1\.EncDecAttention\.relative_attention_bias\.weight"
)


def stored_names(ours: str, config: dict[str, Any]) -> list[str]:
    """The checkpoint's tensors that, stacked, make one of our parameters."""
    family = config["model_type"]
    if ours == "head.bias":
        return ["final_logits_bias"]
    table = _TABLES.get(family, _BERT)
    if table is _T5 and config["feed_forward_proj"].startswith("gated"):
        table = _T5_GATED
    stack, layer, module, kind = _OURS.fullmatch(ours).groups()  # type: ignore[union-attr]
    name = table[module].format(s=stack, n=layer, last=2 if stack == "decoder" else 1, base=_BASES.get(family))
    before, *choice = re.split(r"[()]", f"{name}.{kind}")
    return [before + option + choice[1] for option in choice[0].split("|")] if choice else [before]


def modern_name(stored: str, family: str) -> str:
    """A tensor's name as transformers saves it today, for a whole model with its head."""
    stored = re.sub(r"LayerNorm\.gamma$", "LayerNorm.weight", re.sub(r"LayerNorm\.beta$", "LayerNorm.bias", stored))
    headless = stored.split(".")[0] in ("shared", "encoder", "decoder", "embeddings", "transformer", "pooler")
    return f"{_BASES[family]}.{stored}" if headless and family in _BASES else stored
