"""Ten times the work should take about ten times as long, where every item might be compared with every other."""

import json
from typing import Any

from benchmarks.commands import run
from benchmarks.common import measure, paragraphs, print_table, timed


def many_pairs(count: int, with_models: bool) -> dict[str, Any]:
    """Without models, a question is the words before its answer, and the judge always agrees."""
    import qg

    generator, answers = qg.Generator("qg-small"), {}

    def questions_for(places: list[tuple[str, tuple[int, int]]], _: Any) -> list[str]:
        questions = [f"What follows {' '.join(text[:start].split()[-6:])}?" for text, (start, _) in places]
        for question, (text, (start, end)) in zip(questions, places, strict=True):
            answers[question, text] = qg.Answer(text[start:end], start, 0.9, 0.9, 0.0)
        return questions

    if not with_models:
        del generator.writer.prompts[qg.Task.ANSWERS]
        generator.writer.questions_for = questions_for
        generator.judge.find = lambda pairs: [answers[pair] for pair in pairs]
    generator.generate("Alessandro Volta built the first battery in 1800.", questions=1)
    texts = [paragraph["context"] for paragraph in paragraphs()[: count // 2]]
    return timed(lambda: sum(len(p.questions) for p in generator.generate(texts, total=count, language="en")))


def total() -> None:
    """--total N on N / 2 paragraphs, with qg-small and the judge, and with stand-ins so that everything else shows."""
    rows = []
    for name, with_models in (("without the models", False), ("with them", True)):
        small, large = (measure(f"qg-total-{n}-{with_models}", many_pairs, n, with_models) for n in (100, 1000))
        rows.append([name, large["output"], small["seconds"], large["seconds"], large["seconds"] / small["seconds"]])
    print_table(["--total", "Pairs of 1,000", "100, s", "1,000, s", "Ratio"], rows)


def one_passage() -> None:
    """qg evaluate on SQuAD's questions as if all were about one passage, so that each has all the references."""
    questions = [qa["question"] for paragraph in paragraphs() for qa in paragraph["qas"]]

    def seconds(count: int) -> float:
        sides = {"a.jsonl": questions[: 2 * count : 2], "b.jsonl": questions[1 : 2 * count : 2]}
        files = {name: json.dumps({"context": "One text.", "questions": own}) for name, own in sides.items()}
        command = ["-m", "qg", "evaluate", "a.jsonl", "--references", "b.jsonl"]
        return measure(f"qg-one-passage-{count}", run, command, files, 3)["seconds"]

    print_table(["200, s", "2,000, s", "Ratio"], [[seconds(200), seconds(2000), seconds(2000) / seconds(200)]])
