"""Do qg's fp32 hypotheses and span answers equal transformers' on real checkpoints?

python -m benchmarks.agreement
"""

import functools
from typing import Any

from benchmarks import systems
from benchmarks.common import BART, JUDGE, PAPER, PROMPT, SMALL, judge_sample, measure, paragraphs, print_table, timed

QUESTIONS = 2000


def hypotheses(system: str, model: str) -> Any:
    texts = [paragraph["context"] for paragraph in paragraphs()]
    # Untuned BART copies its whole input, which takes transformers minutes on a long paragraph.
    prompts = [text for text in texts if len(text.split()) < 45] if model == BART else [PROMPT + t for t in texts]
    setup = systems.load(system, model, "fp32")[0]
    return timed(lambda: setup(prompts[:50], PAPER))


def answers(system: str, precision: str, count: int, device: str = "cpu", repeats: int = 1) -> Any:
    """Each question's answer, empty where the judge prefers "no answer"."""
    pairs = [(question, context) for question, context, _ in judge_sample(count)]
    if system == "qg":
        import qg

        judge = qg.Judge(JUDGE, precision=precision, device=device)
        return timed(lambda: [found.text_if_any for found in judge.answer(pairs)], repeats)
    from transformers import AutoTokenizer

    from tests.oracles.reference import answer

    model = systems.transformers_model("QuestionAnswering", JUDGE, precision, device)
    ask = functools.partial(answer, model, AutoTokenizer.from_pretrained(JUDGE), pairs, systems.batch_size(8, device))
    return timed(lambda: [text if score >= null else "" for text, _, score, null in ask()], repeats)


def judge_table(setups: list[tuple[str, str]], count: int, with_speed: bool) -> None:
    from qg.evaluation.metrics.spans import span_scores

    right = [truths for _, _, truths in judge_sample(count)]
    rows = []
    for system, precision in setups:
        result = measure(f"{system}-{precision}-judge-{count}", answers, system, precision, count)
        scores = span_scores(result["output"], right)
        rows.append([f"{system} {precision}", scores["em"], scores["f1"], *[count / result["seconds"]] * with_speed])
    print_table(["Judge", "EM", "F1", *["Questions/s"] * with_speed], rows)


def main() -> None:
    rows = []
    for model in (SMALL, BART):
        ours, theirs = (measure(f"{s}-hypotheses-{model}", hypotheses, s, model) for s in ("qg", "transformers"))
        equal = sum(a == b for a, b in zip(ours["output"], theirs["output"], strict=True))
        rows.append([model, f"{equal} of {len(ours['output'])}"])
    print_table(["Model", "All five hypotheses equal"], rows)
    judge_table([("transformers", "fp32"), ("qg", "auto")], QUESTIONS, with_speed=False)


if __name__ == "__main__":
    main()
