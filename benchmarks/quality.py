"""How good the default models' questions are, on SQuAD 1.1 dev. Prints the tables of docs/quality.md.

    python -m benchmarks.quality [PART ...] [--models NAME ...] [--paragraphs N]

The second judge takes no part in generating, and no setting was chosen by it or on this data.
"""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from benchmarks.common import BASE, json_lines, long_paragraphs, measure, paragraphs, print_table
from qg.cli.evaluate import THRESHOLDS

SECOND_JUDGE = "distilbert/distilbert-base-cased-distilled-squad"
PEOPLE = "people"  # stands for a model: the questions that SQuAD's crowd workers wrote
QUESTIONS = 5
AT_ONCE = 50  # paragraphs; results are kept for each such stretch, so that more can be added


def in_stretches(work: Callable[[str, int], Any], model: str, count: int) -> list[Any]:
    return [measure(f"{work.__name__}-{model}-{at}", work, model, at) for at in range(0, count, AT_ONCE)]


def asked(model: str, task: str, chosen: list[dict[str, Any]], judge: str) -> tuple[list[list[str]], list[list[Any]]]:
    """The questions for each paragraph, and a judge's answers to them."""
    import qg

    texts = [paragraph["context"] for paragraph in chosen]
    if model == PEOPLE:
        lists = [[qa["question"] for qa in paragraph["qas"][:QUESTIONS]] for paragraph in chosen]
    else:
        lists = [[q.question for q in p.questions] for p in qg.Generator(model).generate(texts, QUESTIONS, task)]
    answers = iter(qg.Judge(judge).answer((q, text) for text, own in zip(texts, lists, strict=True) for q in own))
    return lists, [[next(answers) for _ in own] for own in lists]


def judged_pairs(model: str, at: int) -> dict[str, Any]:
    from qg.evaluation.metrics.judged import distinct_answerable

    lists, answers = asked(model, "pairs", long_paragraphs()[at : at + AT_ONCE], SECOND_JUDGE)
    return {"output": lists, "distinct": distinct_answerable(answers, "").value}


def distinct(models: Sequence[str], count: int = 300) -> None:
    """Of five pairs, how many does the second judge answer, each at a different place?"""
    rows = []
    for model in (*models, PEOPLE):
        parts = in_stretches(judged_pairs, model, count)
        lists = [own for part in parts for own in part["output"]]
        mean = sum(part["distinct"] for part in parts) / len(parts)
        rows.append([model, len(lists), sum(map(len, lists)) / len(lists), mean])
    print_table(["Questions", "Paragraphs", "Given", "Distinct and answerable"], rows)


def for_answers(model: str, at: int) -> dict[str, Any]:
    import qg

    passages = [
        qg.Passage(
            p["context"],
            [qg.Question("", qa["answers"][0]["text"], qa["answers"][0]["answer_start"]) for qa in p["qas"]],
        )
        for p in paragraphs()[at : at + AT_ONCE]
    ]
    results = qg.Generator(model).generate(passages, task="answer-aware")
    return {"output": [question.question for passage in results for question in passage.questions]}


def bleu(models: Sequence[str], count: int = 2067) -> None:
    """Answer-aware questions against the one that a person wrote, by lower-cased sacreBLEU."""
    import sacrebleu

    references, rows = [qa["question"] for paragraph in paragraphs() for qa in paragraph["qas"]], []
    for model in models:
        parts = in_stretches(for_answers, model, count)
        written = [question for part in parts for question in part["output"]]
        score = sacrebleu.corpus_bleu(written, [references[: len(written)]], lowercase=True).score
        rows.append([model, len(written), score])
    print_table(["Model", "Questions", "BLEU-4"], rows)


def judged_questions(model: str, at: int) -> dict[str, Any]:
    from qg import defaults

    lists, answers = asked(model, "questions", paragraphs()[at : at + AT_ONCE], defaults.JUDGE)
    flat = [answer for own in answers for answer in own]
    return {"output": lists, "product": [a.confidence for a in flat], "sum": [a.confidence_sum for a in flat]}


def unfiltered(models: Sequence[str], count: int = 200) -> None:
    """Table 2 of Megela et al.: the percentage of unfiltered questions that the default judge is confident of."""
    results = {model: in_stretches(judged_questions, model, count) for model in (*models, BASE, PEOPLE)}
    for kind in ("product", "sum"):
        rows = []
        for model, parts in results.items():
            scores = [score for part in parts for score in part[kind]]
            shares = [100 * sum(score > threshold for score in scores) / len(scores) for threshold in THRESHOLDS]
            rows.append([model, len(scores), *(f"{share:.1f}" for share in shares)])
        print_table([f"By {kind}", "Questions", *map(str, THRESHOLDS)], rows)


def language(_: Sequence[str], count: int = 2000) -> None:
    """The percentage of texts that the English models refuse."""
    from qg.language.detection import is_other_language
    from qg.text import sentences

    rows = []
    for name in (
        "squad/dev-v1.1",
        "squadshifts/reddit",
        "squadshifts/amazon_reviews",
        "xquad/xquad.de",
        "xquad/xquad.ro",
    ):
        texts = [paragraph["context"] for paragraph in paragraphs(f"{name}.json.gz")[:count]]
        parts = [text[start:end] for text in texts for start, end in sentences(text)]
        rows.append([name, *(100 * sum(map(is_other_language, some)) / len(some) for some in (texts, parts))])
    print_table(["Text", "Paragraphs", "Single sentences"], rows)


def critic(_: Sequence[str], count: int = 452) -> None:
    """The critic's AUC on the questions that teachers accepted or refused in the Quiz Design study."""
    import qg
    from recipes.critic import auc

    rated = [
        (q, concept) for concept in json_lines("ratings/quiz-design.jsonl.gz")[:count] for q in concept["questions"]
    ]
    scores = qg.Critic().score((q["question"], concept["answer_span"], concept["context"]) for q, concept in rated)
    accepted, refused = (
        [s for s, (q, _) in zip(scores, rated, strict=True) if q["label"] == label] for label in (1, 0)
    )
    print_table(["Accepted", "Refused", "AUC"], [[len(accepted), len(refused), auc(accepted, refused)]])


if __name__ == "__main__":
    from qg.defaults import OWN_MODELS

    parts = {part.__name__: part for part in (distinct, bleu, unfiltered, language, critic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--models", nargs="+", default=OWN_MODELS, metavar="NAME")
    parser.add_argument(
        "--paragraphs", type=int, metavar="N", help=f"a multiple of {AT_ONCE}, in place of each part's own"
    )
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        print(f"\n## {name}: {parts[name].__doc__}")
        parts[name](arguments.models, *[arguments.paragraphs] * bool(arguments.paragraphs))
