"""Trace one block's parameters back to the file, and see what a wrong order does."""

import torch

from qg.checkpoints.checkpoint import load
from qg.checkpoints.convert import model_folder
from qg.checkpoints.names import stored_names
from qg.checkpoints.tensors import WEIGHTS, TensorFile
from qg.models.seq2seq import Seq2Seq

NAME = "google/flan-t5-small"
file, checkpoint = TensorFile(model_folder(NAME) / WEIGHTS), load(NAME, Seq2Seq)
model, tokenizer = checkpoint.model, checkpoint.tokenizer
print(f"{len(file.names)} tensors in the file, {len(list(model.parameters()))} parameters in the model\n")

for ours, weight in model.named_parameters():
    if ours.startswith("encoder.blocks.0."):
        theirs = stored_names(ours, checkpoint.config)
        assert torch.equal(weight, torch.cat([file[name] for name in theirs]))
        print(f"{ours} {tuple(weight.shape)}", *(f"{name} {tuple(file[name].shape)}" for name in theirs), sep="\n    ")


@torch.no_grad()
def probability():
    source, target = (tokenizer.frame(tokenizer.encode(text)) for text in ("Translate to German: Thank you.", "Danke."))
    return model([source], [target]).softmax(dim=1)[range(len(target)), target].prod()


right = probability()
print(f"\nP('Danke.') = {right:.2g}")
for block in model.encoder.blocks:
    weight = block.attend.layer.query_key_value.weight
    query, key, value = weight.data.chunk(3)
    weight.data = torch.cat([key, query, value])
print(f"P('Danke.') = {probability():.2g} with queries and keys swapped: every shape still fits")
assert probability() < right / 10
