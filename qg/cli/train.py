"""Train a question generator or a judge. It runs alone or under torchrun, and the same command resumes it."""

import argparse
import contextlib
import shlex
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from qg import defaults
from qg.cli.common import Parser, command_name, inputs_of, say
from qg.errors import UserError, require
from qg.export.charts import loss_chart
from qg.files import digest, fingerprint, write_text
from qg.reading.inputs import read_all
from qg.records import TRAINING_TASKS, Task
from qg.training.options import RECIPES, Options, resolve


def parser() -> Parser:
    parser = Parser(prog="qg train", description=__doc__)

    def option(group: argparse._ArgumentGroup, name: str, purpose: str = "", **more: Any) -> None:
        usual = getattr(Options, name.replace("-", "_"))
        if "choices" not in more:
            more = {"type": type(usual), "metavar": "X" if isinstance(usual, float) else "N"} | more
        group.add_argument(f"--{name}", help=purpose if usual is None else f"{purpose} (default: {usual})", **more)

    parser.add_argument(
        "data", nargs="*", metavar="DATA", help="SQuAD-like JSON, JSON Lines or CSV (default: a bundled sample)"
    )
    group = parser.add_argument_group("what to train")
    group.add_argument("--recipe", choices=RECIPES, help="a paper's model and settings, which other flags override")
    option(group, "model", "a hub name or a folder", metavar="NAME")
    option(group, "task", choices=list(map(str, TRAINING_TASKS)))
    option(group, "layout", "of the answer-aware prompt", choices=("marked", "paper"))
    option(group, "window", "source tokens (default: 512, and 384 for span-qa)", type=int)
    option(group, "lora", "train a low-rank change instead of all weights", type=int, metavar="RANK")
    group.add_argument("--validation", metavar="FILE", help="default: some articles of DATA")
    group.add_argument(
        "--output", type=Path, metavar="DIR", help="default: a folder under qg-runs/ that is named for the run"
    )
    group = parser.add_argument_group("optimising")
    option(group, "epochs", type=float, metavar="X")
    option(group, "max-steps", "instead of --epochs", type=int)
    option(group, "batch-size", "on each rank")
    option(group, "accumulate", "batches in a step")
    option(
        group,
        "learning-rate",
        "default: 3e-4 for T5 and 3e-5 for the others; more with --lora",
        type=float,
        metavar="X",
    )
    option(group, "schedule", choices=("linear", "cosine"))
    option(group, "warmup", "as a share of the steps")
    option(group, "weight-decay")
    option(group, "epsilon", "AdamW's")
    option(group, "clip", "the largest gradient norm; 0 for none")
    option(group, "label-smoothing")
    option(group, "dropout", "default: the model's own", type=float, metavar="X")
    option(group, "seed")
    option(group, "validate-every", "steps")
    option(group, "save-every", "steps")
    group.add_argument("--checkpoint-activations", action="store_true", default=None, help="less memory for more time")
    group = parser.add_argument_group("post-training")
    option(group, "post-train-epochs", "before the task", type=float, metavar="X")
    group.add_argument(
        "--augment",
        nargs="+",
        default=[],
        metavar="FILE",
        help="more data for that stage, or for a quiz model's other tasks",
    )
    for part in ("infilling", "spacing", "augmentation"):
        group.add_argument(f"--no-{part}", dest=part, action="store_false", default=None)
    parser.add_input_options()
    parser.add_hardware_options()
    return parser


def main(argv: Sequence[str]) -> int:
    arguments = parser().parse_intermixed_args(argv)
    given = {field.name: value for field in fields(Options) if (value := getattr(arguments, field.name)) is not None}
    options = resolve(arguments.recipe, **given)
    takes_more = options.post_trains or options.task == Task.QUIZ
    require(takes_more or not arguments.augment, "--augment is for post-training: add --post-train-epochs 1")
    if not arguments.data:
        say("No data was given, so this is the bundled sample.")
    parts, digests = [], []
    for names in (
        arguments.data or [defaults.SAMPLE],
        [arguments.validation] if arguments.validation else [],
        arguments.augment,
    ):
        with inputs_of(names, arguments) as inputs:
            parts.append(read_all(inputs, **({"alone": False} if arguments.validation or arguments.augment else {})))
            digests.append([digest(file.path) for file in inputs])

    from qg.hardware import ranks
    from qg.training.folder import RunFolder
    from qg.training.loop import Stopped
    from qg.training.run import POST_TRAINED, Data, run

    data = Data(
        parts[0],
        parts[1] if arguments.validation else None,
        parts[2],
        fingerprint([digests, arguments.column]),
        arguments.encoding,
    )
    with ranks.join(arguments.device) as together:
        name = fingerprint([options.identity(together.count), data.fingerprint])[:6]
        output = arguments.output or Path("qg-runs") / f"{options.task}-{name}"

        def draw() -> None:
            for folder in (output, output / POST_TRAINED):
                if together.leads and (log := RunFolder(folder).records()):
                    write_text(folder / "loss.svg", loss_chart(log))

        try:
            run(options, data, output, together, say)
        except Stopped as stop:
            with contextlib.suppress(UserError):
                draw()
            say(str(stop))
            return 128 + stop.signal_number
        draw()
        if together.leads:
            _print_result(RunFolder(output).records(), options, output)
    return 0


def _print_result(log: list[dict[str, float]], options: Options, output: Path) -> None:
    best = [record for record in log if record.get("best")][-1]
    labels = {"validation_loss": "validation loss", "em": "EM", "f1": "F1"}
    scores = "".join(f", {label} {best[key]:.2f}" for key, label in labels.items() if key in best)
    print(f"The best model, from step {best['step']}{scores}, is in {output}. To use it:")
    command = {
        Task.SPAN_QA: f"{command_name('evaluate')} --judge",
        Task.POST_TRAIN: f"{command_name('train')} DATA --task answer-aware --model",
    }
    print(f"{command.get(options.task, command_name('generate') + ' --model')} {shlex.quote(str(output))}")
