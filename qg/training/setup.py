"""Getting a checkpoint ready for a task: its card, its new tokens, and LoRA."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import torch

from qg.checkpoints.adapters import Adapter
from qg.checkpoints.checkpoint import Checkpoint, load
from qg.checkpoints.prompts import own_prompts
from qg.errors import require
from qg.hardware.linear import FrozenInt8
from qg.models.bert import Bert
from qg.models.seq2seq import Seq2Seq
from qg.nn.block import Stack
from qg.nn.lora import LowRank
from qg.records import Passage, Task
from qg.roles.windows import SpanSettings
from qg.tokenizers.spelling import Speller
from qg.training.options import JUDGE_BASE, Options

MOST_MISSING = 0.01  # of the letters. English T5 lacks 0.04% of SQuAD's, and several in a hundred of Slovak's


def prepare(options: Options) -> Checkpoint:
    torch.manual_seed(options.seed)  # every rank draws the same new weights
    spans = options.task == Task.SPAN_QA
    earlier = continued_adapter(options)
    checkpoint = load(
        earlier.base if earlier else options.model, Bert if spans else Seq2Seq, new_head=True, dropout=options.dropout
    )
    model = checkpoint.model
    window = options.window or min(SpanSettings.window if spans else 512, model.window)
    require(
        window <= model.window, f"`window={window}` is more than the {model.window} tokens that {options.model} reads"
    )
    if spans:
        settings = SpanSettings(window, overlap=window // 3, longest_answer=30)
        checkpoint.card = replace(checkpoint.card, default_task=options.task, tasks={}, span=asdict(settings))
    else:
        tasks = own_prompts(options.task, options.layout, checkpoint.tokenizer, window)
        default = options.task
        if options.task == Task.QUIZ:  # it is added to what the model can do, and serves `pairs`
            known = earlier.card if earlier else checkpoint.card
            tasks, default = {t: p for t, p in known.tasks.items() if t != Task.ANSWERS} | tasks, Task.PAIRS
        checkpoint.card = replace(checkpoint.card, default_task=default, tasks=tasks)
    checkpoint.adapt(options.lora)
    if earlier:
        earlier.fill(checkpoint.model)
    if options.precision == "int8":
        for layer in [module for module in model.modules() if isinstance(module, LowRank)]:
            layer.set_submodule("base", FrozenInt8(layer.base.weight, layer.base.bias))
    for stack in (module for module in model.modules() if isinstance(module, Stack)):
        stack.recompute = options.checkpoint_activations
    return checkpoint


def continued_adapter(options: Options) -> Adapter | None:
    """Quiz training goes on with an adapter of the same rank, so that the result is again one small file."""
    adapter = Adapter.named(options.model) if options.task == Task.QUIZ else None
    return adapter if adapter and adapter.rank == options.lora else None


def check_spelling(checkpoint: Checkpoint, passages: Sequence[Passage], options: Options) -> None:
    """Stop if the tokenizer would turn the data's letters into <unk>: the loss would fall, and the model be useless."""
    some = passages[:: len(passages) // 2000 + 1]
    texts = (text for passage in some for text in (passage.context, *(q.question for q in passage.questions)))
    letters, share = Speller(checkpoint.tokenizer).missing_letters(texts)
    able = JUDGE_BASE if options.task == Task.SPAN_QA else "google/mt5-small"
    require(
        share <= MOST_MISSING,
        f"{options.model} cannot spell {share:.0%} of the data's letters ({' '.join(letters[:15])}): "
        f"use a model that can, such as `model={able}`",
    )
