"""A judge for another language, as Megela et al. trained their own: xlm-roberta-base on English and Korean."""

from pathlib import Path

from benchmarks.common import articles, measure, print_table
from benchmarks.papers.common import SQUAD, TYDI, Experiment, korquad, losses, size_asked_for

LANGUAGES = {"de": "German", "ro": "Romanian", "ru": "Russian", "zh": "Chinese"}
# On a CPU, LoRA over int8 weights sees nearly twice the examples in the same time.
SETTINGS = [
    "--task=span-qa",
    "--lora=16",
    "--precision=int8",
    "--learning-rate=5e-4",
    "--epochs=1",
    "--device=cpu",
    "--validate-every=1000",
]


def trained(size: float) -> Path:
    experiment = Experiment("judge", size)
    data = [
        experiment.data("squad", articles(SQUAD), 2000),
        experiment.data("tydi", articles(TYDI), 1625),
        experiment.data("korquad", korquad()[0], 4600),
    ]
    return experiment.train("xlm-roberta", *data, *SETTINGS)


def scores(model: Path, test: Path) -> dict[str, float]:
    import qg
    from qg.evaluation.metrics.spans import span_scores
    from qg.reading.inputs import Input, read_all

    asked = [(q, passage.context) for passage in read_all([Input(test, test.name)]) for q in passage.questions]
    answers = qg.Judge(model).answer((q.question, context) for q, context in asked)
    right = [[q.answer, *q.other_answers] for q, _ in asked]
    return span_scores([answer.text for answer in answers], right) | {"questions": len(asked)}


def main(size: float) -> None:
    experiment, model, rows = Experiment("judge", size), trained(size), []
    print(f"Loss: {losses(model)}")
    tests = {"Korean": korquad()[1]} | {
        name: articles(f"xquad/xquad.{code}.json.gz") for code, name in LANGUAGES.items()
    }
    for name, source in tests.items():
        result = measure(f"judge-{size:g}-{name}", scores, model, experiment.data(name, source, 1500))
        rows.append([name, result["questions"], result["em"], result["f1"]])
    print_table(["Language", "Questions", "EM", "F1"], rows)


if __name__ == "__main__":
    main(size_asked_for(__doc__))
