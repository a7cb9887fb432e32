"""The Korean recipe from end to end, on KorQuAD with KoBART's tokenizer and a small BART from random weights.

It shows that the path works and the loss falls, and nothing about quality. Its judge is benchmarks.papers.judge's.
"""

import json
import shutil
from pathlib import Path

from benchmarks.common import articles, data, print_table
from benchmarks.papers import judge
from benchmarks.papers.common import TYDI, Experiment, evaluate, korquad, losses, size_asked_for

NARROW = {"d_model": 256} | {
    f"{stack}_{setting}": value
    for stack in ("encoder", "decoder")
    for setting, value in {"layers": 3, "attention_heads": 4, "ffn_dim": 1024}.items()
}
SETTINGS = ["--recipe=korean", "--window=192", "--learning-rate=5e-4", "--epochs=3"]


def small_kobart(folder: Path) -> Path:
    if not (folder / "tokenizer.json").exists():
        import torch
        import transformers as hf

        torch.manual_seed(0)
        config = hf.BartConfig(**json.loads(data("kobart/config.json").read_text()) | NARROW)
        hf.BartForConditionalGeneration(config).save_pretrained(folder)
        shutil.copyfile(data("kobart/tokenizer.json"), folder / "tokenizer.json")
    return folder


def main(size: float) -> None:
    experiment, (training, held_out) = Experiment("korean", size), korquad()
    task, test = experiment.data("korquad", training, 4600), experiment.data("test", held_out, 500)
    more, start = experiment.data("tydi", articles(TYDI), 1625), small_kobart(experiment.folder / "random")
    model = experiment.train("small-bart", task, "--augment", more, "--model", start, *SETTINGS)
    print(f"Loss in post-training: {losses(model / 'post-train')}; in fine-tuning: {losses(model)}")
    (system,) = evaluate(experiment.ask(model, test), "--references", test, "--judge", judge.trained(size))
    figures = system["metrics"] | {"above 0.5": system["confidence"]["product"]["0.5"]}
    print_table(["Questions", *figures], [[system["questions"], *figures.values()]])


if __name__ == "__main__":
    main(size_asked_for(__doc__))
