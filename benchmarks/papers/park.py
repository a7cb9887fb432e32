"""Park et al., Tables 1 and 3, with bart-base and two parts of SQuAD standing in for KoBART, KorQuAD and AI-Hub."""

from pathlib import Path

from benchmarks.common import BART, articles, print_table
from benchmarks.papers.common import SQUAD, Experiment, evaluate, shuffled_articles, size_asked_for

METRICS = {"bleu4": "BLEU-4", "rouge_l": "ROUGE-L", "meteor": "METEOR"}
ABLATIONS = {
    "- QI": ["--no-infilling"],
    "- DA": ["--no-augmentation"],
    "- KS": ["--no-spacing"],
    "- (QI & DA)": ["--no-infilling", "--no-augmentation"],
    "- (KS & DA)": ["--no-spacing", "--no-augmentation"],
}
# A step is as in the paper. The window is a quarter of its, and fine-tuning a fifth as long.
SETTINGS = ["--recipe=korean", f"--model={BART}", "--window=128", "--epochs=2", "--batch-size=8", "--accumulate=2"]


def table(outputs: dict[str, Path], test: Path) -> None:
    """Each row with the p-value of its difference from the first."""
    rows = []
    for name, system in zip(outputs, evaluate(*outputs.values(), "--references", test), strict=True):
        p_values = {metric: f" (p = {p:.3f})" for metric, p in system["p_values"].items()}
        rows.append([name, *(f"{system['metrics'][metric]:.2f}{p_values.get(metric, '')}" for metric in METRICS)])
    print_table(["Model", *METRICS.values()], rows)


def main(size: float) -> None:
    experiment, source = Experiment("park", size), shuffled_articles(SQUAD)
    task, validation = experiment.data("task", source[:100], 500), experiment.data("validation", source[100:120], 50)
    augmentation = experiment.data("augmentation", source[120:], 1500)
    test = experiment.data("test", articles("squad/dev-v1.1.json.gz"), 500)

    def questions(*flags: str) -> Path:
        more = [] if "--post-train-epochs=0" in flags else ["--augment", augmentation]
        name = "_".join(flag.strip("-").replace("=", "-") for flag in flags)
        return experiment.ask(experiment.train(name, task, *SETTINGS, "--validation", validation, *more, *flags), test)

    for seed in ("--seed=0", "--seed=1"):
        print(f"\nTable 1, {seed}")
        table({"Pre-trained": questions(seed, "--post-train-epochs=0"), "Post-trained": questions(seed)}, test)
    print("\nTable 3")
    table({name: questions("--seed=0", *flags) for name, flags in ({"Post-trained": []} | ABLATIONS).items()}, test)


if __name__ == "__main__":
    main(size_asked_for(__doc__))
