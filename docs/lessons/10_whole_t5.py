"""The whole of T5's forward pass, straight from a checkpoint's tensors, and a check against qg's model."""

import json
import math

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from qg.checkpoints.checkpoint import load
from qg.models.seq2seq import Seq2Seq

checkpoint = load("google/flan-t5-small", Seq2Seq)
weights = load_file(checkpoint.folder / "model.safetensors")
config = json.loads((checkpoint.folder / "config.json").read_text())


def linear(x, name):
    return x @ weights[f"{name}.weight"].T


def norm(x, name):
    """Scale each token's vector to a mean square of 1."""
    return x / torch.sqrt(x.square().mean(dim=-1, keepdim=True) + 1e-6) * weights[f"{name}.weight"]


def attention(x, seen, bias, name):
    """Each token of `x` takes a weighted mean of the values of the tokens in `seen`."""

    def heads(projected):  # (tokens, heads × head width) -> (heads, tokens, head width)
        return projected.unflatten(1, (config["num_heads"], -1)).transpose(0, 1)

    query, key, value = (
        heads(linear(x, f"{name}.q")),
        heads(linear(seen, f"{name}.k")),
        heads(linear(seen, f"{name}.v")),
    )
    shares = torch.softmax(query @ key.mT + bias, dim=-1)  # (heads, queries, keys)
    return linear((shares @ value).transpose(0, 1).flatten(1), f"{name}.o")


def feed_forward(x, name):
    gate = F.gelu(linear(x, f"{name}.wi_0"), approximate="tanh")
    return linear(gate * linear(x, f"{name}.wi_1"), f"{name}.wo")


def bucket(distance, buckets):
    """Near distances have a bucket each. Far ones, up to 128, share buckets that widen logarithmically."""
    exact = buckets // 2
    if distance < exact:
        return distance
    return min(buckets - 1, exact + int(math.log(distance / exact) / math.log(128 / exact) * exact + 1e-9))


def position_bias(length, stack):
    """What each head adds to a score, by how far the key is from the query: (heads, queries, keys)."""
    table = weights[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]  # (32 buckets, heads)
    bias = torch.full((config["num_heads"], length, length), -math.inf)
    for query in range(length):
        for key in range(length):
            if stack == "encoder":  # 16 buckets look back, and 16 ahead
                bias[:, query, key] = table[bucket(abs(key - query), 16) + (16 if key > query else 0)]
            elif key <= query:  # a decoder must not see what comes later, so the rest stays at -inf
                bias[:, query, key] = table[bucket(query - key, 32)]
    return bias


def run_stack(ids, stack, encoded=None):
    """Embed the tokens, and let each layer add to that running sum."""
    x, bias = weights["shared.weight"][ids], position_bias(len(ids), stack)  # x is (tokens, width)
    for block in range(config["num_layers"]):
        layer = f"{stack}.block.{block}.layer"
        normed = norm(x, f"{layer}.0.layer_norm")
        x = x + attention(normed, normed, bias, f"{layer}.0.SelfAttention")
        if stack == "decoder":
            x = x + attention(norm(x, f"{layer}.1.layer_norm"), encoded, 0, f"{layer}.1.EncDecAttention")
        last = f"{layer}.{2 if stack == 'decoder' else 1}"
        x = x + feed_forward(norm(x, f"{last}.layer_norm"), f"{last}.DenseReluDense")
    return norm(x, f"{stack}.final_layer_norm")


def t5(source, written):
    """Logits for the token that follows the start token, and each of those written: (1 + written, vocabulary)."""
    encoded = run_stack(source, "encoder")
    return linear(run_stack([config["decoder_start_token_id"], *written], "decoder", encoded), "lm_head")


PROMPT = (
    "Generate a question about this paragraph: The Danube rises in the Black Forest, flows through ten countries and "
    "four capitals, and ends in a wide delta on the Black Sea."
)
tokenizer = checkpoint.tokenizer
source, written = tokenizer.frame(tokenizer.encode(PROMPT)), []
while config["eos_token_id"] not in written and len(written) < 30:
    written.append(int(t5(source, written)[-1].argmax()))  # greedy: always the likeliest token
    print(tokenizer.decode(written))

with torch.no_grad():
    difference = (t5(source, written[:-1]) - checkpoint.model([source], [written])).abs().max()
print(f"qg's model gives the same logits, to within {difference:.0e}.")
assert difference < 1e-3
