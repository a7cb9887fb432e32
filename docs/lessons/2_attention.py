"""Draw one attention head of a real encoder, then follow the running sum through the blocks."""

import torch

from qg.checkpoints.checkpoint import load
from qg.models.seq2seq import Seq2Seq
from qg.nn.attention import attention_weights

LAYER, HEAD = 2, 0

checkpoint = load("google/flan-t5-small", Seq2Seq)
model, tokenizer = checkpoint.model, checkpoint.tokenizer
ids = tokenizer.frame(tokenizer.encode("The dog left the house because it was bored"))
tokens = [tokenizer.piece(id).strip() or "␣" for id in ids]


def draw(attention, inputs):
    query, key, _, bias = attention.project(*inputs)
    weights = attention_weights(query, key, bias, attention.scale)[0, HEAD]  # (queries, keys)
    assert torch.allclose(weights.sum(dim=1), torch.tensor(1.0))
    print(f"Layer {LAYER}, head {HEAD}: each row shares out 1.0 among the columns")
    for token, row in zip(tokens, weights, strict=True):
        shades = "".join(" ░▒▓█"[min(4, int(weight**0.5 * 5))] * 2 for weight in row)
        print(f"{token:>9} |{shades}| most on {tokens[row.argmax()]}")


def compare(block, inputs, output):
    lengths.append(output.norm(dim=1).median())
    cosines.append(torch.cosine_similarity(inputs[0], output).mean())


lengths, cosines = [], []
model.encoder.blocks[LAYER].attend.layer.register_forward_pre_hook(draw)
for block in model.encoder.blocks:
    block.register_forward_hook(compare)
with torch.no_grad():
    model.encode([ids])
print("\nAfter each block:\n   length  cosine with its input")
for length, cosine in zip(lengths, cosines, strict=True):
    print(f"{length:9.0f} {cosine:10.2f}")
assert min(cosines[1:]) > 0.7 and lengths[-1] > 2 * lengths[0]
