"""Training speed: qg's loop against transformers' model in a bare loop, on the same batches, sorted by length."""

import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import systems
from benchmarks.common import BART, SMALL, data, measure, print_table

WARM_UP, BATCH, ACCUMULATE, RATE = 1, 8, 2, 5e-5
RUNS = {SMALL: "answer-aware", BART: "answer-aware", "FacebookAI/roberta-base": "span-qa"}
STEPS = dict.fromkeys(RUNS, 7) | {SMALL: 19}


def train_once(system: str, model: str, device: str = "cpu") -> dict[str, Any]:
    import torch

    from qg.hardware.ranks import Ranks
    from qg.reading.inputs import Input, read_all
    from qg.training.batches import Plan
    from qg.training.corpus import clean
    from qg.training.folder import RunFolder
    from qg.training.loop import train
    from qg.training.options import Options
    from qg.training.run import make_items
    from qg.training.setup import prepare

    steps, batch = STEPS[model], systems.batch_size(BATCH, device)
    options = Options(
        model, RUNS[model], max_steps=steps, batch_size=batch, accumulate=ACCUMULATE, learning_rate=RATE, warmup=0
    )
    passages = clean(read_all([Input(data("squad/train-v2.0.json.gz"), "SQuAD")])[::20], options.task, Counter())
    checkpoint = prepare(options)
    plan, starts = Plan(make_items(checkpoint, passages, options, Counter()), batch * ACCUMULATE, seed=0), []
    batches_of = plan.batches
    plan.batches = lambda *place: (starts.append(time.perf_counter()), batches_of(*place))[1]
    with tempfile.TemporaryDirectory() as scratch:
        if system == "qg":
            train(
                checkpoint.model.to(device),
                plan,
                options,
                Ranks(torch.device(device)),
                RunFolder(Path(scratch)),
                dict,
                lambda: None,
            )
            losses = [record["loss"] for record in RunFolder(Path(scratch)).records()]
        else:
            checkpoint.save(Path(scratch))
            losses = _bare_loop(scratch, plan, steps, batch, options.task == "span-qa", device)
        seconds = time.perf_counter() - starts[WARM_UP]
        examples = sum(len(plan.indices(step)) for step in range(WARM_UP, steps))
        return {"rate": examples / seconds, "losses": losses}


def _bare_loop(folder: str, plan: Any, steps: int, size: int, spans: bool, device: str) -> list[float]:
    import torch

    from tests.oracles.reference import pad

    model = systems.transformers_model("QuestionAnswering" if spans else "Seq2SeqLM", folder, "fp32", device).train()
    adam, losses = torch.optim.AdamW(model.parameters(), RATE, fused=True), []
    for step in range(steps):
        batches, total = plan.batches(step, 0, 1, size), 0.0
        for batch in batches:
            ids, mask = pad([example.source for example in batch], model.config.pad_token_id)
            targets = pad([example.target for example in batch], -100)[0].to(device)
            labels = dict(start_positions=targets[:, 0], end_positions=targets[:, 1]) if spans else dict(labels=targets)
            with torch.autocast(device, torch.bfloat16, device != "cpu" or systems.has_bf16()):
                output = model(input_ids=ids.to(device), attention_mask=mask.long().to(device), **labels)
            loss = output.loss / len(batches)
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.param_groups[0]["lr"] = RATE * (1 - step / steps)
        adam.step()
        adam.zero_grad()
        losses.append(total)
    return losses


def training() -> None:
    """All weights, each model's own dropout."""
    rows = []
    for model, task in RUNS.items():
        ours, theirs = (
            measure(f"{system}-training-{model}", train_once, system, model) for system in ("qg", "transformers")
        )
        curves = [
            " ".join(f"{loss:.2f}" for loss in result["losses"][:: STEPS[model] // 3]) for result in (ours, theirs)
        ]
        rows.append([f"{model.split('/')[1]}, {task}", ours["rate"], ours["rate"] / theirs["rate"], *curves])
    print_table(["Model", "qg, examples/s", "× transformers", "qg's losses at four steps", "transformers'"], rows)
