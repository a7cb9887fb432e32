"""The rating study of Park et al.: people score sampled questions for fluency and relevancy, blind to the system."""

import random
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from qg.errors import require
from qg.evaluation.comparison import System
from qg.files import fingerprint

CRITERIA = ("fluency", "relevancy")
COLUMNS = ("item", "context", "answer", "question", *CRITERIA)
SCALE = range(1, 6)


def draw_sheet(systems: Sequence[System], size: int, seed: int) -> tuple[list[list[str]], dict[str, Any]]:
    """Shuffled rows with each system's question for the same `size` places, and the key that says whose each is."""
    generator, places = random.Random(seed), []
    for system in systems:
        found: dict[tuple[str, int], tuple[str, str]] = {}
        seen: Counter[str] = Counter()
        for passage in system.passages:
            require(passage.context, f"{system.name}: raters need each question's context")
            for question in passage.questions:
                found[passage.context, seen[passage.context]] = (question.answer or "", question.question)
                seen[passage.context] += 1
        places.append(found)
    shared = [place for place in places[0] if all(place in found for found in places)]
    require(1 <= size <= len(shared), f"`sample` must be from 1 to {len(shared)}, the questions that all systems have")
    chosen = generator.sample(shared, size)
    rows = [
        (system.name, place[0], *found[place])
        for system, found in zip(systems, places, strict=True)
        for place in chosen
    ]
    generator.shuffle(rows)
    show_answers = all(answer for _, _, answer, _ in rows)  # if only one system gave answers, they would give it away
    items = [f"item-{fingerprint([seed, number, row[1:]])[:8]}" for number, row in enumerate(rows)]
    sheet = [
        [item, text, answer if show_answers else "", question, "", ""]
        for item, (_, text, answer, question) in zip(items, rows, strict=True)
    ]
    return sheet, {
        "format": 1,
        "systems": [s.name for s in systems],
        "items": {item: row[0] for item, row in zip(items, rows, strict=True)},
    }


def summarise(sheets: Sequence[dict[tuple[str, str], int]], key: dict[str, Any]) -> dict[str, Any]:
    def marks(item: str, criterion: str) -> list[int]:
        return [sheet[item, criterion] for sheet in sheets if (item, criterion) in sheet]

    def summary(name: str, criterion: str) -> dict[str, float | None]:
        own = [mark for item, system in key["items"].items() if system == name for mark in marks(item, criterion)]
        deviation = statistics.stdev(own) if len(own) > 1 else None
        return {"mean": statistics.fmean(own) if own else None, "deviation": deviation, "ratings": len(own)}

    return {
        "systems": [{"name": name, **{c: summary(name, c) for c in CRITERIA}} for name in key["systems"]],
        "raters": len(sheets),
        "agreement": {c: krippendorff_alpha([marks(item, c) for item in key["items"]]) for c in CRITERIA},
    }


def krippendorff_alpha(items: Sequence[Sequence[int]]) -> float | None:
    """1 − disagreement within items / disagreement overall, on an interval scale: 1 is perfect, and 0 is chance."""
    rated = [marks for marks in items if len(marks) > 1]
    pooled = [mark for marks in rated for mark in marks]
    if len(set(pooled)) < 2:
        return None
    return 1 - sum(len(marks) * statistics.variance(marks) for marks in rated) / (
        len(pooled) * statistics.variance(pooled)
    )
