"""Between our parameters and a checkpoint's tensors, by the table that each family has.

One of ours may be several of theirs, stacked: query, key and value are one matrix here. Loading concatenates them,
and saving cuts them apart again.
"""

import re
from typing import Any

from qg.models.families import FAMILIES

_OURS = re.compile(r"(?:(encoder|decoder)\.)?(?:blocks\.(\d+)\.)?(.+)\.(weight|bias)")

# Tensors that checkpoints carry and we have no use for: pre-training heads, index buffers, copies of the
# embeddings, and a bias that the first T5 files hold by mistake.
UNUSED = re.compile(
    r"(cls|lm_head|vocab_\w+)\..*|.*\.pooler\..*|.*\.(position_ids|token_type_ids|version)|.*\.embed_tokens\.weight"
    r"|decoder\.block\.0\.layer\.1\.EncDecAttention\.relative_attention_bias\.weight"
)


def stored_names(ours: str, config: dict[str, Any]) -> list[str]:
    """The checkpoint's tensors that, stacked, make one of our parameters."""
    family = FAMILIES[config["model_type"]]
    if ours == "head.bias":
        return ["final_logits_bias"]
    stack, layer, module, kind = _OURS.fullmatch(ours).groups()  # type: ignore[union-attr]
    name = family.tensors(config)[module].format(
        s=stack, n=layer, last=2 if stack == "decoder" else 1, prefix=family.prefix
    )
    before, *choice = re.split(r"[()]", f"{name}.{kind}")
    return [before + option + choice[1] for option in choice[0].split("|")] if choice else [before]


def modern_name(stored: str, prefix: str) -> str:
    """A tensor's name as transformers saves it today, for a whole model with its head."""
    stored = re.sub(r"LayerNorm\.gamma$", "LayerNorm.weight", re.sub(r"LayerNorm\.beta$", "LayerNorm.bias", stored))
    headless = stored.split(".")[0] in ("shared", "encoder", "decoder", "embeddings", "transformer", "pooler")
    return f"{prefix}.{stored}" if headless and prefix else stored
