"""Put three real models side by side, and read T5's sense of distance."""

from dataclasses import asdict

import torch

from qg.checkpoints.checkpoint import load
from qg.models.bert import Bert
from qg.models.seq2seq import Seq2Seq
from qg.models.t5 import distance_buckets

t5 = load("google/flan-t5-small", Seq2Seq).model
bart = load("facebook/bart-base", Seq2Seq).model
bert = load("distilbert/distilbert-base-cased-distilled-squad", Bert).model


def row(name, values):
    print(f"{name:20}" + "".join(f"{value!s:>12}" for value in values))


row("", ["T5", "BART", "BERT"])
shapes = [asdict(stack.shape) for stack in (t5.encoder, bart.encoder, bert)]
for name in shapes[0]:
    if len({shape[name] for shape in shapes}) > 1:
        row(name, [shape[name] for shape in shapes])
row("million parameters", [sum(w.numel() for w in model.parameters()) // 10**6 for model in (t5, bart, bert)])

print("\nT5's first head adds this to a score, by how far ahead the key is:")
distances = torch.tensor([-100, -20, -5, -2, -1, 0, 1, 2, 5, 20, 100])
buckets = distance_buckets(distances, buckets=32, farthest=128, both_ways=True)
for distance, bucket in zip(distances, buckets, strict=True):
    print(f"{distance:5}  bucket {bucket:2}  {t5.encoder.position_bias.weight[bucket, 0]:6.2f}")

for name in ("norm_last", "centred_norm", "scaled_attention"):
    assert [shape[name] for shape in shapes] == [False, True, True]
assert hasattr(bart.encoder, "positions") and hasattr(bert, "positions") and not hasattr(t5.encoder, "positions")
assert t5.decoder.blocks[0].cross and not t5.encoder.blocks[0].cross and not bert.blocks[0].cross
