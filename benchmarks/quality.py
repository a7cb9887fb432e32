"""How many of five questions can be answered, each at a different place? Prints the table of docs/quality.md.

    python -m benchmarks.quality

The second judge takes no part in generating, and no setting was chosen by it.
"""

from typing import Any

from benchmarks.common import measure, paragraphs, print_table, timed

SECOND_JUDGE = "distilbert/distilbert-base-cased-distilled-squad"
PARAGRAPHS, AT_ONCE, QUESTIONS = 50, 50, 5  # results are kept for each AT_ONCE, so more can be added


def chosen(at: int) -> list[dict[str, Any]]:
    return [p for p in paragraphs() if len(p["context"].split()) >= 100 and len(p["qas"]) >= QUESTIONS][
        at : at + AT_ONCE
    ]


def judged(system: str, at: int) -> dict[str, Any]:
    import qg
    from qg.metrics.judged import distinct_answerable

    texts = [paragraph["context"] for paragraph in chosen(at)]
    if system == "people":
        result = timed(lambda: [[qa["question"] for qa in p["qas"][:QUESTIONS]] for p in chosen(at)])
    else:
        generator = qg.Generator()
        result = timed(
            lambda: [[q.question for q in p.questions] for p in generator.generate(texts, QUESTIONS, system)]
        )
    answers = iter(
        qg.Judge(SECOND_JUDGE).answer((q, text) for text, own in zip(texts, result["output"], strict=True) for q in own)
    )
    return result | {
        "distinct": distinct_answerable([[next(answers) for _ in own] for own in result["output"]], "").value
    }


if __name__ == "__main__":
    rows = []
    for system in ("pairs", "people"):
        parts = [measure(f"quality-{system}-{at}", judged, system, at) for at in range(0, PARAGRAPHS, AT_ONCE)]
        given = sum(len(own) for part in parts for own in part["output"]) / PARAGRAPHS
        seconds = sum(part["seconds"] for part in parts) / PARAGRAPHS
        rows.append([system, given, sum(part["distinct"] for part in parts) / len(parts), seconds])
    print_table(["Questions", "Given", "Distinct and answerable", "Seconds a paragraph"], rows)
