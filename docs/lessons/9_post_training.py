"""Damage a question in the Korean paper's two ways, and see which a pre-trained BART can already mend."""

import random
from collections import Counter

import torch

from qg import Passage, Question
from qg.training.losses import batch_loss, count_targets
from qg.training.options import Options
from qg.training.run import make_items
from qg.training.setup import prepare

PASSAGE = Passage(
    "King Sejong introduced Hangul in 1446.", [Question("In what year did King Sejong introduce Hangul?")]
)

options = Options(model="facebook/bart-base", task="post-train")
checkpoint = prepare(options)
(item,) = make_items(checkpoint, [PASSAGE], options, Counter())


def show(name, example):
    with torch.no_grad():
        loss = batch_loss(checkpoint.model, [example], count_targets([[example]], torch.device("cpu")))
    print(f"{name:10} loss {loss:5.2f}  " + "|".join(map(checkpoint.tokenizer.piece, example.source)))


mask, sources = checkpoint.tokenizer.controls["<mask>"], set()
for epoch in range(4):  # the masks are drawn anew each time
    infilling, spacing = item.examples(random.Random(epoch))
    show("infilling", infilling)
    sources.add(tuple(infilling.source))
    assert mask in infilling.source and infilling.target == spacing.target
show("spacing", spacing)
print("target:", checkpoint.tokenizer.decode(spacing.target))
assert len(sources) > 1 and "InwhatyeardidKingSejong" in checkpoint.tokenizer.decode(spacing.source)
assert checkpoint.tokenizer.decode(spacing.target) == PASSAGE.questions[0].question
