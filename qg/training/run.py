"""A whole run: data and a model go into the loop, and the best model comes out. Post-training is a run before it."""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from qg.checkpoints.adapters import save_adapter
from qg.checkpoints.checkpoint import Checkpoint
from qg.checkpoints.identity import model_identity
from qg.checkpoints.prompts import mask_token
from qg.errors import require
from qg.evaluation.metrics.spans import span_scores
from qg.files import fingerprint
from qg.hardware.devices import check_precision
from qg.hardware.ranks import Ranks
from qg.records import Passage, Task
from qg.roles.judge import Judge
from qg.roles.prompter import Prompter
from qg.roles.windows import SpanSettings, fits_window
from qg.tokenizers.spelling import Speller
from qg.training.batches import Plan
from qg.training.corpus import clean, split_by_article
from qg.training.folder import RunFolder
from qg.training.loop import autocast, train
from qg.training.losses import batch_loss, count_targets
from qg.training.objectives import Item, Seq2SeqItems, span_items
from qg.training.options import Options
from qg.training.setup import check_spelling, continued_adapter, prepare

Say = Callable[[str], None]
QUIZ_TASKS = (Task.QUIZ, Task.OPTIONS)
POST_TRAINED = "post-train"  # the folder of the first stage, inside the run's


@dataclass(frozen=True)
class Data:
    training: Sequence[Passage]
    validation: Sequence[Passage] | None = None  # by default, some articles of the training data
    augmentation: Sequence[Passage] = ()  # for post-training, or to keep up a quiz model's other tasks
    fingerprint: str = ""
    encoding: str | None = None  # that its files were read in


def run(options: Options, data: Data, output: Path, ranks: Ranks, say: Say) -> None:
    """Train into `output`, or go on with the same run there."""
    check_precision(options.precision, ranks.device)
    folder = RunFolder(output)

    def claim(held: contextlib.ExitStack) -> bool:
        base = {f"base model's {part}": value for part, value in model_identity(options.model).items()}
        identity = options.identity(ranks.count) | {"data": data.fingerprint, "encoding": data.encoding} | base
        finished = held.enter_context(folder.claim(identity))
        if finished:
            say(folder.describe_finished())
        return finished

    with contextlib.ExitStack() as held:
        if ranks.on_leader(lambda: claim(held)):
            return
        if options.post_train_epochs and options.task != Task.POST_TRAIN:
            first = replace(options, task=Task.POST_TRAIN, epochs=options.post_train_epochs, post_train_epochs=0)
            run(first, data, output / POST_TRAINED, ranks, say)
            options = replace(options, model=str(output / POST_TRAINED))
        _train_stage(options, data, folder, ranks, say)
        ranks.on_leader(folder.finish)


def _train_stage(options: Options, data: Data, folder: RunFolder, ranks: Ranks, say: Say) -> None:
    tally: Counter[str] = Counter()
    training = clean(data.training, options.task, tally)
    if data.validation is None:
        training, validation = split_by_article(training)
    else:
        validation = clean(data.validation, options.task, tally)
        require(validation, f"the validation data has no question that `task={options.task}` can use")
    if options.task == Task.POST_TRAIN and options.augmentation:
        held_out = {passage.context for passage in validation}
        extra = clean(data.augmentation, options.task, tally)
        tally["skipped: augmentation about a validation passage"] += sum(
            len(p.questions) for p in extra if p.context in held_out
        )
        training += [passage for passage in extra if passage.context not in held_out]

    checkpoint = prepare(options)
    prompts = {name: (task.template, task.separator, task.item) for name, task in checkpoint.card.tasks.items()}
    ranks.on_leader(lambda: folder.confirm({"prompts": fingerprint(prompts)}))
    check_spelling(checkpoint, training, options)
    before = tally.total()
    items = make_items(checkpoint, training, options, tally)
    used = sum(len(passage.questions) for passage in training) - (tally.total() - before)
    if options.task == Task.QUIZ:
        others = [task for task in checkpoint.card.tasks if task not in QUIZ_TASKS]
        items += make_items(checkpoint, clean(data.augmentation, Task.PAIRS, tally), options, tally, others)
    held_out_items = make_items(checkpoint, validation, options, tally)
    notes = [f"{count:,} {what}" for what, count in sorted(tally.items()) if count]
    require(
        items,
        f"the data has no question that `task={options.task}` can use ({'; '.join(notes) or 'it has no questions'})",
    )
    held = sum(len(passage.questions) for passage in validation)
    say(
        "\n  ".join(
            [
                f"{options.task}: {used:,} questions used, as {len(items):,} examples; {held:,} held out to validate",
                *notes,
            ]
        )
    )

    usual_rate = checkpoint.family.lora_learning_rate if options.lora else checkpoint.family.learning_rate
    options = replace(options, learning_rate=options.learning_rate or usual_rate)
    checkpoint.model.to(ranks.device)
    plan = Plan(items, options.step_size(ranks.count), options.seed)
    validate = functools.partial(_validate, checkpoint, validation, held_out_items, options, ranks)

    def keep_model() -> None:
        checkpoint.save(folder.path)
        # An adapter is of use only with a base that anyone can fetch again, unchanged.
        is_on_the_hub = checkpoint.card.revision and options.model.partition("@")[0] == checkpoint.card.name
        if (options.lora and is_on_the_hub) or continued_adapter(options):
            save_adapter(checkpoint.model, folder.path)

    train(checkpoint.model, plan, options, ranks, folder, validate, keep_model)


def make_items(
    checkpoint: Checkpoint,
    passages: Sequence[Passage],
    options: Options,
    tally: Counter[str],
    tasks: Sequence[Task] | None = None,
) -> list[Item]:
    """For the tasks that the run is about, unless others are named."""
    tokenizer = checkpoint.tokenizer
    if options.task == Task.SPAN_QA:
        return [
            item for p in passages for item in span_items(p, tokenizer, SpanSettings(**checkpoint.card.span), tally)
        ]
    speller = Speller(tokenizer)
    window = checkpoint.model.window
    if tasks is None:
        tasks = QUIZ_TASKS if options.task == Task.QUIZ else list(checkpoint.card.tasks)
    prompts = {task: checkpoint.card.tasks[task] for task in tasks}
    # A quiz prompt's window widens for a long answer, in training as in use.
    prompters = {
        task: Prompter(prompt, speller, window if task in QUIZ_TASKS else prompt.window or window)
        for task, prompt in prompts.items()
    }
    maker = Seq2SeqItems(prompters, checkpoint.special_tokens.end, tally)
    if options.task != Task.POST_TRAIN:
        return [item for passage in passages for item in maker.of(passage)]
    objectives = [name for name in ("infilling", "spacing") if getattr(options, name)]
    return [
        item for p in passages for item in maker.post_training(p, tokenizer.controls[mask_token(tokenizer)], objectives)
    ]


@torch.no_grad()
def _validate(
    checkpoint: Checkpoint, passages: list[Passage], items: list[Item], options: Options, ranks: Ranks
) -> dict[str, float]:
    """The held-out loss, as one large step with the same corruptions each time; for a judge, EM and F1 too."""
    if not items:
        return {}
    batches = Plan(items, len(items), seed=0).batches(0, ranks.rank, ranks.count, options.batch_size)
    counts = ranks.sum(count_targets(batches, ranks.device))
    with autocast(options, ranks.device):
        loss = sum((batch_loss(checkpoint.model, batch, counts) for batch in batches), counts.new_zeros(()))
    scores = {"validation_loss": float(ranks.sum(loss))}
    if options.task == Task.SPAN_QA:
        judge = Judge(checkpoint)
        asked = [
            (p.context, q)
            for p in passages
            for q in p.questions
            if fits_window(judge.tokenizer, q.question, judge.settings)
        ]
        may_abstain = any(question.unanswerable for _, question in asked)
        shares = ranks.each(
            lambda: judge.find([(q.question, context) for context, q in asked[ranks.rank :: ranks.count]])
        )
        answers = [shares[i % ranks.count][i // ranks.count] for i in range(len(asked))]
        right = [[question.answer, *question.other_answers] if question.answer else [] for _, question in asked]
        scores |= span_scores([answer.text_if_any if may_abstain else answer.text for answer in answers], right)
    return scores
