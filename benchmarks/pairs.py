"""The time of five pairs: qg, and the same steps with transformers' models and search in place of qg's."""

import functools
from dataclasses import asdict
from typing import Any

from benchmarks import systems
from benchmarks.common import JUDGE, long_paragraphs, measure, print_table, timed
from benchmarks.generation import transformers_precision

PARAGRAPHS = 8
ROWS = 80  # beams in one of transformers' batches, which are sorted by length


def use_transformers(generator: Any, precision: str, device: str) -> None:
    from transformers import AutoTokenizer

    from qg.checkpoints.adapters import Adapter
    from qg.records import Answer
    from tests.oracles import reference

    writer = systems.transformers_model(
        "Seq2SeqLM", Adapter.named(generator.writer.name).merged_path, precision, device
    )
    judge = systems.transformers_model("QuestionAnswering", JUDGE, precision, device)
    answer = functools.partial(
        reference.answer, judge, AutoTokenizer.from_pretrained(JUDGE), batch_size=systems.batch_size(8, device)
    )

    def search(sources: list[list[int]], options: Any) -> list[Any]:
        return reference.generate_sorted(writer, sources, systems.batch_size(ROWS, device), **asdict(options))

    generator.writer.search = search
    generator.judge.find = lambda pairs: [
        Answer(text, start, score, 1.0, null) for text, start, score, null in (answer(pairs) if pairs else [])
    ]


def five_pairs(system: str, model: str, precision: str, count: int = PARAGRAPHS, device: str = "cpu") -> dict[str, Any]:
    import qg

    generator = qg.Generator(model, precision=precision if system == "qg" else "auto", device=device)
    if system == "transformers":
        use_transformers(generator, precision, device)
    generator.generate("Alessandro Volta built the first battery in 1800.", questions=1)
    texts = [paragraph["context"] for paragraph in long_paragraphs()[:count]]
    return timed(lambda: [[q.question for q in passage.questions] for passage in generator.generate(texts)])


def pairs() -> None:
    """Five pairs for each of eight paragraphs of 100 words or more."""
    setups = [("transformers", "qg-base", transformers_precision()), ("qg", "qg-base", "auto")]
    setups += [("qg", "qg-base", "int8"), ("qg", "qg-small", "auto")]
    results = [measure("-".join([*setup, "pairs"]), five_pairs, *setup) for setup in setups]
    rows = [
        [" ".join(setup), sum(map(len, r["output"])), r["seconds"] / PARAGRAPHS, results[0]["seconds"] / r["seconds"]]
        for setup, r in zip(setups, results, strict=True)
    ]
    print_table(["System", "Pairs", "Seconds a paragraph", "× transformers"], rows)
