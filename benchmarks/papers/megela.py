"""Megela et al., Figure 1 and Table 2, with t5-small and SQuAD standing in for Slovak T5 and SK-QuAD."""

from benchmarks import quality
from benchmarks.common import articles
from benchmarks.papers.common import SQUAD, Experiment, losses, size_asked_for
from qg.defaults import OWN_MODELS

STEPS = 250  # of 64 paragraphs: most of one epoch, where the paper has seven
RATE = 3e-4  # the paper's 1e-5 would leave so short a run nearly where it began


def main(size: float) -> None:
    experiment = Experiment("megela", size)
    steps, data = experiment.scaled(STEPS), experiment.data("train", articles(SQUAD), 64 * 5 * STEPS)
    settings = [f"--max-steps={steps}", f"--learning-rate={RATE}", "--validate-every=25", "--save-every=10"]
    settings += ["--batch-size=8", "--accumulate=8"]  # the paper's step, in batches that suit a CPU
    model = experiment.train("t5-small", data, "--recipe=slovak", "--model=google-t5/t5-small", *settings)
    print(f"Loss: {losses(model)}. The curve is {model / 'loss.svg'}.")
    quality.unfiltered([str(model), *OWN_MODELS])


if __name__ == "__main__":
    main(size_asked_for(__doc__))
